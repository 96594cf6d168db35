"""`bea setup`."""
