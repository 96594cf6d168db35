"""Kill her at random moments, from start-up on, and count what was lost or said twice: `kills.py [KILLS]`.

Memory, Telegram and Twitch are on, against their test peers. A line is acknowledged once stdio has said `ack`, or once
Telegram has been told to drop it. Twitch has no acknowledgement, so its lines count from when they are stored.
"""

import asyncio
import contextlib
import json
import random
import re
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from _launcher import Launcher, RunningBea, open_launcher

from bea.testing import ModelServer, call, run_bea, send

sys.path += [str(Path(__file__).parents[2] / name / "tests") for name in ("bea-telegram", "bea-twitch")]
from telegram_peer import GROUP, TelegramPeer
from twitch_peer import TwitchPeer

KILLS = 1000
PLUGINS = "memory,social_memory,telegram,twitch"
_OWED = "SELECT 1 FROM pending JOIN events USING (seq) WHERE type IN ('perception', 'message')"
_SECONDS_BETWEEN_CHAT_REPLIES = 1.5


class Model:
    """It answers no faster than Telegram and Twitch take messages, or a backlog would outlast the run."""

    def __init__(self) -> None:
        self._last_reply: dict[str, float] = {}

    def answer(self, body: dict[str, Any]) -> Any:
        if "tools" not in body:
            return "Notes."
        briefing = str(body["messages"][-1]["content"])
        replies = []
        for place in re.findall(r"(?m)^(\S+:\S+?)(?: \".*\")?: (?:public|private)", briefing):
            waited = time.monotonic() - self._last_reply.get(place, 0)
            if place.startswith("stdio:") or waited > _SECONDS_BETWEEN_CHAT_REPLIES:
                self._last_reply[place] = time.monotonic()
                replies.append(send(place, f"Reply {time.time_ns()}"))
        return replies or call("stay_silent")


