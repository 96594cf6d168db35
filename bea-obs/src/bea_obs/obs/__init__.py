"""Drawing through OBS's own sources."""
