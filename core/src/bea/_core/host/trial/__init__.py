"""A throwaway Bea: her prompts, settings, skills and models, in a home that reaches nobody."""
