"""Plain `bea`: talking to her in the terminal."""
