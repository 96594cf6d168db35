"""One module for each protocol: how a request is written, and how its answer is read."""
