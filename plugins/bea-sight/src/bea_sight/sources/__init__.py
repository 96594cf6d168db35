"""What she can look at without another skill."""
