"""Live2D, through VTube Studio."""
