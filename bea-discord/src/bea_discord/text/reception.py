"""Turning what happens in channels into perceptions, edits and retractions."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakValueDictionary

import anyio
import hikari
import httpx
from anyio.abc import TaskGroup

import bea
from bea_discord.access import Access
from bea_discord.places import Place, Places
from bea_discord.text.wording import is_voice_message, words_of
from bea_discord.voice import Transcriber

_WRITTEN_BY_PEOPLE = (hikari.MessageType.DEFAULT, hikari.MessageType.REPLY)  # not pins, boosts and the like
_CHATTY_SALIENCE = 0.6
_MAX_WAITING = 5000
_MEDIA_SECONDS = 45.0
_MAX_IMAGES = 4
_MAX_VOICE_BYTES = 20_000_000
_MAX_TEXT_CHARACTERS = 16_000


class Reception:
    """This takes in the gateway's events, in order for each channel."""

    def __init__(
        self,
        bot: hikari.GatewayBot,
        host: bea.Host,
        access: Access,
        places: Places,
        http: httpx.AsyncClient,
        is_private: Callable[[Place], bool],
    ) -> None:
        self._bot = bot
        self._host = host
        self._access = access
        self._places = places
        self._http = http
        self._is_private = is_private
        self._channel_locks: WeakValueDictionary[int, anyio.Lock] = WeakValueDictionary()
        self._waiting = 0

    @contextmanager
    def listening(self, tasks: TaskGroup) -> Iterator[None]:
        def on(kind: Any, handle: Callable[[Any], Awaitable[None]]) -> None:
            async def queue(event: Any) -> None:
                if self._waiting < _MAX_WAITING:
                    self._waiting += 1
                    tasks.start_soon(self._in_order, getattr(event, "channel_id", 0), handle, event)
                else:
                    self._host.notify("Discord's messages come faster than they can be stored, and some were lost.")

            self._bot.subscribe(kind, queue)
            subscriptions.callback(self._bot.unsubscribe, kind, queue)

        with ExitStack() as subscriptions:
            on(hikari.MessageCreateEvent, self._created)
            on(hikari.MessageUpdateEvent, self._edited)
            on(hikari.MessageDeleteEvent, self._deleted)
            on(hikari.GuildBulkMessageDeleteEvent, self._deleted)
            on(hikari.ReactionAddEvent, self._reacted)
            on(hikari.BanCreateEvent, self._banned)
            yield

    async def _in_order(self, channel: int, handle: Callable[[Any], Awaitable[None]], event: hikari.Event) -> None:
        """A deletion must not overtake the download of what it deletes. No channel holds up another."""
        try:
            async with self._lock_of(channel):
                await handle(event)
        except (hikari.HikariError, bea.BeaError) as error:
            self._host.log.warning("Could not take in something from Discord: %s", error)
        finally:
            self._waiting -= 1

    def _lock_of(self, channel: int) -> anyio.Lock:
        return self._channel_locks.setdefault(channel, anyio.Lock())

    async def _created(self, event: hikari.MessageCreateEvent) -> None:
        message = event.message
        me = event.shard.get_user_id()
        author = self._access.author(message.member or message.author)
        if message.author.id == me or message.type not in _WRITTEN_BY_PEOPLE:
            return
        if not self._access.hears(author, direct=message.guild_id is None):
            self._explain_silence(message)
            return
        place = await self._place_of(message.channel_id, message.guild_id)
        mode = self._access.mode(place)
        if mode == "off":
            return
        mentioned = self._mentions(message, me)
        quoted = message.referenced_message
        addressed = mentioned or bool(quoted and quoted.author and quoted.author.id == me)
        if author.bot:
            reactivity = self._access.reactivity(place)
            if reactivity == "strict" and not mentioned:
                return
            is_chatty = reactivity == "chatty"
        else:
            is_chatty = mode == "chatty"
            addressed = addressed or mode == "bound"
        transcript, images = await self._open_attachments(message)
        text = self._words(message, transcript)
        if text and not self._access.has_opted_out(message.author.id):
            line = bea.Perception(
                text,
                place.conversation,
                author,
                id=str(message.id),
                private=self._is_private(place),
                addressed=addressed,
                salience=_CHATTY_SALIENCE if is_chatty else 0,
                place=place.name,
                images=images,
            )
            await self._perceive(line, place)

    async def _edited(self, event: hikari.MessageUpdateEvent) -> None:
        message = event.message
        conversation = f"discord:{event.channel_id}"
        # Without that time, Discord has only added a link's preview.
        if message.edited_timestamp and await self._host.journal.find(conversation, str(message.id)):
            await self._host.edit(conversation, str(message.id), self._words(message))

    async def _deleted(self, event: hikari.MessageDeleteEvent | hikari.GuildBulkMessageDeleteEvent) -> None:
        ids = [event.message_id] if isinstance(event, hikari.MessageDeleteEvent) else event.message_ids
        for id in ids:
            await self._host.retract(f"discord:{event.channel_id}", str(id))

    async def _banned(self, event: hikari.BanCreateEvent) -> None:
        threads = self._access.threads_heard_in(event.guild_id)
        for channel in (*self._bot.cache.get_guild_channels_view_for_guild(event.guild_id), *threads):
            async with self._lock_of(channel):
                await self._host.retract(f"discord:{channel}", author=f"discord:{event.user_id}")

    async def _reacted(self, event: hikari.ReactionAddEvent) -> None:
        if event.user_id == event.shard.get_user_id():
            return
        member = event.member if isinstance(event, hikari.GuildReactionAddEvent) else None
        place = await self._place_of(event.channel_id, member.guild_id if member else None)
        author = self._access.author(member or await self._bot.rest.fetch_user(event.user_id))
        if not author.bot and self._access.hears(author, direct=not member) and self._access.mode(place) != "off":
            emoji = f":{event.emoji_name}:" if event.emoji_id else event.emoji_name
            line = bea.Perception(
                f"reacted with {emoji} to message #{event.message_id}",
                place.conversation,
                author,
                id=f"reaction-{event.message_id}-{event.user_id}-{emoji}",
                kind="event",
                private=self._is_private(place),
                salience=0,
                place=place.name,
            )
            await self._perceive(line, place)

    async def _perceive(self, line: bea.Perception, place: Place) -> None:
        if place.is_thread:  # Discord stops listing it when it is archived, but a ban must still reach it
            await self._access.note("thread", place.id, str(place.guild))
        await self._host.perceive(line)

    async def _place_of(self, channel: int, guild: int | None) -> Place:
        return await self._places.find(channel) if guild else Place(channel, "a DM")

    def _words(self, message: hikari.PartialMessage, transcript: str = "") -> str:
        return words_of(message, self._bot.cache, self._access, transcript)[:_MAX_TEXT_CHARACTERS]

    def _mentions(self, message: hikari.Message, me: int) -> bool:
        """Discord's menu offers a bot's own role under the same name as the bot."""
        roles = map(self._bot.cache.get_role, message.role_mention_ids or ())
        return me in (message.user_mentions_ids or ()) or any(role and role.bot_id == me for role in roles)

    def _explain_silence(self, message: hikari.Message) -> None:
        if message.guild_id is None and not self._access.has_opted_out(message.author.id):
            key = "allowed_users" if self._access.owner else "admin_id, if that is you"
            cure = f"To let them in, put {message.author.id} in skills.discord.{key}."
            name = self._host.config.persona.name
            self._host.notify(
                f"{name} ignores a Discord DM from {bea.quote(message.author.username)}. {cure}", key="dm"
            )

    async def _open_attachments(self, message: hikari.Message) -> tuple[str, tuple[bea.Image, ...]]:
        """Its spoken words and its pictures. If they cannot be had, she still learns that a file was sent."""
        transcript = ""
        images: list[bea.Image] = []
        with self._host.clock.move_on_after(_MEDIA_SECONDS):
            for attachment in message.attachments:
                kind = attachment.media_type or ""
                wanted = self._access.settings.read_images and len(images) < _MAX_IMAGES
                try:
                    if is_voice_message(attachment):
                        transcript = await self._transcribe(attachment)
                    elif wanted and bea.Image.accepts(kind, attachment.size):
                        images.append(bea.Image(kind, await self._download(attachment)))
                except (httpx.HTTPError, bea.BeaError, ValueError) as error:
                    self._host.log.warning("Could not open an attachment from Discord: %s", error)
        return transcript, tuple(images)

    async def _transcribe(self, attachment: hikari.Attachment) -> str:
        voice = await self._host.find(Transcriber)
        if voice and attachment.size <= _MAX_VOICE_BYTES:
            return await voice.transcribe(await self._download(attachment))
        return ""

    async def _download(self, attachment: hikari.Attachment) -> bytes:
        return (await self._http.get(attachment.url)).raise_for_status().content
