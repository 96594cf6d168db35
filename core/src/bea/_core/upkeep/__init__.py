"""What keeps her going unattended: backups, retention and forgetting."""
