"""Bea's face on stream: pictures, a VRM model or Live2D, with captions."""
