"""The API, a module for each area."""
