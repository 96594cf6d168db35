"""From each speaker's audio to the lines that she perceives."""
