"""Pictures from people, tools and briefings: stored once, shown briefly, described, and sent on."""

import hashlib
import re
import sqlite3
from contextlib import closing

import pytest

import bea
from bea.llm import ModelError
from bea.testing import ScriptedModel, call, harness, send, speak, text_of

KITE = bea.Image("image/png", b"kite-bytes")


def picture(number, size=10):
    return bea.Image("image/png", str(number).encode().ljust(size))


def pictures_in(request):
    return [image for message in request.messages for image in message.images]


def describing(**more):
    return ScriptedModel(
        otherwise=lambda request: f"Shows {pictures_in(request)[0].data.decode()}", images=True, **more
    )


def attaching(conversation):
    return lambda request: send(conversation, "Here.", attach=re.findall(r" (#\w{10})\]", text_of(request))[-1])


def stored(home):
    with closing(sqlite3.connect(home / "bea.db")) as db:
        return [data.strip() for (data,) in db.execute("SELECT data FROM blobs ORDER BY rowid")]


class Camera:
    @bea.hookimpl
    def tools(self):
        return [bea.tool(self.snap, private=True), bea.tool(self.export, lane="desk")]

    async def snap(self) -> bea.Shown:
        """Take a picture."""
        return bea.Shown("Click.", KITE)

    async def export(self, text: str) -> bea.File:
        """Make a file."""
        return bea.File("../../notes.txt", "text/plain", text.encode())


async def test_a_tools_picture_is_shown_in_its_turn_and_is_words_after_it():
    model = ScriptedModel(call("snap"), speak("A kite."), speak("Yes."), images=True)
    async with harness(Camera, model=model, background=describing()) as her:
        await her.hear("look")
        await her.hear("still there?")
        _, looking, later = model.requests
        assert (looking.messages[-1].images, pictures_in(later)) == ((KITE,), [])
        assert '[picture: "Shows kite-bytes"]' in text_of(later)
        replays = bea.Replays(her.host)
        rebuilt = await replays.requests(await replays.find((await her.journal("turn"))[0].seq))
        assert (pictures_in(rebuilt[1]), text_of(rebuilt[1])) == ([KITE], text_of(looking))


@pytest.mark.parametrize("how", ["known", "refusing"])
async def test_a_mind_that_takes_no_pictures_gets_them_in_words(how):
    def answer(request):
        return ModelError("no_images", "No images.") if pictures_in(request) else speak("I see.")

    model = ScriptedModel(otherwise=answer, images=how == "refusing")
    async with harness(model=model, config={"models.vision": ["test:eyes"]}) as her:
        her.models["eyes"] = describing(usd=0.01)
        await her.hear("what is this?", images=(KITE,))
        assert '"what is this?" [picture: "Shows kite-bytes"]' in model.last
        assert (her.spoken, len(her.models["eyes"].requests)) == (["I see."], 1)
        assert [row.usd for row in await her.host.owner.spend() if row.role == "vision"] == [0.01]


async def test_with_no_model_that_sees_she_and_the_owner_are_told():
    async with harness(model=ScriptedModel(speak("Sorry."))) as her:
        await her.hear("what is this?", images=(KITE,))
        assert "You could not see it" in her.model.last
        assert "Set models.vision" in (await her.journal("notice"))[-1].text


@pytest.mark.parametrize("sees", [True, False])
async def test_a_briefing_carries_a_picture(sees):
    class Map:
        @bea.hookimpl
        def briefing(self):
            return bea.Shown("[MAP] You are here.", KITE)

    async with harness(Map, model=ScriptedModel(images=sees), background=describing()) as her:
        await her.hear("where are we?")
        (request,) = her.model.requests
        assert "[MAP] You are here." in request.briefing
        assert (pictures_in(request), "Shows kite-bytes" in request.briefing) == ([KITE] if sees else [], not sees)


