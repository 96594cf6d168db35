import anyio
import pytest
from vtube_peer import VTubePeer

from bea.testing import check_conformance


@pytest.fixture
async def studio():
    async with VTubePeer() as studio:
        yield studio


async def connected(her):
    await her.until(lambda: "Connected" in her.status("stage").detail, advancing=0.05)


async def test_moods_gestures_and_mouth(staged, studio):
    studio.expressions["Hat"] = True
    chosen = {"vts_expressions": {"shock": "EXP_03.exp3.json"}, "vts_clips": {"spin": "motion 7", "sad": "Waving"}}
    async with staged(config=studio.config(**chosen, vts_mouth_form_param="MouthSmile")) as her:
        await connected(her)
        await her.host.say("<do:hello>Hello to all of you out there!", "happy")
        await her.until(lambda: studio.worn == {"Hat", "BigSmile"} and studio.triggered, advancing=0.01)
        await her.until(lambda: studio.value("MouthOpen") > 0.5 and studio.value("MouthSmile") > 0.8, advancing=0.01)
        await her.host.say("<do:costume><do:spin>What?", "surprised")
        await her.until(lambda: studio.worn == {"Hat", "exp_03"} and len(studio.triggered) == 2, advancing=0.05)
        await her.host.say("Oh no.", "sad")
        await her.until(lambda: studio.worn == {"Hat", "EyesCry"} and len(studio.triggered) == 3, advancing=0.05)
        await her.host.say("<do:hat>Nice hat.")
        await her.until(lambda: her.frame().expression == "Hat" and studio.worn == {"Hat"}, advancing=0.1)
        assert studio.triggered == ["Waving", "Motion 7", "Waving"]
        assert studio.value("FaceAngleX") is None
        assert "happy as BigSmile" in (await her.host.owner.check("stage"))[0].text
    assert studio.worn == {"Hat"}, "she takes off only what she put on"


async def test_a_slow_studio_gets_the_mouth_of_now_and_delays_no_speech(staged, studio):
    async with staged(config=studio.config()) as her:
        await connected(her)
        studio.delay = 0.1
        await her.host.say("On and on " * 20)
        await her.settle()
        assert her.spoken
        await her.until(lambda: studio.value("MouthOpen"), advancing=0.01)
        sent = len(studio.injected)
        her.host.interrupt()
        await her.advance(2)
        await her.until(lambda: studio.value("MouthOpen") == 0, advancing=0.01)
        assert len(studio.injected) <= sent + 3


async def test_life_moves_her_head_and_blinks(staged, studio):
    config = studio.config(vts_life=True, vts_life_params={"head_z": "Gone"})
    async with staged(config=config) as her:
        await connected(her)
        await her.until(lambda: studio.value("EyeOpenLeft") == 0, advancing=0.1)
        await her.until(lambda: studio.value("EyeOpenLeft") == 1, advancing=0.1)
        await her.host.owner.pause()
        await her.until(lambda: studio.value("FaceAngleY") < -10 and not studio.value("EyeOpenRight"), advancing=0.1)
        assert any("names Gone" in notice for notice in her.notices())


async def test_a_revoked_token_is_asked_for_once_and_the_owner_is_told(staged, studio, tmp_path):
    async with staged(config=studio.config(), home=tmp_path) as her:
        await connected(her)
    async with staged(config=studio.config(), home=tmp_path) as her:
        await connected(her)
        assert studio.questions == 1, "the token outlives a restart"
        studio.tokens.clear()
        studio.answered = anyio.Event()
        await her.until(lambda: studio.questions == 2, advancing=0.1)
        await her.advance(600)
        studio.answered.set()
        await connected(her)
        assert studio.questions == 2
        assert any("Click Allow" in event.text for event in await her.journal("notice"))
        assert not any(token in (tmp_path / "config.json").read_text() for token in studio.tokens)


async def test_a_denial_is_taken_for_an_answer(staged, studio):
    studio.allows = False
    async with staged(config=studio.config()) as her:
        await her.until(lambda: "denied" in her.status("stage").detail)
        await her.advance(600)
        assert (studio.questions, her.status("stage").state) == (1, "running")


async def test_she_comes_back_after_a_restart_and_follows_a_new_model(staged, studio):
    async with staged(config=studio.config()) as her:
        await connected(her)
        await studio.__aexit__()
        await her.until(lambda: "is not at" in her.status("stage").detail, advancing=0.1)
        await studio.__aenter__()
        await connected(her)
        studio.expressions, studio.held_by_another_plugin = {"Rage": False}, True
        await her.until(lambda: her.skill("stage")._stage.scene.gestures.expressions == ("Rage",), advancing=0.2)
        await her.host.say("Grr!", "angry")
        await her.until(lambda: studio.worn == {"Rage"}, advancing=0.02)
        assert any("Another plugin" in notice for notice in her.notices())


async def test_conformance(studio):
    await check_conformance("stage", config=studio.config())
