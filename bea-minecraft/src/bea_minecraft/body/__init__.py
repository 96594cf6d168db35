"""Her body: the socket to it, and the headless one's process."""
