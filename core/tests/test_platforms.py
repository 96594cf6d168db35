"""What the core does for every chat platform."""

import zipfile

import anyio

import bea
from bea.testing import harness, send, speak


def connecting(outcomes, tries):
    class Forum:
        def __init__(self, host):
            self.host = host

        @bea.hookimpl
        async def perceive(self):
            await self.host.stay_connected("the forum", self.session)

        async def session(self, connected):
            tries.append(self.host.clock.now())
            if outcomes:
                raise outcomes.pop(0)
            connected()
            await anyio.sleep_forever()

    return Forum


async def test_a_connection_is_tried_again_with_backoff_and_the_owner_hears_only_of_a_long_outage():
    tries = []
    async with harness(connecting([OSError("no route")] * 12, tries)) as her:
        await her.advance(100)
        assert [at - tries[0] for at in tries] == [0, 1, 3, 7, 15, 31, 63]
        assert "no route" in her.status("forum").detail
        assert await her.journal("notice") == []
        await her.advance(400)
        assert her.status("forum").detail == "Connected to the forum."
        assert len(await her.journal("notice")) == 1


async def test_a_connection_waits_as_long_as_it_is_asked_and_gives_up_on_a_config_error():
    tries = []
    outcomes = [bea.DeliveryError("slow down", retry_after=40), ExceptionGroup("", [bea.ConfigError("Bad token.")])]
    async with harness(connecting(outcomes, tries)) as her:
        await her.advance(500)
        assert [at - tries[0] for at in tries] == [0, 40]
        assert her.status("forum").error == "Bad token."


async def test_a_saved_secret_lasts_and_is_in_no_prompt_or_backup(tmp_path):
    async with harness(home=tmp_path) as her:
        assert await her.host.load_secret("token") == ""
        await her.host.save_secret("token", "issued-0123456789")
    async with harness(home=tmp_path) as her:
        assert await her.host.load_secret("token") == "issued-0123456789"
        await her.hear("it is issued-0123456789")
        assert "it is [secret]" in her.model.last
        with zipfile.ZipFile(await her.host.owner.backup()) as backup:
            assert not any(b"issued-0123" in backup.read(name) for name in backup.namelist())


def writing(log, **options):
    async def deliver(message):
        log.append(message.text)

    async def typing(conversation):
        log.append(conversation)

    class Forum:
        @bea.hookimpl
        def outlets(self):
            return [bea.Outlet("forum", deliver, typing=typing, **options)]

    return Forum


async def test_she_is_shown_typing_until_she_answers():
    log = []
    async with harness(writing(log)) as her:

        async def slowly(request):
            await her.clock.sleep(10)
            return send("forum:1", "Hello")

        her.model.will(slowly)
        await her.hear("bea?", "ana", "forum:1")
        await her.advance(60)
        assert log == ["forum:1"] * 3 + ["Hello"]


async def test_a_rate_holds_for_its_prefix_and_is_shared_by_topics():
    log = []
    async with harness(writing(log, rates=(bea.Rate(1, 60, per_conversation=True, prefix="forum:-"),))) as her:
        for text, conversation in enumerate(["forum:-1/a", "forum:-1/b", "forum:2", "forum:2"]):
            her.host.post(conversation, str(text))
        await her.settle()
        assert sorted(log) == ["0", "2", "3"]
        await her.advance(60)
        assert log[-1] == "1"


async def test_a_line_of_no_salience_wakes_her_only_by_name():
    async with harness() as her:
        await her.hear("talking to someone else", salience=0)
        assert not her.model.requests
        await her.hear("and now to bea", salience=0)
        assert "talking to someone else" in her.model.last


async def test_a_deleted_line_is_not_read_out_after_its_turn_has_ended():
    playing = []

    async def play(utterance):
        playing.append(utterance)
        await anyio.sleep_forever()

    class Voice:
        @bea.hookimpl
        def outlets(self):
            return [bea.Outlet("voice", speak=play)]

    async with harness(Voice) as her:
        her.model.will(speak("Ben says pineapple!"))
        await her.hear("unrelated chatter", "ana", id="1")
        await her.hear("pineapple", "ben", id="2")
        await her.advance(10)
        await her.host.retract("test:lobby", "1")
        assert not playing[0].cancelled
        await her.host.retract("test:lobby", "2")
        assert playing[0].cancelled


async def test_the_first_answer_to_an_approval_wins_and_the_other_places_stop_asking():
    stopped = []

    class Away:
        @bea.hookimpl
        async def approve(self, approval):
            try:
                await anyio.sleep_forever()
            finally:
                stopped.append(approval.question)

    async with harness(Away) as her:
        her.approves = True
        await her.host.approve("launch")
        assert stopped == ["launch"]


async def test_a_connection_that_is_closed_leaves_the_status():
    async def session(connected):
        connected()
        await anyio.sleep_forever()

    async with harness(connecting([], [])) as her:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(her.skill("forum").host.stay_connected, "the call", session)
            await her.settle()
            assert "the call" in her.status("forum").detail
            tasks.cancel_scope.cancel()
        assert her.status("forum").detail == "Connected to the forum."
