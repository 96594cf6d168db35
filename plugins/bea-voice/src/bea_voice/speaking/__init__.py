"""From her clauses to the sound that each output plays."""