class Trial:
    """One home, and all that was said to it and by it."""

    def __init__(self, home: Path, telegram: TelegramPeer, twitch: TwitchPeer, launcher: Launcher) -> None:
        self._launcher = launcher
        self.home, self.telegram, self.twitch = home, telegram, twitch
        self.dice = random.Random(1)
        self.acknowledged: set[tuple[str, str]] = set()
        self.messages: Counter[str] = Counter()
        self.most_repeated = 0
        self._in_telegram: list[tuple[str, str]] = []
        self._start_seconds = 1.0

    async def live_once(self, life: int) -> None:
        async with self._launcher.run() as bea:
            began = time.monotonic()
            if life % 5 == 4:  # every fifth life ends during start-up
                await asyncio.sleep(self.dice.uniform(0, self._start_seconds))
            else:
                await self._until_connected()
                self._start_seconds = time.monotonic() - began
                if life % 5:  # her first turn is slow, and most kills should fall among later ones
                    bea.tell("hello", id=str(life), conversation="stdio:lobby")
                    await asyncio.wait_for(bea.took_a_turn.wait(), 60)
                ends = time.monotonic() + self.dice.uniform(0, 0.6)
                while time.monotonic() < ends:
                    await self._say_something(bea, f"{life}-{time.monotonic_ns()}")
                    await asyncio.sleep(self.dice.uniform(0, 0.06))
        self._take_stock(bea)

    async def finish(self) -> None:
        """A last life, in which she answers what she owes and memory catches up."""
        async with self._launcher.run() as bea:
            await self._until_connected()
            with contextlib.suppress(TimeoutError):  # the verdict says what is missing
                async with asyncio.timeout(600):
                    while self.telegram.updates or self._rows(_OWED):  # noqa: ASYNC110
                        await asyncio.sleep(0.5)
        self._take_stock(bea)
        await asyncio.to_thread(run_bea, self.home, "memory", "search", "hello", plugins=PLUGINS)

    def progress(self) -> str:
        stored = set(self._rows("SELECT conversation, id FROM events WHERE type = 'perception'"))
        return f"acknowledged {len(self.acknowledged):,}; lost {len(self.acknowledged - stored)}"

    def verdict(self) -> bool:
        lines = self._rows("SELECT conversation, id, seq FROM events WHERE type = 'perception' AND author IS NOT NULL")
        lost = self.acknowledged - {(conversation, id) for conversation, id, _ in lines}
        turns = self._rows("SELECT data FROM events WHERE type = 'turn'")
        answers = Counter(seq for (data,) in turns for seq in json.loads(data)["settles"])
        never = sum(not answers[seq] for *_, seq in lines)
        twice = sum(count > 1 for count in answers.values())
        remembered = {seq for (seq,) in self._rows("SELECT seq FROM memory_items")}
        forgotten = sum(seq not in remembered for *_, seq in lines)
        ((integrity,),) = self._rows("PRAGMA integrity_check(1)")
        repeated = self.messages.total() - len(self.messages)
        print(f"stored {dict(Counter(conversation.partition(':')[0] for conversation, *_ in lines))}")
        print(f"acknowledged {len(self.acknowledged):,}; lost {len(lost)}")
        print(f"never answered {never}; answered twice {twice}; not in memory {forgotten}; database {integrity}")
        print(f"messages {len(self.messages):,}; repeated {repeated}, at most {self.most_repeated} after one kill")
        return bool(self.acknowledged) and not (lost or never or twice or forgotten) and integrity == "ok"

    async def _until_connected(self) -> None:
        async with asyncio.timeout(120):
            while not (self.telegram.calls and any("JOIN" in str(line) for line in self.twitch.received)):  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    async def _say_something(self, bea: RunningBea, id: str) -> None:
        where = self.dice.choice(["stdio", "telegram", "twitch"])
        if where == "stdio":
            bea.tell("hello", id=id, conversation="stdio:lobby")
        elif where == "telegram":
            chat = self.dice.choice([None, GROUP])
            message = self.telegram.write("bea, hello", 7 if chat else 42, chat, date=int(time.time()))
            self._in_telegram.append((f"telegram:{chat or 42}", str(message)))
        else:
            await self.twitch.send(self.twitch.line("bea, hello", f"viewer{self.dice.randrange(50)}"))

    def _take_stock(self, bea: RunningBea) -> None:
        self.acknowledged |= {("stdio:lobby", event["id"]) for event in bea.events if event["type"] == "ack"}
        confirmed = len(self._in_telegram) - len(self.telegram.updates)
        self.acknowledged |= set(self._in_telegram[:confirmed])
        del self._in_telegram[:confirmed]
        sent = [event["text"] for event in bea.events if event["type"] == "message"]
        sent += re.findall(r"Reply \d+", f"{self.telegram.calls} {self.twitch.received}")
        self.most_repeated = max(self.most_repeated, sum(text in self.messages for text in sent))
        self.messages.update(sent)
        self.telegram.calls.clear()
        self.twitch.received.clear()

    def _rows(self, query: str) -> list[Any]:
        with contextlib.closing(sqlite3.connect(self.home / "bea.db")) as db:
            return db.execute(query).fetchall()


def settings_of(*peers: dict[str, Any]) -> dict[str, Any]:
    skills: dict[str, Any] = {"memory": {"embedding_model": "none"}}  # loading one would take most of each life
    for path, value in (item for peer in peers for item in peer.items()):
        _, skill, key = path.split(".")
        skills.setdefault(skill, {"enabled": True})[key] = value
    return {
        "skills": skills,
        "consciousness": {"window": 0, "context_max_tokens": 12_000},
        "attention": {"guest_turns_per_minute": 0},
        "budget": {"daily_usd": 0},
    }


async def main(server: ModelServer, home: Path, kills: int) -> bool:
    async with TelegramPeer() as telegram, TwitchPeer() as twitch:
        server.configure(home, **settings_of(telegram.config(), twitch.config(oauth_token="static-token")))
        with open_launcher(home, PLUGINS) as launcher:
            trial = Trial(home, telegram, twitch, launcher)
            began = time.monotonic()
            for life in range(kills):
                await trial.live_once(life)
                server.requests.clear()
                if life % 20 == 19:
                    print(f"{life + 1} kills, {time.monotonic() - began:.0f} s; {trial.progress()}", flush=True)
            await trial.finish()
    return trial.verdict()


if __name__ == "__main__":
    with ModelServer(Model().answer) as server, tempfile.TemporaryDirectory() as folder:
        held = asyncio.run(main(server, Path(folder), int(sys.argv[1]) if sys.argv[1:] else KILLS))
    sys.exit(not held)
