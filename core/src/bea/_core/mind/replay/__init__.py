"""Taking a past turn again, with nothing delivered and no tool run."""
