"""Her pictures and models, as owners really keep them."""

import json

import pytest
from humanoid_peer import humanoid, raised_arm
from PIL import Image

import bea
from bea.testing import harness, run_bea
from bea_obs.vrm.files import MAX_BYTES, read_model


def pictures_of(her):
    return her.skill("stage")._stage._avatar.pictures


async def test_the_default_bea_has_a_face_for_each_mood_and_a_mouth_that_opens(staged):
    async with staged() as her:
        pictures = [
            Image.open(pictures_of(her).picture(mood, pose)) for mood in bea.MOODS for pose in ("idle", "talking")
        ]
    assert len({picture.tobytes() for picture in pictures}) == 16
    assert all(picture.getpixel((0, 0))[3] == 0 for picture in pictures)


async def test_a_config_from_projectbea_finds_her_pictures(tmp_path):
    for name in ("art/calm.png", "data/pngs/shout.png", "data/pngs/Cry/Talking.PNG", "data/pngs/love.gif"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    moods = {"normal": {"idle": "art\\calm.png", "talking": ""}, "angry": {"talking": "shout.png"}}
    moods |= {"ew": {"idle": "gone.png"}, "bored": {"idle": "", "talking": ""}}
    old = {"avatar_map": moods, "png_dir": "data/pngs", "stage": {"png_render": "stage", "caption_backend": "off"}}
    (tmp_path / "config.json").write_text(json.dumps(old))
    async with harness("stage", home=tmp_path) as her:
        await her.until(lambda: her.status("stage").state == "running")
        pictures = pictures_of(her)
        found = {mood: pictures.picture(mood, "talking").name for mood in ("neutral", "angry", "sad", "love", "bored")}
        warnings = [finding.text for finding in await her.host.owner.check("stage") if finding.level != "ok"]
    assert list(found.values()) == ["calm.png", "shout.png", "Talking.PNG", "love.gif", "calm.png"]
    assert "gone.png" in warnings[0]


async def test_a_name_may_be_in_camel_case_and_one_that_says_nothing_is_pointed_out(staged, tmp_path):
    (tmp_path / "IMG_0042.png").touch()
    async with staged(settings={"png_dir": tmp_path}) as her:
        assert "IMG_0042.png is not shown" in (await her.until(her.notices))[0]
    for name in ("BeaHappy.png", "BeaHappyTalking.png"):
        (tmp_path / name).touch()
    async with staged(settings={"png_dir": tmp_path}) as her:
        assert pictures_of(her).picture("happy", "talking").name == "BeaHappyTalking.png"


def test_the_link_is_never_to_port_0(tmp_path):
    (tmp_path / "config.json").write_text('{"skills": {"dashboard": {"port": 0}}}')
    refused = run_bea(tmp_path, "obs", "link", plugins="stage,dashboard")
    assert (refused.returncode, "skills.dashboard.port" in refused.stderr) == (2, True)


async def test_a_missing_model_leaves_her_in_her_pictures(staged):
    async with staged(settings={"avatar_backend": "model", "model_path": "gone.vrm"}) as her:
        await her.until(lambda: any("gone.vrm cannot be read" in notice for notice in her.notices()))
        assert pictures_of(her).is_default


@pytest.mark.parametrize(
    ("version", "expressions", "commerce"),
    [("1.0", ("happy", "Smug"), "personalNonProfit"), ("0.x", ("happy",), "Allow")],
)
def test_a_model_tells_its_licence_and_expressions(tmp_path, version, expressions, commerce):
    (path := tmp_path / "m.vrm").write_bytes(humanoid(version))
    model = read_model(path, path.name)
    assert (model.title, model.version, model.expressions) == ("Boxy", version, expressions)
    assert model.terms["Commercial use"] == commerce


BAD_MODELS = [
    (b"", "not a VRM"),
    (b"PK\x03\x04" + bytes(100), "unpack it"),
    (humanoid()[:3000], "cut short"),
    (humanoid().replace(b'"asset":', b'"asset";'), "damaged"),
    (humanoid().replace(b'"meta"', b'"mate"'), "damaged"),
    (humanoid().replace(b'"head": {', b'"tail": {'), "no humanoid skeleton"),
    (raised_arm(), "not a VRM model"),
    (humanoid(images=[{"uri": "skin.png"}]), "other files"),
    (humanoid(extensionsRequired=["KHR_draco_mesh_compression"]), "without compression"),
]


@pytest.mark.parametrize(("data", "cause"), BAD_MODELS, ids=[cause for _, cause in BAD_MODELS])
def test_a_bad_model_is_refused_with_the_cause(tmp_path, data, cause):
    (path := tmp_path / "m.vrm").write_bytes(data)
    with pytest.raises(bea.BeaError, match=f"m.vrm .*{cause}"):
        read_model(path, path.name)


def test_an_oversized_model_is_refused(tmp_path):
    with (path := tmp_path / "m.vrm").open("wb") as file:
        file.write(humanoid())
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(bea.BeaError, match="the most is 200 MB"):
        read_model(path, path.name)
