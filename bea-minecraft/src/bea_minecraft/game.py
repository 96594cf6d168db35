"""What she knows of the game, and which of its events reach her mind."""

from collections import deque

import bea
from bea_minecraft.body.connection import NOT_IN_GAME, BodyConnection, Packet
from bea_minecraft.crafting import RecipeBook
from bea_minecraft.people import GAME, People
from bea_minecraft.places import Place, Places
from bea_minecraft.settings import MinecraftSettings
from bea_minecraft.state import State, coordinates, game_name, position_of

_NOTE_SECONDS = 60
_ALARM_SECONDS = 15  # a night of zombies is not a turn for each
_LOW_HEALTH = 8
_LISTED_PLACES = 12


class Game:
    """This follows the body's packets: it keeps the game's state, and turns events into perceptions.

    Attributes:
        progress: how far the running action is.
        recipes_wanted: rings when a plan needs recipes that the body did not send.
    """

    def __init__(self, settings: MinecraftSettings, host: bea.Host) -> None:
        self.settings = settings
        self.host = host
        self.body = BodyConnection(host.clock)
        self.places = Places(host)
        self.latest: State | None = None
        self.book: RecipeBook | None = None
        self.recipes_wanted = bea.Signal()
        self.progress = ""
        self._people = People(settings, host)
        self._notes: deque[tuple[float, str]] = deque(maxlen=5)
        self._last_alarm: dict[str, float] = {}

    @property
    def state(self) -> State:
        if self.latest is None:
            raise bea.ToolError(NOT_IN_GAME)
        return self.latest

    @property
    def server(self) -> str:
        if self.settings.server:
            return f"{self.settings.address.host}:{self.settings.address.port}"
        return str(self.state.world.get("server") or self.settings.server_url)

    async def briefing(self, turn: bea.Turn) -> str:
        state = self.latest
        if state is None:
            return f"[MINECRAFT] {NOT_IN_GAME}"
        doing = f"Doing: {state.doing}. {self.progress}".strip() if state.doing else "Your hands are free."
        lines = [f"[MINECRAFT] {doing}", *state.briefing()]
        if notes := [note for time, note in self._notes if self.host.clock.now() - time < _NOTE_SECONDS]:
            lines.append(f"Just now: {' '.join(dict.fromkeys(notes))}")
        known = await self.known_places(turn)
        if places := known[:_LISTED_PLACES]:
            lines.append(
                "Places: " + ", ".join(f"{bea.quote(place.name)} {coordinates(place.position)}" for place in places)
            )
        return "\n".join(lines)

    async def known_places(self, turn: bea.Turn) -> list[Place]:
        return [place for place in await self.places.on(self.server) if turn.may_read(place.audience)]

    async def take(self, packet: Packet) -> None:
        try:
            await self._take(packet)
        except (KeyError, TypeError, ValueError, AttributeError) as error:  # as the mod's state on its title screen
            self.host.log.debug("Left out a %s packet: %r", packet["type"], error)

    async def _take(self, packet: Packet) -> None:
        match packet:
            case {"type": "game_state"}:
                self.latest = State.read(packet)
                self.progress = self.progress if self.latest.doing else ""
            case {"type": "recipes"}:
                self.book = RecipeBook(packet)
            case {"type": "progress", "message": str(message)}:
                self.progress = message
            case {"type": "chat"} if self.latest:
                if line := self._people.line(packet, self.latest):
                    await self.host.perceive(line)
            case {"type": "player_event", "player": player} if self.latest and player["uuid"] != self.latest.uuid:
                joined = packet.get("event") == "join"
                text = f"{bea.quote(player['name'])} {'joined' if joined else 'left'} the game."
                await self.host.perceive(bea.Perception(text, GAME, kind="event", salience=0.5 if joined else 0))
            case {"type": "reflex", "reflex": "defend" | "flee", "event": "started"}:
                await self._alarm("fight", packet["message"])
            case {"type": "reflex", "event": "finished"}:
                self._note(packet["message"])
            case {"type": "combat", "source": "player"}:
                await self._alarm("fight", f"{bea.quote(packet['by']['name'])} hit you.")
            case {"type": "combat", "source": "environment", "health": health} if 0 < health <= _LOW_HEALTH:
                await self._alarm("hurt", f"Something here hurts you. Health is {health:.0f}/20.")
            case {"type": "death_event", "details": details}:
                await self._died(details)
            case {"type": "activity", "result": result} if result != "INTERRUPTED":
                await self._alarm("activity", f"{packet['action']} ended: {packet['message']}")

    def _note(self, text: str) -> None:
        self._notes.append((self.host.clock.now(), str(text)[:200]))

    async def _alarm(self, kind: str, text: str) -> None:
        """Start a turn about this, unless one of its kind has just done so. Then it is only noted in the briefing."""
        now = self.host.clock.now()
        if now - self._last_alarm.get(kind, 0) < _ALARM_SECONDS:
            self._note(text)
            return
        self._last_alarm[kind] = now
        await self.host.perceive(bea.Perception(text, GAME, kind="event", addressed=True))

    async def _died(self, details: Packet) -> None:
        place = Place("last_death", game_name(details.get("dimension", "overworld")), position_of(details["death_pos"]))
        await self.places.save(self.server, place)
        lost = ", ".join(map(str, details.get("lost_items", ()))) or "nothing"
        cause = bea.quote(str(details.get("cause", "")))  # it can hold the name that a player gave a sword
        await self._alarm(
            "death",
            f"You died: {cause} You dropped {lost[:600]} at last_death, {coordinates(place.position)}.",
        )
