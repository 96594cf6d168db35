"""From a request to chat messages and a grammar, and from what the model writes back to calls."""
