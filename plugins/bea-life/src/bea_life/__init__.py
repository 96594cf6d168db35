"""A day for Bea: a plan, reminders, a mood, and words of her own in a silence."""
