"""The loop that reads the window, calls a model and runs tools."""
