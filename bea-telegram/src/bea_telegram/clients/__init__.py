"""The two ways to reach Telegram, behind one interface."""
