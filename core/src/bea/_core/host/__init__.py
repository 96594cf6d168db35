"""What a skill is given: its one way into the engine."""
