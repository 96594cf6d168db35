"""Finding things again: keywords, vectors and the ranking that joins them."""
