"""Discord's voice protocol, with no socket, thread or clock in it."""
