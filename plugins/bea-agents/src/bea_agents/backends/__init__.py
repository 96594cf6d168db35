"""The ten backends. `table` says how each is started, and the other modules speak their protocols."""
