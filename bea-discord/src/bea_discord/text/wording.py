"""A message in the words that a person would see, without Discord's codes."""

import re
from datetime import UTC, datetime

import hikari

import bea
from bea_discord.access import Access

_CODE = re.compile(r"<(?:(@!?|@&|#)([0-9]{1,19})|a?(:\w+:)[0-9]+|t:([0-9]{1,10})(?::\w)?|(/[\w -]+):[0-9]+)>")
_QUOTED_TOKENS = 60
_EMBED_TOKENS = 200


def words_of(message: hikari.PartialMessage, cache: hikari.api.Cache, access: Access, transcript: str = "") -> str:
    parts = [
        *(f"[forwarded: {snapshot.content or 'a file'}]" for snapshot in message.message_snapshots or ()),
        *(_label(attachment) for attachment in message.attachments or ()),
        *(f"[sticker: {sticker.name}]" for sticker in message.stickers or ()),
        transcript,
        _plain(message, cache, access) or _embedded(message),
    ]
    words = " ".join(filter(None, parts))
    is_order = words.startswith("!")  # which the core reads to its end
    return words + _reply_note(message, cache, access) if words and not is_order else words


def _reply_note(message: hikari.PartialMessage, cache: hikari.api.Cache, access: Access) -> str:
    """Only her own words are quoted: a copy of anyone else's would outlive its deletion."""
    earlier = message.referenced_message
    if not (earlier and earlier.author):
        return ""
    me = cache.get_me()
    if me and earlier.author.id == me.id:
        return f" [in reply to your: {bea.clip(_plain(earlier, cache, access), _QUOTED_TOKENS)}]"
    return f" [in reply to message #{earlier.id}]"


def _plain(message: hikari.PartialMessage, cache: hikari.api.Cache, access: Access) -> str:
    return _CODE.sub(lambda code: _name_for(code, message, cache, access), message.content or "")


def is_voice_message(attachment: hikari.Attachment) -> bool:
    return bool(attachment.waveform)


def _label(attachment: hikari.Attachment) -> str:
    return "[voice message]" if is_voice_message(attachment) else f"[file: {attachment.filename}]"


def _embedded(message: hikari.PartialMessage) -> str:
    """Bots often write nothing else."""
    texts = (text for embed in message.embeds or () for text in (embed.title, embed.description) if text)
    return bea.clip(" ".join(texts), _EMBED_TOKENS)


def _name_for(code: re.Match[str], message: hikari.PartialMessage, cache: hikari.api.Cache, access: Access) -> str:
    sign, number, emoji, timestamp, command = code.groups()
    if timestamp:
        return f"{datetime.fromtimestamp(int(timestamp), UTC):%Y-%m-%d %H:%M} UTC"
    if not sign:
        return emoji or command
    id = hikari.Snowflake(number)
    if sign == "#":
        channel = cache.get_guild_channel(id) or cache.get_thread(id)
        return f"#{channel.name if channel else 'a-channel'}"
    if sign == "@&":
        role = cache.get_role(id)
        return f"@{role.name if role else 'a-role'}"
    user = (message.user_mentions or {}).get(id)
    if user and not access.has_opted_out(id):
        return f"@{access.author(user).name}"
    return "@someone"
