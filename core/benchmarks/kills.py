"""Kill her 200 times at random moments, from start-up on, and count what was lost or said twice."""

import contextlib
import json
import random
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from bea.testing import ModelServer, Process, run_bea, send

KILLS = 200


def main(server: ModelServer, home: Path) -> None:
    server.configure(home, consciousness={"window": 0, "context_max_tokens": 12_000})
    dice, acknowledged, messages, most_repeated = random.Random(1), set(), Counter(), 0
    for life in range(KILLS):
        with Process(home) as bea:
            if life % 5:  # every fifth life ends during start-up
                bea.tell("hello", id=str(life))
                bea.expect("turn")
            threading.Timer(dice.uniform(0, 0.25 if life % 5 else 1.2), bea.popen.kill).start()
            with contextlib.suppress(OSError):
                for number in range(100_000):
                    bea.tell("hello", id=f"{life}-{number}")
                    time.sleep(dice.uniform(0, 0.02))
            bea.kill()
        acknowledged |= {event["id"] for event in bea.events if event["type"] == "ack"}
        sent = [event["text"] for event in bea.events if event["type"] == "message"]
        most_repeated = max(most_repeated, sum(text in messages for text in sent))
        messages.update(sent)
        server.requests.clear()
        if life % 20 == 19:
            print(f"{life + 1} kills", flush=True)
    run_bea(home, "--stdio")
    journal = [json.loads(line) for line in run_bea(home, "log", "--json").stdout.splitlines()]
    lines = {event["id"]: event["seq"] for event in journal if event["type"] == "perception"}
    answers = Counter(seq for event in journal if event["type"] == "turn" for seq in event["data"]["settles"])
    print(f"acknowledged {len(acknowledged):,}; lost {len(acknowledged - set(lines))}")
    never, twice = sum(not answers[seq] for seq in lines.values()), sum(count > 1 for count in answers.values())
    print(f"never answered {never}; answered twice {twice}")
    repeated = messages.total() - len(messages)
    print(f"messages {len(messages):,}; repeated {repeated}, at most {most_repeated} after one kill")


if __name__ == "__main__":
    with (
        ModelServer(
            lambda body: send("stdio:main", f"Reply {time.time_ns()}") if "tools" in body else "Notes."
        ) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        main(server, Path(folder))
