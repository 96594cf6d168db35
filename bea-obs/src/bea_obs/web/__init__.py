"""The browser source and the panel, served by the dashboard."""
