"""Bea in Telegram: private chats, groups and topics."""
