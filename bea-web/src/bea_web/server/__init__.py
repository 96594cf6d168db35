"""The HTTP server, and all that it serves besides the API."""
