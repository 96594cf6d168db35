"""Tallies, cards, and which accounts are one person."""
