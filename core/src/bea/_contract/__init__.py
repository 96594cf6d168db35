"""The types that skills see. Everything else in Bea builds on these, and they import nothing else of hers."""
