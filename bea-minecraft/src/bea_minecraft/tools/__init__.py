"""Her 37 tools. Their names and arguments are ProjectBEA's."""
