"""The one way out: guard, journal, deliver."""
