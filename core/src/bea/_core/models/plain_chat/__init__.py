"""A turn for a model that cannot call tools well: it picks a function in one prompt, and chats in another."""
