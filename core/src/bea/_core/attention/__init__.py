"""What matters how much, and when a turn starts."""
