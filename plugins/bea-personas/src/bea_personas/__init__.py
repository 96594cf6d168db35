"""Character cards with their lorebooks, and a whole ProjectBEA, brought into Bea."""
