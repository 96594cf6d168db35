"""`bea replay`, and the same in the dashboard."""
