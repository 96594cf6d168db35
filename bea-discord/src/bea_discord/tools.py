"""What she can do in Discord, besides writing and reacting."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import hikari

import bea
from bea_discord.places import TO_INVITE, Place, cure_for
from bea_discord.settings import id_in

if TYPE_CHECKING:
    from bea_discord.session import Session

_MAX_LISTED = 40
_MAX_NAMES = 20
_RECENT_LINES = 2000


class Tools:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._host = session.host
        self._access = session.access

    def all(self, *, with_calls: bool) -> list[bea.Tool]:
        trusted = bea.Trust.TRUSTED
        for_calls = [
            bea.tool(self.discord_list_voice_channels, private=True),
            bea.tool(self.discord_join_voice, trust=trusted, private=True, timeout=40),
            bea.tool(self.discord_leave_voice, private=True),
            bea.tool(self.discord_summon, trust=trusted, reaches=True),
        ]
        return [bea.tool(self.discord_send_dm, trust=trusted, reaches=True), *(for_calls if with_calls else ())]

    async def discord_send_dm(self, user_id: str, text: str) -> str:
        """Write to one person privately on Discord.

        Args:
            user_id: their id, or their name if they spoke lately.
        """
        with _refusals():
            place = await self._dm_with(user_id)
        self._host.post(place.conversation, text)
        return f"It is on its way to {place.conversation}."

    async def discord_list_voice_channels(self, turn: bea.Turn) -> str:
        """List Discord's voice channels, and who is in them."""
        cache, listed = self._session.bot.cache, []
        for channel in list(cache.get_guild_channels_view().values()):
            if isinstance(channel, hikari.GuildVoiceChannel):
                place = await self._session.places.find(channel.id)
                is_hidden = self._session.is_private(place) and turn.trust is bea.Trust.GUEST
                if self._access.may_call(place) and not is_hidden:
                    may_name = not self._session.is_private(place) or turn.may_read(place.conversation)
                    listed.append((place, self._names_in(channel) if may_name else []))
        listed.sort(key=lambda entry: -len(entry[1]))
        lines = [f"{place.id} {bea.quote(place.name)} {', '.join(names)}" for place, names in listed[:_MAX_LISTED]]
        return "\n".join(lines) or "There are none."

    async def discord_join_voice(self, channel_id: str, private: bool = False) -> str:
        """Join a Discord call.

        Args:
            private: keep it off your stream. A closed channel is private anyway.
        """
        with _refusals():
            place = await self._session.places.named(channel_id)
            call = await self._session.calls.join(place.id, private or None)
        return f"You are in {place.conversation}, {'in private' if call.private else 'on air'}."

    async def discord_leave_voice(self) -> str:
        """Leave the Discord call."""
        await self._session.calls.leave()
        return "You are in no call now."

    async def discord_summon(self, user_id: str, channel_id: str, text: str) -> str:
        """Invite someone to a Discord call, by a DM with a link.

        Args:
            user_id: their id, or their name if they spoke lately.
        """
        places, settings = self._session.places, self._access.settings
        with _refusals():
            place, dm = await places.named(channel_id), await self._dm_with(user_id)
            if not (place.is_voice and self._access.may_call(place)):
                raise bea.ToolError("That is not one of your voice channels.")
            if missing := places.missing(place, TO_INVITE):
                raise bea.ToolError(cure_for(missing, place.name))
            invite = await self._session.rest.create_invite(
                place.id, max_age=settings.invite_max_age_seconds, max_uses=settings.invite_max_uses, unique=True
            )
        self._host.post(dm.conversation, f"{text}\nhttps://discord.gg/{invite.code}")
        return "The invitation is on its way."

    def _names_in(self, channel: hikari.GuildVoiceChannel) -> list[str]:
        states = self._session.bot.cache.get_voice_states_view_for_channel(channel.guild_id, channel.id).values()
        members = [state.member for state in states if state.member and not self._access.has_opted_out(state.user_id)]
        return [bea.quote(member.display_name) for member in members[:_MAX_NAMES]]

    async def _dm_with(self, who: str) -> Place:
        user = id_in(who) or await self._identify(who.strip().removeprefix("@").casefold())
        if self._access.has_opted_out(user):
            raise bea.ToolError("They asked to be left alone.")
        return await self._session.places.direct(user)

    async def _identify(self, name: str) -> int:
        lines = await self._host.journal.read(types=["perception"], newest=True, limit=_RECENT_LINES)
        authors = (line.author for line in lines if line.author and line.author.platform == "discord")
        if len(ids := {author.id for author in authors if author.name.casefold() == name}) != 1:
            raise bea.ToolError(f"{len(ids)} people of that name spoke on Discord lately. Ask for their id.")
        return int(ids.pop())


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except bea.BeaError as error:
        raise bea.ToolError(str(error)) from None
    except hikari.HTTPError as error:
        raise bea.ToolError(f"Discord did not do it: {error.message}") from None
