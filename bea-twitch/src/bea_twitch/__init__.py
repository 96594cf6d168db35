"""Bea in Twitch chat, with follows, subs, raids, cheers and rewards."""
