"""The one history, in bea.db."""
