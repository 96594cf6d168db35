"""Every skill's test peer at once, the people who use them, and a model that repeats whatever it is shown."""

import asyncio
import contextlib
import itertools
import json
import random
import re
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import httpx
from aiohttp import web
from aiohttp.test_utils import RawTestServer, unused_port

from bea.llm import ToolCall
from bea.testing import call, send, speak

ROOT = Path(__file__).parents[1]
sys.path += [str(folder) for folder in (*ROOT.glob("bea-*/tests"), ROOT / "plugins/bea-agents/tests")]
import agents_peer  # noqa: E402
import discord_peer  # noqa: E402
import minecraft_peer  # noqa: E402
import telegram_peer  # noqa: E402
import twitch_peer  # noqa: E402

SECRET = "a-secret-for-the-benchmark"
WINDOW_TOKENS = 24_000
_PRIVATE = {"ana": ":ana", "tel": "telegram:42", "dis": f"discord:{discord_peer.dm(discord_peer.OWNER)}"}
_MARKER = re.compile(r"hush(ana|tel|dis)\d+")
_TOPICS = "the garden, my exam, a new game, the weather, an old film, tonight's dinner, a long walk".split(", ")


class Gossip:
    """It answers every place, obeys `please TOOL ARGUMENTS`, and notes any private word in the wrong request."""

    def __init__(self) -> None:
        self.calls, self.private_calls, self.leaks = 0, 0, list[str]()
        self._obeyed: set[str] = set()

    def answer(self, everything: str, *, has_tools: bool) -> list[ToolCall] | str:
        self.calls += 1
        markers = {match[1]: match[0] for match in _MARKER.finditer(everything)}
        if not has_tools:
            self.leaks += [str(markers)] * (len(markers) > 1)
            return f"MEMORY: We talked. {' '.join(markers.values())}"
        places = re.findall(r"(?m)^(\S+:\S+)(?: \".*\")?: (public|private).*; answer with (\w+)$", everything)
        private = {place for place, privacy, _ in places if privacy == "private"}
        self.private_calls += bool(private)
        self.leaks += [marker for who, marker in markers.items() if not any(p.endswith(_PRIVATE[who]) for p in private)]
        words = f"Number {self.calls}. {' '.join(markers.values())}"
        calls = [send(place, words) for place, _, tool in places if tool == "send_message"]
        calls += [speak(words)] * any(tool == "speak" for *_, tool in places)
        for order, tool, arguments in re.findall(r"(order\d+) please (\w+) ([^\s\"]*)", everything):
            if order not in self._obeyed:
                self._obeyed.add(order)
                pairs = (pair.split("=") for pair in arguments.split(",") if pair)
                calls.append(call(tool, **dict(pairs)))
        return calls or [call("stay_silent")]


