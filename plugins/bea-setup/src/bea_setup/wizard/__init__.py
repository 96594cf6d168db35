"""The questions of `bea setup`."""
