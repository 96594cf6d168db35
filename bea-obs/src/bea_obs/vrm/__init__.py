"""VRM models and their motion clips, as files."""
