"""A damaged home is noticed, and a restore neither makes things worse nor lifts a limit."""

import os
import sqlite3
import zipfile
from contextlib import closing

import pytest

import bea
from bea._core.config.home import Home
from bea._core.config.store import ConfigStore
from bea._core.upkeep import integrity
from bea._core.upkeep.backups import BadBackupError, back_up_daily, newest_first
from bea._core.upkeep.forget_list import read_requests
from bea._core.upkeep.restoring import restore_backup
from bea.testing import MovableClock, harness, run_bea

DAY, PAGE = 86400, 4096


@pytest.fixture
async def home(tmp_path):
    """With a past, and a backup of it."""
    async with harness(home=tmp_path) as her:
        old = [bea.Perception(f"bees {number} " * 100, "test:lobby", imported=True) for number in range(200)]
        await her.host.perceive(*old)
        await her.hear("hello")
        await her.host.owner.backup(tmp_path / "backups" / "good.zip")
    return tmp_path


def zero_pages(path):
    """Among old lines, which no start reads."""
    first = path.read_bytes().index(b"bees 50 ") // PAGE
    with path.open("r+b") as file:
        file.seek(first * PAGE)
        file.write(bytes(8 * PAGE))


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed": zero_pages,
}


async def start(home):
    async with harness(home=home):
        pass


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("how", DAMAGE)
async def test_she_stops_before_writing_and_offers_the_newest_good_backup(home, monkeypatch, how, large):
    if large:
        monkeypatch.setattr(integrity, "_SMALL_BYTES", 0)
    (home / "backups" / "newer.zip").write_text("cut short")
    DAMAGE[how](home / "bea.db")
    before = (home / "bea.db").read_bytes()
    with pytest.raises(bea.StorageError, match=r"damaged.*bea restore.*good\.zip"):
        await start(home)
    assert (home / "bea.db").read_bytes() == before


async def test_a_missing_database_is_a_loss_only_beside_backups(home):
    (home / "bea.db").unlink()
    with pytest.raises(bea.StorageError, match="missing"):
        await start(home)
    (home / "backups").rename(home / "elsewhere")
    await start(home)
    (home / "bea.db").write_bytes(b"")
    with pytest.raises(bea.StorageError, match="no good backup"):
        await start(home)


async def test_a_large_home_starts_unchecked_and_silent_damage_then_stops_her(home, monkeypatch):
    monkeypatch.setattr(integrity, "_SMALL_BYTES", 0)
    status = (home / "bea.db").stat()
    zero_pages(home / "bea.db")
    os.utime(home / "bea.db", ns=(status.st_atime_ns, status.st_mtime_ns))
    started = []

    async def run():
        async with harness(home=home, config={"upkeep.backups_kept": 0}) as her:
            started.append(True)
            await her.advance(200)

    for _ in range(2):
        with pytest.raises(bea.StorageError, match=r"good\.zip"):
            await run()
    assert started == [True]


async def test_doctor_names_the_damage_and_restore_passes_over_a_bad_backup(home):
    (home / "bea.db").write_bytes(b"")
    (home / "backups" / "newer.zip").write_text("cut short")
    examined = run_bea(home, "doctor")
    assert (examined.returncode, "good.zip" in examined.stderr) == (1, True)
    restored = run_bea(home, "restore")
    assert (restored.returncode, "newer.zip is damaged" in restored.stderr) == (0, True)
    assert "hello" in run_bea(home, "log").stdout


async def test_no_good_daily_backup_gives_way_to_a_damaged_one(home):
    (home / "config.json").write_text('{"upkeep": {"backups_kept": 2}}')
    config = ConfigStore(Home(home), [], environment={})
    for day in (1, 2):
        back_up_daily(config, day * DAY)
    os.truncate(home / "backups" / "daily-1970-01-03.zip", 1000)
    back_up_daily(config, 3 * DAY)
    (home / "bea.db").write_bytes(b"")
    with pytest.raises(bea.StorageError, match="damaged"):
        back_up_daily(config, 4 * DAY)
    assert sorted(path.stem for path in home.glob("backups/daily-*")) == ["daily-1970-01-02", "daily-1970-01-04"]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("bea.db", b""),
        ("bea.db", "DROP TABLE spend"),
        ("bea.db", "UPDATE migrations SET version = 99"),
        ("bea.db", "UPDATE events SET data = '{'"),
        ("config.json", b"{broken"),
        ("config.json", b'{"privacy": "sometimes"}'),
        ("prompts/soul.md", b"\xff\xfe\xff"),
    ],
)
async def test_a_backup_that_she_could_not_start_from_is_refused(home, name, change):
    with zipfile.ZipFile(home / "backups" / "good.zip") as good, zipfile.ZipFile(home / "bad.zip", "w") as bad:
        good.extractall(home / "parts")
        if isinstance(change, bytes):
            (home / "parts" / name).write_bytes(change)
        else:
            with closing(sqlite3.connect(home / "parts" / name)) as db:
                db.executescript(change)
        for member in good.namelist():
            bad.write(home / "parts" / member, member)
    before = [(home / each).read_bytes() for each in ("bea.db", "config.json")]
    with pytest.raises(BadBackupError, match=r"bad\.zip"):
        restore_backup(Home(home), [], home / "bad.zip", 0)
    assert [(home / each).read_bytes() for each in ("bea.db", "config.json")] == before


