"""Donations for Bea, from webhooks, Ko-fi, StreamElements and Streamlabs."""
