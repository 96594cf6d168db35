"""Changing what is installed in her environment."""
