"""The `bea` command."""
