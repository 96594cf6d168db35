"""The HTTP clients. Their libraries are slow to import, so `Endpoint` loads them on a thread."""
