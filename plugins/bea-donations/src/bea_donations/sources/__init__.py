"""Where donations come from."""
