"""Bea in Discord. These are the names that other skills may import."""

from bea_discord.hooks import Command, DiscordService, Invocation, Option

__all__ = ["Command", "DiscordService", "Invocation", "Option"]
