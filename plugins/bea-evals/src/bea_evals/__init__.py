"""Trying a model or a soul before the audience does: on scenarios, or on her own past turns."""
