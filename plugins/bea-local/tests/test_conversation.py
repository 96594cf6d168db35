"""A real model through the real command. The first run downloads 724 MB to the user's cache."""

import json
import os

import pytest

from bea.testing import Process, run_bea

DICE = '''
import bea

class Dice:
    starts_on = True

    @bea.hookimpl
    def tools(self):
        return [bea.tool(self.roll)]

    async def roll(self, sides: int = 6) -> str:
        """Roll one die."""
        return f"{sides - 3}"
'''


@pytest.mark.timeout(1200)
def test_she_talks_with_no_key_uses_a_tool_and_remembers_after_a_restart(tmp_path):
    home, site = tmp_path / "home", tmp_path / "site"
    (metadata := site / "bea_dice-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: bea-dice\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[bea.plugins]\ndice = bea_dice:Dice\n")
    (site / "bea_dice.py").write_text(DICE)
    home.mkdir()
    model = {"model": "HuggingFaceTB/SmolLM2-360M-Instruct"}
    (home / "config.json").write_text(json.dumps({"skills": {"local": model}}))
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))}

    def start():
        return Process(home, plugins="local,dice", environment=environment)

    def answer(her, text):
        her.tell(text)
        her.expect("clause", timeout=900)
        said = her.expect("speak")["text"]
        her.expect("turn")
        return said

    with start() as her:
        assert answer(her, "Hello! I have a dog, and he is called Biscuit.")
        assert her.finish() == 0
        assert "llama" not in her.log.lower()
    with start() as her:
        assert "Biscuit" in answer(her, "What is my dog called?")
        assert answer(her, "Roll a 20 sided die, please.")
        assert her.finish() == 0
    events = map(json.loads, run_bea(home, "log", "--json").stdout.splitlines())
    assert [event["text"] for event in events if event["type"] == "call"] == ["17"]
