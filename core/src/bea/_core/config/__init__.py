"""Settings: declared once, read from flags, the environment and config.json."""
