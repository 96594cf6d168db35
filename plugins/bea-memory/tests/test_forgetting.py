import anyio
import pytest

import bea
from bea.testing import ScriptedModel, send

HOUR, DAY = 3600, 86400
ZELDA = bea.Author("test", "77", "Zeldina")
TRACES = (b"zeldina", b"quokka", b"xylophon")


def repeat(request):
    """A diary page, or a dream, that holds all that the model was shown."""
    said = " ".join(request.messages[-1].text.split())
    return f"MEMORY: {said}\nFACT: 1 | pet | {said}\nSELF: {said}\nMORNING: 7 | {said}"


async def live_a_day(her):
    her.background.otherwise = repeat
    her.model.will(send("test:lobby", "A quokka, how sweet"))
    await her.chat("bea, I have a quokka", who=ZELDA)
    await her.chat(*(f"bees {number}" for number in range(8)), who="ben")
    await her.chat(*(f"my xylophone {number}" for number in range(8)), who=ZELDA, private=True)
    await her.use("remember_person", ZELDA, name="Zeldina", note="Loves her quokka", attitude="xylophone pal")
    await her.use("remember_person", name="ben", note="Is Zeldina's brother")
    await her.advance(HOUR)
    await her.advance(DAY)
    assert [len(await her.written(kind)) for kind in ("diary", "memory")] == [2, 2]


@pytest.mark.parametrize("skills_on", [True, False])
async def test_their_bytes_leave_the_file_and_the_rest_is_written_again(her, bytes_in, skills_on):
    def switches(on):
        return {f"skills.{name}.enabled": on for name in ("memory", "social_memory", "dream")}

    await live_a_day(her)
    assert all(trace in bytes_in(her.home) for trace in TRACES)
    await her.configure(switches(skills_on))
    assert await her.memories.forget("zeldina")
    assert [trace for trace in TRACES if trace in bytes_in(her.home)] == []

    await her.configure(switches(True))
    await her.advance(HOUR)
    for kind in ("diary", "memory"):
        (text,) = await her.written(kind)
        assert "bees" in text
    await her.hear("bea, what about pets and music?", "ben")
    assert not any(trace.decode() in her.model.last.lower() for trace in TRACES)
    assert [trace for trace in TRACES if trace in bytes_in(her.home)] == []


async def test_what_retention_left_of_them_goes_too(living, bytes_in):
    async with living({"upkeep.retention_days": 2}) as her:
        await live_a_day(her)
        for _ in range(3):
            await her.advance(DAY)
        assert await her.journal("perception") == []
        assert {item.kind for item in await her.memories.search("bees")} >= {"diary", "memory"}
        await her.memories.forget("zeldina")
        assert [trace for trace in TRACES if trace in bytes_in(her.home)] == []


async def test_a_dream_in_flight_does_not_bring_them_back(living, bytes_in):
    wake = anyio.Event()

    async def slowly(request):
        await wake.wait()
        return repeat(request)

    async with living(background=ScriptedModel(slowly, otherwise=repeat)) as her:
        await her.chat("I have a quokka", who=ZELDA)
        await her.chat("I keep bees", who="ben")
        await her.dream()
        await her.memories.forget("test:77")
        wake.set()
        await her.settle()
        assert "bees" in (await her.written("memory"))[0]
        assert b"quokka" not in bytes_in(her.home)


async def test_linked_accounts_go_together_and_a_namesake_stays(her):
    for platform in ("discord", "twitch", "telegram"):
        await her.chat(f"kites on {platform}", who=bea.Author(platform, "1", "Ana"))
    await her.memories.link("discord:1", "twitch:1")
    with pytest.raises(bea.BeaError, match="Several people"):
        await her.memories.forget("Ana")
    await her.memories.forget("twitch:1")
    assert await her.found("kites") == ["kites on telegram"]
    assert [person.keys for person in await her.memories.people(everyone=True)] == [("telegram:1",)]


async def test_a_name_is_matched_as_a_whole_word_not_by_its_stem(her):
    await her.chat("hi", who="Running")
    await her.chat("hi", who="Will")
    await her.chat("hi", who="ben")
    for note in ("Runs marathons", "Owes Will a coffee"):
        await her.use("remember_person", name="ben", note=note)
    await her.memories.forget("Running")
    await her.memories.forget("Will")
    assert [fact.text for fact in (await her.memories.person("ben")).facts] == ["Runs marathons"]