@pytest.mark.parametrize("readable", [True, False])
async def test_a_restore_keeps_the_spend_mutes_and_pause_as_they_are_now(tmp_path, readable):
    clock = MovableClock()
    async with harness(home=tmp_path, clock=clock) as her:
        await her.hear("one")
        await her.host.owner.mute("test:pardoned")
        backup = await her.host.owner.backup()
        await her.hear("two")
        await her.host.owner.mute("test:pardoned", 0)
        await her.host.owner.mute("test:troll")
        await her.host.owner.pause()
        await her.advance(6)
        spend, copy = await her.host.owner.spend(), (tmp_path / ".limits.json").read_bytes()
    (tmp_path / ".limits.json").write_bytes(b"" if readable else copy)  # the copy as a crash would have left it
    if not readable:
        (tmp_path / "bea.db").write_bytes(b"")
    restore_backup(Home(tmp_path), [], backup, clock.now())
    async with harness(home=tmp_path, clock=clock) as her:
        status = await her.host.owner.status()
        assert (status.state, status.muted, await her.host.owner.spend()) == ("paused", ("test:troll",), spend)
        assert [line.text for line in await her.journal("perception")] == ["one"]


async def test_a_backup_never_takes_the_place_of_another_kind_of_file(home):
    done = run_bea(home, "backup", home / "bea.db")
    assert (done.returncode, "is no backup" in done.stderr) == (1, True)
    assert "hello" in run_bea(home, "log").stdout


@pytest.fixture
async def copied_backups(tmp_path):
    """A new home with copies of two backups, the older one copied last. Zelda was forgotten between them."""
    new_home = Home(tmp_path / "new")
    async with harness(home=tmp_path / "old") as her:
        await her.hear("bea, I keep axolotls", "zelda")
        older = await her.host.owner.backup(new_home.backups / "older.zip")
        await her.host.owner.forget("test:zelda")
        newer = await her.host.owner.backup(new_home.backups / "newer.zip")
    os.utime(older, (0, newer.stat().st_mtime + DAY))
    return new_home


async def test_copying_backups_does_not_change_which_is_the_newest(copied_backups):
    assert [path.stem for path in newest_first(copied_backups)] == ["newer", "older"]


async def test_on_a_new_machine_an_older_backup_brings_back_nobody_who_was_forgotten(copied_backups):
    restored = restore_backup(copied_backups, [], copied_backups.backups / "older.zip", 0)
    assert restored.aside is None
    assert b"axolotl" not in copied_backups.database.read_bytes()


async def test_a_list_of_the_forgotten_that_was_saved_without_a_last_newline_can_be_added_to(home):
    (home / "forgotten.jsonl").write_text('\ufeff{"id": "1", "authors": ["test:ana"]}', encoding="utf-8")
    async with harness(home=home) as her:
        await her.host.owner.forget("test:ben")
    assert [request.authors for request in read_requests(Home(home))] == [["test:ana"], ["test:ben"]]


@pytest.mark.parametrize("line", [b'{"id": "1", "auth', b'{"id": "1", "authors": "test:ana"}', b"\xff\xfe{\0"])
async def test_a_damaged_list_of_the_forgotten_stops_a_restore_and_names_the_line(home, line):
    (home / "forgotten.jsonl").write_bytes(line)
    with pytest.raises(bea.BeaError, match=r"forgotten\.jsonl, line 1"):
        restore_backup(Home(home), [], home / "backups" / "good.zip", 0)


async def test_a_restore_names_the_settings_that_it_turns_back(home):
    async with harness(home=home) as her:
        await her.configure({"budget.daily_usd": 1, "guard.blocked_terms": ["kiwi"]})
    assert "check them: budget.daily_usd, guard.blocked_terms." in run_bea(home, "restore").stderr
