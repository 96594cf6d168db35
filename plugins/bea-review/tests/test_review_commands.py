"""`bea review`, beside a real process."""

import json

from bea.testing import ModelServer, Process, call, run_bea, send, speak


def review(home, *arguments, code=0):
    done = run_bea(home, "review", *arguments, plugins="review")
    assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
    return done


def test_lines_are_listed_passed_and_dropped_and_a_kill_airs_none(tmp_path):
    answers = iter([[speak("One."), speak("Two."), send("stdio:lobby", "Three.")]])
    with ModelServer(lambda body: next(answers, call("stay_silent"))) as server:
        server.configure(tmp_path, skills={"review": {"enabled": True, "mode": "manual"}})
        with Process(tmp_path, plugins="review") as her:
            her.tell("hi")
            her.expect("turn")
            her.kill()
            assert [event["type"] for event in her.events] == ["ack", "turn"]
        with Process(tmp_path, plugins="review") as her:
            her.tell("just chatter", author="ana")
            her.expect("ack")
            one, two, three = json.loads(review(tmp_path, "list", "--json").stdout)
            assert [(line["text"], line["conversation"]) for line in (one, three)] == [
                ("One.", "stage"),
                ("Three.", "stdio:lobby"),
            ]
            review(tmp_path, "drop", one["id"])
            assert "No line" in review(tmp_path, "pass", one["id"], code=1).stderr
            review(tmp_path, "pass", two["id"], "--text", "Deux.")
            review(tmp_path, "pass", "next")
            her.expect("message")
            aired = [event["text"] for event in her.events if event["type"] in ("speak", "message")]
            assert aired == ["Deux.", "Three."]


def test_a_short_run_waits_out_the_delay_but_not_for_a_person(tmp_path):
    with ModelServer(lambda body: speak("Hello.")) as server:
        server.configure(tmp_path, skills={"review": {"enabled": True, "delay_seconds": 0.5}})
        assert run_bea(tmp_path, "ask", "hi", plugins="review").stdout == "Hello.\n"
        assert '"speak"' in run_bea(tmp_path, "--stdio", input='{"text": "hi"}\n', plugins="review").stdout
        run_bea(tmp_path, "config", "set", "skills.review.mode", "manual", plugins="review")
        asked = run_bea(tmp_path, "ask", "hi", plugins="review")
        assert (asked.returncode, asked.stdout, "waits for review" in asked.stderr) == (0, "", True)
        assert "stage (expires in" in review(tmp_path, "list").stdout
        assert "needs a terminal" in review(tmp_path, "watch", code=2).stderr
