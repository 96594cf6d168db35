"""Tidying what a model wrote: leaked reasoning and markup out, and clauses for the voice."""
