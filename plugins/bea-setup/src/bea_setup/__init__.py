"""Sets Bea up, updates her, and installs and scaffolds skills."""
