"""Finding, running and calling skills."""
