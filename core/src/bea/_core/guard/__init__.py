"""What may not be said or logged: secrets, blocked terms, and what a skill forbids."""
