"""From layers, ops, templates and scripts to cells."""
