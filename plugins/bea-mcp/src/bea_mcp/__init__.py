"""Gives Bea the tools of your MCP servers."""