async def test_only_the_newest_glimpse_is_shown_and_none_while_someone_waits():
    async with harness(model=ScriptedModel(images=True)) as her:

        async def glimpse(*numbers):
            lines = [bea.Perception("It changed.", "test:screen", kind="event", images=(picture(n),)) for n in numbers]
            await her.host.perceive(*lines)

        await glimpse(5, 6, 7, 8, 1, 2)
        await her.advance(30)
        await glimpse(3)
        await her.hear("bea, hello", "ana")
        assert list(map(pictures_in, her.model.requests)) == [[picture(2)], []]


async def test_she_attaches_what_a_tool_brought_under_a_harmless_name():
    script = [call("snap"), attaching("test:lobby"), [call("export", text="a list"), send("test:lobby", "Wait.")]]
    async with harness(
        Camera, model=ScriptedModel(*script, attaching("test:lobby"), images=True), background=describing()
    ) as her:
        await her.hear("bea, a photo please", "ana")
        await her.hear("bea, and the list", "ana")
        photo, _, notes = (message.attachment for message in her.sent)
        assert (photo.data, photo.name[-4:]) == (KITE.data, ".png")
        assert notes == bea.File("_.._notes.txt", "text/plain", b"a list")


async def test_nothing_else_can_be_attached():
    async with harness(
        Camera, model=ScriptedModel(call("snap"), send("test:ben", "Ok."), images=True), background=describing()
    ) as her:
        await her.hear("take one", "ben", private=True)
        (private,) = re.findall(r"#(\w{10})\]", her.model.last)
        await her.hear("a person's", "cy", images=(picture(1),))
        her.sent.clear()
        of_a_person = hashlib.sha256(picture(1).data).hexdigest()[:10]
        her.model.will([send("test:lobby", "Here.", attach=id) for id in ("/etc/passwd", private, of_a_person, "%")])
        await her.hear("bea, send it", "ana")
        assert (her.sent, her.model.last.count("must be the #id")) == ([], 4)


async def test_a_file_with_a_secret_in_it_is_thrown_away(tmp_path):
    async with harness(Camera, home=tmp_path, model=ScriptedModel(call("export", text="key=hunter2hunter2"))) as her:
        her.host.keep_secret("hunter2hunter2")
        await her.hear("export it")
        assert ("has a secret in it" in her.model.last, stored(tmp_path)) == (True, [])


async def test_a_picture_is_stored_once_and_goes_with_its_last_line(tmp_path):
    async with harness(home=tmp_path, model=ScriptedModel(images=True), background=describing()) as her:
        await her.hear("bea, mine", "ana", images=(KITE, picture(1)))
        await her.hear("bea, mine too", "ben", images=(KITE,))
        assert stored(tmp_path) == [KITE.data, b"1"]
        await her.host.owner.forget("test:ana")
        assert stored(tmp_path) == [KITE.data]
        await her.host.owner.forget("test:ben")
    assert b"kite-bytes" not in (tmp_path / "bea.db").read_bytes()


async def test_past_the_bound_the_pictures_that_were_used_longest_ago_go(tmp_path):
    async with harness(home=tmp_path, config={"upkeep.pictures_mb": 20}) as her:
        for number in (1, 2, 3, 4, 1, 5):
            await her.hear("chatter", "ana", images=(picture(number, size=4_400_000),))
        assert stored(tmp_path) == [b"1", b"3", b"4", b"5"]


async def test_a_secret_is_known_in_misread_or_cut_off_text():
    async with harness() as her:
        her.host.keep_secret("sk-proj-Il0Oq7Zk29fjWm4xTbV83hLpQs6d")
        misread = [
            "KEY = sk-proj-1lOOq7Zk29fjWm4xTbV83hLpQs6d",
            "export KEY=sk-proj-Il0Oq7Zk29fiWm4",
            "fjWm4xTbV83hLpQs6d'",
        ]
        assert all(map(her.host.shows_secret, misread))
        assert not any(map(her.host.shows_secret, ["", "sk", "You died. Press any key to go on with the project."]))