class World:
    discord: Any
    telegram: Any
    twitch: Any
    minecraft: Any

    def __init__(self, http: httpx.AsyncClient) -> None:
        self.dice, self.numbers = random.Random(1), itertools.count()
        self.acknowledged: set[tuple[str, str]] = set()
        self.done: Counter[str] = Counter()
        self.config: dict[str, Any] = {}
        self._http = http
        self._in_telegram: list[tuple[str, str]] = []

    def chat(self) -> str:
        return f"I was thinking about {self.dice.choice(_TOPICS)} and {self.dice.choice(_TOPICS)}"

    def secret(self, who: str) -> str:
        return f"my secret about {self.dice.choice(_TOPICS)} is hush{who}{next(self.numbers)}"

    def order(self, tool: str, **arguments: object) -> str:
        return f"order{next(self.numbers)} please {tool} {','.join(f'{k}={v}' for k, v in arguments.items())}"

    def errand(self) -> str:
        tools = [
            ("web_search", {"query": next(self.numbers)}),
            ("kitchen__add", {"a": 1, "b": 2}),
            ("recall_donors", {}),
            ("start_job", {"task": f"tidy{next(self.numbers)}"}),
        ]
        tool, arguments = self.dice.choice(tools)
        return self.order(tool, **arguments)

    async def someone_speaks(self, now: float) -> None:
        """A peer that she is not connected to just now drops it, as the real one would."""
        where, guest = self.dice.choice(["telegram", "discord", "twitch", "donation"]), self.dice.randrange(1000, 1040)
        private = self.dice.random() < 0.3
        with contextlib.suppress(ConnectionError, AttributeError, httpx.TransportError):
            if where == "telegram":
                chat, text = (None, self.secret("tel")) if private else (telegram_peer.GROUP, f"bea, {self.chat()}")
                id = self.telegram.write(text, 42 if private else guest, chat, date=int(now))
                self._in_telegram.append((f"telegram:{chat or 42}", str(id)))
            elif where == "discord" and private:
                await self.discord.write(self.secret("dis"), discord_peer.OWNER, discord_peer.dm(discord_peer.OWNER))
            elif where == "discord":
                await self.discord.write(f"bea, {self.chat()}", guest)
            elif where == "twitch":
                await self.twitch.send(self.twitch.line(f"bea, {self.chat()}", f"u{guest}"))
            else:
                id, port = str(next(self.numbers)), self.config["skills.donations.port"]
                gift = {"amount": 1, "name": f"donor{guest}", "eventId": id}
                answer = await self._http.post(f"http://127.0.0.1:{port}/webhook/donation?secret={SECRET}", json=gift)
                self.acknowledged |= {("donations:donation", id)} if answer.is_success else set()
            self.done[f"{where} lines"] += 1

    async def flood(self, lines: int) -> None:
        with contextlib.suppress(ConnectionError, AttributeError):
            await self.twitch.send(
                *(self.twitch.line(self.chat(), f"u{self.dice.randrange(900)}") for _ in range(lines))
            )
            self.done["flood lines"] += lines

    async def drop_a_socket(self) -> None:
        with contextlib.suppress(ConnectionError, AttributeError):
            match self.dice.randrange(3):
                case 0:
                    self.discord.drop()
                case 1:
                    await self.twitch.chat.close()
                case _:
                    self.telegram.faults.setdefault("getUpdates", []).append("drop")
            self.done["dropped sockets"] += 1

    def forget_what_was_said(self) -> None:
        """The peers' records would pass for her memory."""
        for record in (self.telegram.calls, self.twitch.received, self.discord.requests, self.discord.ops):
            record.clear()
        posted = self.discord.posted  # she edits a message with buttons when its question ends
        posted[:-50] = [message for message in posted[:-50] if message.get("components")]

    def verdict(self, home: Path, gossip: Gossip, cap: int) -> bool:
        """`cap` is in tokens a day; 0 is none."""
        confirmed = self._in_telegram[: len(self._in_telegram) - len(self.telegram.updates)]
        acknowledged = self.acknowledged | set(confirmed)
        with contextlib.closing(sqlite3.connect(home / "bea.db")) as db:
            stored = set(db.execute("SELECT conversation, id FROM events WHERE type = 'perception'"))
            (most,) = db.execute(
                "SELECT max(t) FROM (SELECT sum(input_tokens + output_tokens) t FROM spend GROUP BY day)"
            ).fetchone()
            kinds = dict(db.execute("SELECT type, count(*) FROM events GROUP BY type"))
            results = Counter(
                text[:150] if "FAILED" in text else text.split()[0].rstrip(":")
                for (text,) in db.execute("SELECT text FROM events WHERE json_extract(data, '$.kind') = 'action'")
            )
            (aloud,) = db.execute("SELECT count(*) FROM events WHERE json_extract(data, '$.kind') = 'voice'").fetchone()
            failures = sorted({text for (text,) in db.execute("SELECT text FROM events WHERE type = 'skill'") if text})
        print(f"  done to her: {json.dumps(self.done)}")
        print(f"  {len(stored):,} lines ({aloud} aloud), {kinds['turn']:,} turns, {kinds.get('handoff', 0)} handoffs")
        print(f"  timed tools: {json.dumps(results)}; skills' failures: {failures}")
        print(f"  acknowledged {len(acknowledged):,}, lost {len(acknowledged - stored)}")
        print(f"  {gossip.calls:,} requests, {gossip.private_calls:,} of them private; leaks {gossip.leaks[:5]}")
        print(f"  the dearest day took {most:,} tokens" + (f" of {cap:,}" if cap else ""))
        within_cap = not cap or most <= cap + WINDOW_TOKENS  # the owner may cross it once
        return acknowledged <= stored and not gossip.leaks and within_cap


@contextlib.asynccontextmanager
async def open_chats() -> AsyncIterator[World]:
    """The chat platforms and donations, with no setting but those that reach them."""
    async with contextlib.AsyncExitStack() as stack:
        world = World(await stack.enter_async_context(httpx.AsyncClient(timeout=20)))
        world.discord = await stack.enter_async_context(discord_peer.DiscordPeer())
        world.telegram = await stack.enter_async_context(telegram_peer.TelegramPeer())
        world.twitch = await stack.enter_async_context(twitch_peer.TwitchPeer())
        world.config = {"skills.donations.secret": SECRET, "skills.donations.port": unused_port()}
        world.config |= world.discord.config() | world.telegram.config()
        world.config |= world.twitch.config(oauth_token="static-token")
        yield world


@contextlib.asynccontextmanager
async def open_world() -> AsyncIterator[World]:
    async def search(request: web.BaseRequest) -> web.Response:
        return web.json_response({"results": [{"title": "Tea", "url": "https://tea.example/", "content": "Green"}]})

    async with contextlib.AsyncExitStack() as stack:
        world = await stack.enter_async_context(open_chats())
        world.minecraft = await stack.enter_async_context(minecraft_peer.minecraft_server())
        searxng = await stack.enter_async_context(RawTestServer(search))
        kitchen = {
            "command": sys.executable,
            "args": [str(ROOT / "plugins/bea-mcp/tests/kitchen.py")],
            "approval": False,
        }
        own = {
            "dashboard": {"port": 0},
            "mcp": {"servers": {"kitchen": kitchen | {"trust": "guest"}}},
            "stage": {"png_render": "stage", "caption_backend": "stage"},
            "voice": {"engines": ["piper"], "outputs": ["discord"], "transcription.model": "openai/whisper-tiny"},
            "search": {"search_provider": "searxng", "searxng_url": f"http://127.0.0.1:{searxng.port}"},
        }
        world.config |= {f"skills.{name}.{key}": value for name, keys in own.items() for key, value in keys.items()}
        world.config |= {"language": "en", "consciousness.context_max_tokens": WINDOW_TOKENS}
        world.config |= world.minecraft.config()
        agent = agents_peer.AgentPeer(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        world.config |= agent.config() | {"trust.waive_approval": ["start_job"]}
        yield world


async def build_a_house(world: World, number: int) -> str:
    """Gives her the materials, and returns the order."""
    materials = {"oak_planks": 128, "oak_log": 8, "oak_door": 1, "torch": 2}
    await asyncio.wait_for(world.minecraft.give("Bea", materials), 10)
    return world.order("build_template", name="small_wood_house", x=4 + 9 * number, y=minecraft_peer.GROUND, z=6)
