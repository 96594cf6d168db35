"""Lets Bea search the web and read public pages."""
