import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

import bea
from bea.testing import MovableClock, ScriptedModel, harness, run_bea, send, speak, text_of

DAY = 86400


class Copycat:
    migrations = ("CREATE TABLE copies (seq INTEGER, text TEXT)",)

    def __init__(self, host):
        self.host = host

    @bea.hookimpl
    async def observe(self, event):
        if event.type == "perception":
            await self.host.storage.write(lambda db: db["copies"].insert({"seq": event.seq, "text": event.text}))

    @staticmethod
    def forget(db, forgetting):
        db.conn.executemany("DELETE FROM copies WHERE seq = ?", [(seq,) for seq in forgetting.seqs])


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.glob("bea.db*")).lower()


async def test_forgetting_clears_the_journal_window_recap_file_and_a_skill_that_is_off():
    def notes(request):
        return "Zelda keeps axolotls." if "axolotl" in text_of(request) else "Ben keeps bees."

    config = {"consciousness.context_max_tokens": 12_000}
    async with harness(Copycat, config=config, background=ScriptedModel(otherwise=notes)) as her:
        her.model.will(send("test:lobby", "Axolotls, lovely!"), send("test:zelda", "Your rash will pass."))
        await her.hear("bea, I keep axolotls", "zelda")
        await her.hear("I have a rash", "zelda", private=True)
        for _ in range(30):
            await her.hear("we talked some more about it " * 33)
        her.model.will(speak("Zelda would like that."), send("test:lobby", "Bees are grand."))
        await her.hear("a pond?")
        await her.hear("bea, I keep bees", "ben")
        assert "Zelda keeps axolotls." in her.model.last
        await her.configure({"skills.copycat.enabled": False})
        await her.host.owner.forget("test:zelda")
        await her.settle()
        await her.hear("so?")
        for word in ("zelda", "axolotl", "rash"):
            assert word not in her.model.last.lower()
            assert word.encode() not in on_disk(her.home)
        assert all(kept in her.model.last for kept in ("Ben keeps bees.", "I keep bees", "Bees are grand."))


async def test_a_name_that_is_a_common_word_does_not_wipe_her_past(her):
    her.model.otherwise = speak("I like you.")
    await her.hear("hi")
    await her.hear("bea", bea.Author("test", "1", "you"))
    await her.hear("hi again")
    await her.host.owner.forget("test:1")
    assert len(await her.journal("speech")) == 2


async def test_daily_backups_rotate_and_hold_no_secret(tmp_path):
    async with harness(
        "providers", home=tmp_path, config={"upkeep.backups_kept": 2, "groq_key": "gsk-0123456789"}
    ) as her:
        for _ in range(4):
            await her.advance(DAY)
    backups = sorted((tmp_path / "backups").iterdir())
    assert [path.name for path in backups] == ["daily-2026-03-05.zip", "daily-2026-03-06.zip"]
    with zipfile.ZipFile(backups[0]) as archive:
        assert b"gsk-" not in archive.read("config.json")


async def test_restoring_mends_a_damaged_home_and_forgets_again(tmp_path):
    async with harness(home=tmp_path) as her:
        await her.hear("bea, I keep axolotls", "zelda")
        await her.hear("bea, I keep bees", "ben")
        assert run_bea(tmp_path, "backup").returncode == 0
        await her.host.owner.forget("test:zelda")
        last = await her.hear("after the backup")
        assert "Bea is running" in run_bea(tmp_path, "restore").stderr
    (tmp_path / "bea.db").write_bytes(b"garbage" * 1000)
    refused = run_bea(tmp_path, "--stdio")
    assert (refused.returncode, "bea restore" in refused.stderr, "Traceback" in refused.stderr) == (1, True, False)
    assert (tmp_path / "bea.db").read_bytes() == b"garbage" * 1000
    assert run_bea(tmp_path, "restore").returncode == 0
    assert next(tmp_path.glob("replaced-*/bea.db")).read_bytes() == b"garbage" * 1000
    async with harness(home=tmp_path) as her:
        assert (await her.hear("so?")).seq > last.seq
        assert "bees" in her.model.last
        assert b"axolotl" not in on_disk(tmp_path)


def test_a_file_that_is_no_backup_changes_nothing(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "notes.zip").write_text("not a zip")
    result = run_bea(tmp_path, "restore", tmp_path / "notes.zip")
    assert (result.returncode, "Nothing was changed" in result.stderr) == (1, True)
    assert (tmp_path / "config.json").exists()


async def test_retention_deletes_old_events_but_keeps_mutes_and_spend():
    async with harness(Copycat, config={"upkeep.retention_days": 2}) as her:
        await her.hear("old axolotls")
        await her.host.owner.mute("test:troll")
        await her.advance(1.5 * DAY)
        await her.hear("recent bees")
        await her.advance(DAY)
        await her.hear("so?")
        assert "bees" in her.model.last
        assert "axolotl" not in her.model.last
        assert b"axolotl" not in on_disk(her.home)
        assert len(await her.journal("mute")) == 1
        assert sum(row.calls for row in await her.host.owner.spend(7)) == 3


async def test_a_full_disk_acknowledges_nothing_tells_the_owner_and_passes(her):
    def limit(pages):
        return her.host.storage._exclusive(lambda db: db.execute(f"PRAGMA max_page_count = {pages}").fetchall())

    await her.hear("before")
    await limit(1)
    with pytest.raises(bea.StorageError, match="free some space"):
        await her.hear("x" * 30_000)
    await her.settle()
    assert sum("disk is full" in event.text for event in her.events if event.type == "notice") == 1
    await limit(1_000_000)
    await her.hear("after")
    assert [line.text for line in await her.journal("perception")] == ["before", "after"]


async def test_a_database_from_a_newer_bea_is_left_alone(tmp_path):
    async with harness(home=tmp_path, clock=MovableClock()):
        pass
    with closing(sqlite3.connect(tmp_path / "bea.db")) as db, db:
        db.execute("UPDATE migrations SET version = 99")
    result = run_bea(tmp_path, "log", "--json")
    assert (result.returncode, "newer version" in result.stderr) == (1, True)
    assert json.loads((tmp_path / "config.json").read_text())


def test_restoring_keeps_a_key_that_was_only_in_the_config(tmp_path):
    (tmp_path / "config.json").write_text('{"groq_key": "gsk-0123456789"}')
    assert run_bea(tmp_path, "backup").returncode == 0
    assert run_bea(tmp_path, "restore").returncode == 0
    assert "gsk-0123456789" in (tmp_path / ".env").read_text()
    (tmp_path / "config.json").write_text("{broken")
    assert run_bea(tmp_path, "restore").returncode == 0
