"""Changing what is installed: `bea update`, and `bea plugins install`, `uninstall` and `new`."""
