"""Twitch chat, over IRC."""
