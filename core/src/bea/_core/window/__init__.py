"""Turning the journal into a request: the window, its recaps, and the prompt."""
