import random
import shutil

import anyio
import pytest

import bea
from bea.llm import ModelError
from bea_local.files import names
from bea_local.files.store import Store
from bea_local.settings import LocalSettings

BIG = random.Random(1).randbytes(5_000_000)


@pytest.fixture
def store(her, hub):
    return Store(LocalSettings(hub_url=hub.url), her.host)


async def test_safetensors_are_converted_once_and_then_need_no_hub(store, hub, her, tiny_folder, tiny_gguf):
    hub.files = {file.name: file.read_bytes() for file in tiny_folder.iterdir()}
    async with anyio.create_task_group() as tasks:  # as two homes would
        for _ in range(2):
            tasks.start_soon(store.gguf, "acme/tiny")
    assert sorted(name for name, _ in hub.downloads) == sorted(hub.files)

    hub.token = "now it refuses everyone"
    file = await store.gguf("acme/tiny")
    assert file.read_bytes() == tiny_gguf.read_bytes()
    assert list(file.parent.iterdir()) == [file]


async def test_a_download_states_its_size_and_ends_its_bar(store, hub, her):
    hub.files = {"tiny.gguf": BIG}
    await store.gguf("acme/tiny")
    await her.settle()
    shown = [(event.text, event.share) for event in her.events if event.type == "progress"]
    assert (shown[0], shown[-1]) == (("Downloading tiny (5 MB, once)", 0), ("Downloading tiny (5 MB, once)", 1))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("acme/tiny", ["t-Q4_K_M.gguf"]),
        ("acme/tiny:q8_0", ["t-Q8_0.gguf"]),
        ("acme/tiny/t-Q8_0.gguf", ["t-Q8_0.gguf"]),
        ("https://huggingface.co/acme/tiny/blob/main/t-Q8_0.gguf", ["t-Q8_0.gguf"]),
        ("acme/tiny:F16", ["t-F16-00001-of-00002.gguf", "t-F16-00002-of-00002.gguf"]),
    ],
)
async def test_a_name_picks_its_files(store, hub, name, expected):
    names = ["mmproj-F16", "t-Q8_0", "t-Q4_K_M", "big/t-F16-00002-of-00002", "big/t-F16-00001-of-00002"]
    hub.files = {f"{each}.gguf": b"GGUF" for each in names}
    file = await store.gguf(name)
    assert file.name == expected[0]
    assert sorted(each.name for each in file.parent.iterdir()) == expected


async def test_a_broken_download_goes_on_where_it_stopped(store, hub, caplog):
    caplog.set_level("INFO")
    hub.files, hub.fault = {"tiny.gguf": BIG}, "cut"
    with pytest.raises(ModelError, match="Check the connection"):
        await store.gguf("acme/tiny")
    assert "Downloading tiny (5 MB, once): stopped" in caplog.messages
    hub.fault = None
    assert (await store.gguf("acme/tiny")).read_bytes() == BIG
    assert hub.downloads[1][1] > 0
    assert "huggingface.co" not in caplog.text, "with a mirror set, nothing else is called"


async def test_a_damaged_download_is_never_used(store, hub):
    hub.files, hub.fault = {"tiny.gguf": BIG}, "damage"
    with pytest.raises(ModelError, match="damaged"):
        await store.gguf("acme/tiny")
    assert (await store.gguf("acme/tiny")).read_bytes() == BIG


async def test_a_stalled_download_can_be_cancelled(store, hub):
    hub.files, hub.fault = {"tiny.gguf": BIG}, "stall"
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(store.gguf, "acme/tiny")
        await anyio.to_thread.run_sync(hub.stalled.wait, 60)
        tasks.cancel_scope.cancel()
    assert (await store.gguf("acme/tiny")).read_bytes() == BIG


async def test_a_gated_model_needs_the_token(store, hub, her):
    hub.files, hub.token = {"tiny.gguf": b"GGUF"}, "hf_secret"
    with pytest.raises(ModelError, match="HF_TOKEN"):
        await store.gguf("acme/tiny")
    assert await Store(LocalSettings(hub_url=hub.url, hub_token="hf_secret"), her.host).gguf("acme/tiny")


async def test_another_architecture_is_refused_before_its_weights_come(store, hub, tiny_folder):
    hub.files = {file.name: file.read_bytes().replace(b"llama", b"gemma") for file in tiny_folder.iterdir()}
    with pytest.raises(bea.BeaError, match="gemma"):
        await store.gguf("acme/tiny")
    assert not [name for name, _ in hub.downloads if name.endswith(".safetensors")]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("acme/tony", "Check the name"),
        ("acme/tiny:Q2_K", "It has tiny.gguf"),
        ("models/gone.gguf", "There is no model at"),
        ("tiny", "owner/model"),
    ],
)
async def test_a_wrong_name_is_explained(store, hub, name, message):
    hub.files = {"tiny.gguf": b"GGUF"}
    with pytest.raises(bea.BeaError, match=message):
        await store.gguf(name)


async def test_paths_are_used_and_left_as_they_are(store, tiny_folder, tiny_gguf, tmp_path):
    assert await store.gguf(str(tiny_gguf)) == tiny_gguf.resolve()
    folder = shutil.copytree(tiny_folder, tmp_path / "my model")
    before = sorted(folder.iterdir())
    assert (await store.gguf(str(folder))).read_bytes() == tiny_gguf.read_bytes()
    assert sorted(folder.iterdir()) == before


@pytest.mark.parametrize(("ready_build", "fetched"), [("acme/tiny", "t-Q4_K_M.gguf"), ("acme/refused", "model.gguf")])
async def test_a_ready_build_is_preferred_where_the_hub_serves_it(
    store, hub, tiny_folder, ready_build, fetched, monkeypatch
):
    name = "acme/original" if ready_build == "acme/tiny" else "acme/tiny"
    monkeypatch.setitem(names._READY_BUILDS, name, ready_build)
    weights = {file.name: file.read_bytes() for file in tiny_folder.iterdir()}
    hub.files = {fetched: BIG} if ready_build == "acme/tiny" else weights
    assert (await store.gguf(name)).name == fetched
