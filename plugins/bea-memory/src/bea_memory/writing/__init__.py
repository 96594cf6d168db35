"""What the background model writes: diary pages and dreams."""
