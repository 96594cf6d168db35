"""What keeps her going unattended: backups, retention, forgetting, notices."""
