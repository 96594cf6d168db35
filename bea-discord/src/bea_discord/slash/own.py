"""Her own commands."""

from typing import TYPE_CHECKING, get_args

import anyio

import bea
from bea_discord.hooks import Command, Invocation, Option
from bea_discord.places import Place
from bea_discord.settings import Mode, Reactivity, id_in

if TYPE_CHECKING:
    from bea_discord.session import Session

_LONGEST_SAYING = 500


class OwnCommands:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._host = session.host
        self._access = session.access
        self._calls = session.calls
        self._forgetting = anyio.Lock()

    def all(self) -> list[Command]:
        guest, trusted = bea.Trust.GUEST, bea.Trust.TRUSTED
        private = Option("private", "Keep the call off her stream.", kind=bool)
        words = Option("text", "What to say.", required=True)
        cap = Option("set_usd", "A new daily cap in dollars. 0 is none.", kind=float)
        undo = Option("undo", "Let her hear you again.", kind=bool)
        mode = Option("mode", "Leave it out to see how it stands.", choices=(*get_args(Mode), "default"))
        reactivity = Option("mode", "Leave it out to see how it stands.", choices=get_args(Reactivity))
        return [
            Command("join", "Bring her into your voice channel.", self.join, [private], trust=trusted),
            Command("leave", "Send her out of the call.", self.leave, trust=trusted),
            Command("say", "Have her say these words in the call.", self.say, [words], trust=trusted),
            Command("status", "How she is doing.", self.status, trust=trusted),
            Command("budget", "What she has spent today.", self.budget, [cap]),
            Command(
                "forget-me",
                "Erase what she knows of you, and have her ignore you.",
                self.forget_me,
                [undo],
                trust=guest,
            ),
            Command("mode", "When she answers in this channel.", self.mode, [mode]),
            Command("bind", "Have her answer every line here, and leave the other channels.", self.bind),
            Command("unbind", "Undo /bind.", self.unbind),
            Command("reactivity", "How she treats other bots in this channel.", self.reactivity, [reactivity]),
            Command("announce", "Introduce her to the other bots.", self.announce),
            Command("refresh-roster", "Read the other bots' announcements again.", self.refresh_roster, trust=trusted),
        ]

    async def join(self, used: Invocation) -> str:
        if not used.call:
            return "Join a voice channel first."
        if (private := used.options.get("private")) is False and used.author.trust < bea.Trust.OWNER:
            return "Only her owner can put a call on air. Leave that option out."
        call = await self._calls.join(id_in(used.call), private)
        return f"She is in {call.place.name}, {'in private' if call.private else 'on air'}."

    async def leave(self, used: Invocation) -> str:
        was_in = self._calls.current
        await self._calls.leave()
        return "She has left." if was_in else "She is in no call."

    async def say(self, used: Invocation) -> str:
        if not (call := self._calls.current):
            return "She is in no call. Use /join first."
        if len(text := used.options["text"]) > _LONGEST_SAYING:
            return f"That has {len(text):,} characters, and {_LONGEST_SAYING} is the most."
        await self._host.say(text, room=call.place.conversation if call.private else None)
        return "She is saying it."

    async def status(self, used: Invocation) -> str:
        mind, call = await self._host.owner.status(), self._calls.current
        lines = [f"She is {mind.state}. Budget: {await self._session.budget_use()}."]
        if call:
            lines.append(f"In {call.place.name}, {'in private' if call.private else 'on air'}. {call.seat.describe()}")
        if used.author.trust is bea.Trust.OWNER:  # errors can name files and servers
            lines += filter(None, [mind.failure])
            lines += [f"{skill.name}: {skill.error}" for skill in self._host.owner.skills() if skill.error]
        return "\n".join(lines)

    async def budget(self, used: Invocation) -> str:
        if "set_usd" in used.options:
            await self._host.owner.save({"budget.daily_usd": used.options["set_usd"]})
        rows = [
            f"{row.model} ({row.role}): {row.calls:,} calls, {row.input_tokens + row.output_tokens:,} tokens, "
            f"${row.usd:.2f}"
            for row in await self._host.owner.spend()
        ]
        return "\n".join([f"Budget: {await self._session.budget_use()}. It renews at midnight UTC.", *rows])

    async def forget_me(self, used: Invocation) -> str:
        undo = used.options.get("undo", False)
        await self._access.note("opted out", int(used.author.id), "" if undo else "yes")
        if self._calls.current:
            self._calls.current.count_people()
        if undo:
            return "She hears you again, as someone new."
        async with self._forgetting:
            await self._host.owner.forget(used.author.key)
        return (
            "She has forgotten you, and ignores what you write or say from now on. `/forget-me undo` lets her listen."
        )

    async def mode(self, used: Invocation) -> str:
        place = await self._server_channel(used)
        if chosen := used.options.get("mode"):
            await self._access.note("mode", place.id, "" if chosen == "default" else chosen)
        return self._describe(place, expected=chosen)

    async def bind(self, used: Invocation) -> str:
        place = await self._server_channel(used)
        await self._access.note("bound", place.lineage[-1], str(place.id))
        return self._describe(place, expected="bound")

    async def unbind(self, used: Invocation) -> str:
        place = await self._server_channel(used)
        await self._access.note("bound", place.lineage[-1], "")
        return f"She is bound to no channel here. {self._describe(place)}"

    async def reactivity(self, used: Invocation) -> str:
        place = await self._server_channel(used)
        if chosen := used.options.get("mode"):
            await self._access.note("reactivity", place.id, chosen)
        cap = self._host.config.attention.bot_max_turns
        return f"With other bots she is {self._access.reactivity(place)} here, for {cap} answers until a person writes."

    async def announce(self, used: Invocation) -> str:
        place = await self._session.places.find(self._roster_channel())
        text = self._session.roster.announcement(self._session.me, self._access.reactivity(place))
        await self._session.delivery.write(place.conversation, text)
        return f"Announced in {place.name}."

    async def refresh_roster(self, used: Invocation) -> str:
        self._roster_channel()
        await self._session.roster.refresh(self._session.me)
        return f"Other bots: {', '.join(f'<@{id}>' for id in self._session.roster.bots) or 'none'}."

    def _roster_channel(self) -> int:
        if not self._session.roster.channel:
            raise bea.BeaError("Put the id of the bots' channel in skills.discord.roster_channel first.")
        return self._session.roster.channel

    async def _server_channel(self, used: Invocation) -> Place:
        place = await self._session.places.named(used.conversation)
        if place.guild is None:
            raise bea.BeaError("Use that in a server's channel.")
        return place

    def _describe(self, place: Place, expected: str | None = None) -> str:
        mode = self._access.mode(place)
        meaning = {
            "off": "she reads nothing",
            "mention": "she answers when she is named, mentioned or replied to",
            "chatty": "she joins in when she likes",
            "bound": "every line is for her",
        }[mode]
        overruled = expected not in (None, "default", mode)
        cause = " /bind decides that." if mode == "bound" else " skills.discord.allowed_channels leaves it out."
        return f"In {place.name} {meaning}." + cause * overruled
