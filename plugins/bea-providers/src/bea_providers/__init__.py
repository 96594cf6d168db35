"""Bea's model providers. Profiles say how each one differs, and wires speak the four protocols."""
