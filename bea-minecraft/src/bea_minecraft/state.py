"""The game as the body last described it, and the briefing made of that."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import attrs

import bea

Position = tuple[int, int, int]

_LISTED = 6


def game_name(name: str) -> str:
    """A block's or an item's name as a model may write it, in the game's own spelling."""
    return name.strip().lower().removeprefix("minecraft:").replace(" ", "_")


def position_of(point: Mapping[str, float]) -> Position:
    return int(point["x"] // 1), int(point["y"] // 1), int(point["z"] // 1)


def coordinates(position: Position) -> str:
    return ",".join(map(str, position))


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items()) or "nothing"


@attrs.frozen
class State:
    """This is the game at one moment, as her body reported it."""

    name: str
    uuid: str
    health: float
    food: int
    position: Position
    doing: str
    carried: Counter[str]
    held: str
    worn: tuple[str, ...]
    world: Mapping[str, Any]
    resources: Mapping[str, Position]
    entities: tuple[Mapping[str, Any], ...]
    players: Mapping[str, str]
    """Names by UUID."""
    blocks: tuple[Mapping[str, Any], ...]

    @classmethod
    def read(cls, packet: Mapping[str, Any]) -> "State":
        player = packet["player"]
        inventory = packet.get("inventory") or {}

        def filled(*slots: Any) -> list[tuple[str, int]]:
            named = [(game_name(slot.get("item", "air")), slot.get("count", 0)) for slot in slots if slot]
            return [(name, count) for name, count in named if name != "air"]

        carried: Counter[str] = Counter()
        for name, count in filled(*inventory.get("hotbar", ()), *inventory.get("main", ())):
            carried[name] += count
        resources = packet.get("resources") or {}
        return cls(
            name=player["name"],
            uuid=player["uuid"],
            health=player["health"],
            food=player["food"],
            position=position_of(player["position"]),
            doing=str(packet.get("current_action") or "something") if packet.get("is_busy") else "",
            carried=carried,
            held=next((name for name, _ in filled(inventory.get("hand_main"))), ""),
            worn=tuple(name for name, _ in filled(*inventory.get("armor", ()), inventory.get("hand_off"))),
            world=packet.get("world") or {},
            resources={game_name(name): position_of(found["nearest"]) for name, found in resources.items()},
            entities=tuple(sorted(packet.get("entities", ()), key=lambda entity: entity["distance"])),
            players={other["uuid"]: other["name"] for other in packet.get("players_online", ())},
            blocks=tuple((packet.get("lidar") or {}).get("blocks", ())),
        )

    @property
    def dimension(self) -> str:
        return game_name(self.world.get("dimension", "overworld"))

    def briefing(self) -> list[str]:
        """The most needed first, since a small model gets only the start."""
        weather = "night" if self.world.get("is_night") else "day"
        if self.world.get("raining"):
            weather += ", rain"
        closest = list(self.resources.items())[: 2 * _LISTED]
        near = [f"{bea.quote(str(each['name']))} {each['distance']:.0f} away" for each in self.entities[:_LISTED]]
        others = [bea.quote(name) for uuid, name in self.players.items() if uuid != self.uuid]
        optional = {
            "Holding": self.held,
            "Wearing": ", ".join(self.worn),
            "Near": ", ".join(near),
            "Closest": ", ".join(f"{name} {coordinates(where)}" for name, where in closest),
            f"Online ({len(others)})": ", ".join(others[:_LISTED]),
        }
        return [
            f"At {coordinates(self.position)} in the {self.dimension}, {weather}.",
            f"Health {self.health:.0f}/20, food {self.food}/20.",
            f"Carrying: {listed(self.carried)}.",
            *(f"{label}: {text}." for label, text in optional.items() if text),
        ]
