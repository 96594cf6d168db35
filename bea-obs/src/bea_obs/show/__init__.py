"""What is on stage at any moment, whoever draws it."""
