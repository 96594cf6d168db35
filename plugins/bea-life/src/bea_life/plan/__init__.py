"""Today's plan, and reminders."""
