"""What the running dashboard keeps in memory."""
