"""The dashboard's public names, for skills that add routes and panels. They import nothing heavy."""

from bea_web.hooks import Panel, Request, Response, Route

__all__ = ["Panel", "Request", "Response", "Route"]
