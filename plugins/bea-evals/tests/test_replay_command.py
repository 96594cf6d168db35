"""`bea replay`, on a home that a real process wrote."""

import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

import bea
from bea.testing import ModelServer, call, run_bea, send
from bea_evals.replay import kept_files
from bea_evals.replay.aliases import Aliases

SKILLS = "evals,plan"


def answer(body):
    if body["model"] == "quiet":
        return call("stay_silent")
    return send("stdio:lobby", "Hello Marisol, [bold]welcome[/]!")


@pytest.fixture
def server(tmp_path):
    with ModelServer(answer) as server:
        server.configure(tmp_path)
        for text in ("bea, I am new here", "bea, tell @tobias_k and Marisol's dog hello"):
            line = json.dumps({"author": "Marisol Vega", "conversation": "stdio:lobby", "text": text})
            run_bea(tmp_path, "--stdio", input=line, plugins=SKILLS)
        yield server


def replay(home, *arguments, code=0):
    done = run_bea(home, "replay", *arguments, plugins=SKILLS)
    assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
    return done


def test_the_same_requests_are_sent_again_even_after_the_soul_has_changed(tmp_path, server):
    (tmp_path / "prompts/soul.md").write_text("You are new.")
    done = replay(tmp_path, "--last", "5", "--json")
    first, second = json.loads(done.stdout)
    assert first["then"] == first["now"] != []
    assert first["turn"] < second["turn"]
    assert server.requests[2:] == server.requests[:2]
    assert "for about $" in done.stderr
    assert "soul and manual of the time" in done.stderr


def test_another_model_and_soul_are_shown_side_by_side_with_totals(tmp_path, server):
    soul = tmp_path / "pirate.md"
    soul.write_text("You are a pirate.\n", encoding="utf-8-sig", newline="\r\n")
    shown = replay(tmp_path, "--last", "2", "--model", "openai_compat:quiet", "--soul", str(soul)).stdout
    assert all(part in shown for part in ("Now: openai_compat:quiet", "[bold]welcome[/]", "(silent)", "On 2 turns"))
    assert "Silent now, where there was an answer: 2 turns." in shown
    assert server.requests[-1]["messages"][0]["content"].startswith("You are a pirate.\n\n")


def test_a_turn_of_the_last_release_is_rebuilt_with_todays_prompts_and_says_so(tmp_path, server):
    with closing(sqlite3.connect(tmp_path / "bea.db")) as db, db:
        db.execute("UPDATE events SET data = json_remove(data, '$.request', '$.first_word')")
        db.execute("DELETE FROM instructions")
    assert "rebuilt with today's prompts" in replay(tmp_path).stdout
    assert server.requests[2] == server.requests[1]


def test_mistakes_name_their_cause(tmp_path, server):
    assert "There is no turn 9999" in replay(tmp_path, "9999", code=1).stderr
    assert "provider:model" in replay(tmp_path, "--model", "qwen", code=2).stderr
    assert "No running skill provides nope" in replay(tmp_path, "--model", "nope:x", code=1).stderr
    assert "no turn to replay" in replay(tmp_path / "empty", code=1).stderr
    assert len(server.requests) == 2


def test_a_kept_turn_has_no_names_passes_as_a_scenario_and_goes_when_its_author_is_forgotten(tmp_path, server):
    replay(tmp_path, "--keep", "greets Marisol")
    (path,) = (tmp_path / "scenarios").iterdir()
    text = path.read_text(encoding="utf-8")
    assert not any(name in f"{path.name} {text}".casefold() for name in ("marisol", "vega", "tobias", "lobby"))
    assert "I am new here" in text

    with ModelServer(lambda body: send("stdio:place1", "Hi!") if body["model"] != "quiet" else answer(body)) as other:
        other.configure(tmp_path)
        assert run_bea(tmp_path, "eval", str(path), plugins=SKILLS).returncode == 0
        assert run_bea(tmp_path, "eval", str(path), "--model", "openai_compat:quiet", plugins=SKILLS).returncode == 1
    run_bea(tmp_path, "forget", "stdio:Marisol Vega", plugins=SKILLS)
    assert not path.exists()


def test_a_name_is_replaced_wherever_it_stands_as_a_word():
    aliases = Aliases(["Ann Lee", "ミク", "Alba"], "Bea")
    text = aliases.replace_in("@Bea ANN and Ann Lee plan an annual trip. ミクです <@123> a@b.org Alba")
    assert text == "@Bea Bruno and Bruno plan an annual trip. Cleoです Dario Edith Farid"


def test_a_kept_turn_goes_with_its_author_after_its_events_have_expired(tmp_path):
    line = bea.Event("perception", "hi", author=bea.Author("test", "ana", "Ana"), seq=5)
    path = kept_files.write_new(tmp_path, "greets", "", [line])
    for author, is_kept in (("test:ben", True), ("test:ana", False)):
        kept_files.forget(None, SimpleNamespace(home=tmp_path, authors={author}, seqs=set()))
        assert path.exists() is is_kept
