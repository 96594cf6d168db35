"""A picture for each mood."""
