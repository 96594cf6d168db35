"""Bea in Minecraft."""
