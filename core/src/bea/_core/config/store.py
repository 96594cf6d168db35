"""The live config: loaded, watched for changes, and saved with its secrets left out."""

import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import anyio
import attrs
import dotenv

from bea._contract.clock import Clock
from bea._contract.errors import BeaError, ConfigError
from bea._contract.settings import MASK, Setting
from bea._contract.storable import whole_characters
from bea._core.config.blocks import take_secrets
from bea._core.config.core import CoreSettings
from bea._core.config.discovery import Skill
from bea._core.config.document import MISSING, Document, assign, lookup, read_document
from bea._core.config.home import Home, write_atomically
from bea._core.config.inherited import inherited
from bea._core.config.load import Config, Sources, all_settings, nearest
from bea._core.config.prompts import MAX_PROMPT_BYTES, packaged, read_prompt, write_default

log = logging.getLogger("bea")
PromptName = Literal["soul", "operating"]
_WATCH_SECONDS = 0.5


@attrs.frozen
class Prompts:
    soul: str
    manual: str
    short_manual: str
    """For a model with a small context."""
    chat_manual: str
    """For a model that takes its turns as plain chat."""


class ConfigStore:
    """Its plain methods touch the disk, so once the loop runs they are called in a thread."""

    def __init__(
        self,
        home: Home,
        skills: Sequence[Skill],
        flags: Mapping[str, Any] | None = None,
        environment: Mapping[str, str] = os.environ,
    ) -> None:
        self.home = home
        self.skills = skills
        self.settings = {setting.path: setting for setting in all_settings(skills)}
        self._flags = flags or {}
        self._environment = environment
        self._listeners: list[Callable[[], None]] = []
        home.create()
        self.current, self.prompts, self._stamp = self._read()

    @property
    def core(self) -> CoreSettings:
        return self.current.core

    def listen(self, listener: Callable[[], None]) -> None:
        """Call it now and after every change."""
        self._listeners.append(listener)
        listener()

    async def reload(self) -> None:
        old = self.current
        self.current, self.prompts, self._stamp = await anyio.to_thread.run_sync(self._read)
        for warning in self.current.warnings:
            if warning not in old.warnings:
                log.warning(warning)
        for listener in self._listeners:
            listener()

    async def watch(self, clock: Clock, complain: Callable[[str], None]) -> None:
        while True:
            await clock.poll(_WATCH_SECONDS)
            stamp = await anyio.to_thread.run_sync(self._stamp_of, self.core)
            if stamp != self._stamp:
                try:
                    await self.reload()
                except BeaError as error:
                    self._stamp = stamp
                    complain(f"{error} She keeps her last good settings meanwhile.")

    def setting(self, key: str) -> Setting:
        """By its path or an older key."""
        by_key = {key: setting for setting in self.settings.values() for key in setting.keys} | self.settings
        if (setting := by_key.get(key) or by_key.get(key.casefold())) is None:
            raise ConfigError(f"{key} is not a setting. Did you mean {nearest(key, list(by_key), 0)}?")
        return setting

    def save(self, changes: Mapping[str, Any]) -> None:
        """Change settings by path: all of them, or none if the result would not load. None resets one."""
        with self.home.lock("config").acquire(timeout=10):
            document, saved = read_document(self.home.config), self._dotenv()
            secrets = {name: value for name, value in self._take_secrets(document).items() if not saved.get(name)}
            secrets |= self._take_secrets_within(document)  # a form sends back references to these
            for key, value in changes.items():
                setting = self.setting(key)
                written = json.dumps(value, ensure_ascii=False, default=str)
                if written != whole_characters(written):
                    raise ConfigError(f"{setting.path} has a broken character in it. Type it again.")
                if not setting.declared.secret:
                    place = next((k for k in setting.keys if lookup(document, k) is not MISSING), setting.path)
                    assign(document, place, MISSING if value is None else value)
                elif value != MASK:
                    secrets[setting.variables[0]] = str(value or "")
            secrets |= self._take_secrets_within(document)
            sources = Sources(self.home, document, {**saved, **secrets}, {})
            sources.load(self.skills)
            self._sources(document, sources.variables).load(self.skills)  # a flag may have switched a skill on
            for key in changes:  # loading passes over the faults of a skill that is off
                sources.value(self.setting(key))
            try:
                for name, secret in secrets.items():  # first, so that a crash in between loses no key
                    self.home.dotenv.touch(mode=0o600)
                    dotenv.set_key(self.home.dotenv, name, secret)
                write_atomically(self.home.config, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
            except OSError as error:
                raise BeaError(f"Cannot save in {self.home.path}: {error.strerror}.") from None

    def trial(self, changes: Mapping[str, Any]) -> "ConfigStore":
        """As it would be with those changes, which are saved nowhere."""
        flags = {**self._flags, **{self.setting(key).path: value for key, value in changes.items()}}
        return ConfigStore(self.home, self.skills, flags, self._environment)

    def save_prompt(self, name: PromptName, text: str) -> None:
        path = self.prompt_path(name, self.core)
        if len(text.encode()) >= MAX_PROMPT_BYTES:
            raise ConfigError(f"A prompt may have {MAX_PROMPT_BYTES:,} bytes. Shorten it.")
        try:
            write_atomically(path, text.strip() + "\n")
        except OSError as error:
            raise BeaError(f"Cannot save {path}: {error.strerror}.") from None

    def without_secrets(self) -> Document:
        document = read_document(self.home.config)
        self._take_secrets(document)
        self._take_secrets_within(document)
        return document

    def prompt_path(self, name: str, core: CoreSettings) -> Path:
        """The owner's file. A ProjectBEA config names files that are not here; then it is the one in prompts/."""
        named = [core.soul_path] if name == "soul" else [core.operating_prompt_path, core.system_prompt_path]
        usable = [path for path in named if path and path.is_file() and not self._is_projectbeas_manual(name, path)]
        return usable[0] if usable else self.home.prompts / f"{name}.md"

    def _is_projectbeas_manual(self, name: str, path: Path) -> bool:
        """BEA_HOME may be a ProjectBEA folder. Its manual names tools that she does not have."""
        return name == "operating" and path.parent == self.home.path / "data" / "prompts" and path.is_file()

    def _projectbea_warnings(self, core: CoreSettings) -> tuple[str, ...]:
        for path in (core.operating_prompt_path, core.system_prompt_path):
            if path and self._is_projectbeas_manual("operating", path):
                instead = f"so she uses the one in {self.home.prompts}. `bea import projectbea` brings over its memory."
                return (f"{path} is ProjectBEA's manual, for other tools, {instead}",)
        return ()

    def _take_secrets(self, document: Document) -> dict[str, str]:
        places = {row.name: row.secret_variable for row in inherited() if row.secret_variable}
        for setting in self.settings.values():
            if setting.declared.secret:
                places |= dict.fromkeys(setting.keys, setting.variables[0])
        taken = {}
        for key, variable in places.items():
            if (value := lookup(document, key)) is not MISSING:
                assign(document, key, MISSING)
                if value and value != MASK:
                    taken[variable] = str(value)
        return taken

    def _take_secrets_within(self, document: Document) -> dict[str, str]:
        taken: dict[str, str] = {}
        for setting in self.settings.values():
            for key in reversed(setting.keys) if setting.declared.holds_secrets else ():
                if (block := lookup(document, key)) is not MISSING:
                    assign(document, key, take_secrets(block, setting.own_variable, taken))
        return taken

    def _dotenv(self) -> dict[str, str | None]:
        """Kept out of os.environ, so that no child process inherits her keys."""
        try:
            saved = dotenv.dotenv_values(self.home.dotenv, encoding="utf-8-sig", interpolate=False)
        except UnicodeDecodeError:
            raise ConfigError(f"{self.home.dotenv} is not UTF-8. Save it again with the encoding UTF-8.") from None
        return {name.upper(): value for name, value in saved.items()}

    def _sources(self, document: Document, saved: Mapping[str, str | None]) -> Sources:
        """With the flags and variables of this launch."""
        given = {name: value for name, value in self._environment.items() if value}
        return Sources(self.home, document, {**saved, **given}, self._flags)

    def _read(self) -> tuple[Config, Prompts, object]:
        files = _modified(self.home.config, self.home.dotenv)  # before reading, so no change slips between
        config = self._sources(read_document(self.home.config), self._dotenv()).load(self.skills)
        core = config.core
        missing = [path for path in (core.soul_path, core.operating_prompt_path) if path and not path.is_file()]
        notes = tuple(f"{path} does not exist, so she uses the file in {self.home.prompts}." for path in missing)
        notes += self._projectbea_warnings(core)
        soul, manual = self._prompt("soul", core), self._prompt("operating", core)
        prompts = Prompts(soul, manual, packaged("operating-short"), packaged("operating-chat"))
        return (attrs.evolve(config, warnings=config.warnings + notes), prompts, (files, self._stamp_of(core)[1]))

    def _prompt(self, name: str, core: CoreSettings) -> str:
        path = self.prompt_path(name, core)
        try:
            if not path.exists():
                write_default(path)
        except OSError as error:
            raise BeaError(f"Cannot use {path}: {error.strerror}.") from None
        return read_prompt(path)

    def _stamp_of(self, core: CoreSettings) -> tuple[object, object]:
        prompts = (self.prompt_path(name, core) for name in ("soul", "operating"))
        return _modified(self.home.config, self.home.dotenv), _modified(*prompts)


def _modified(*paths: Path) -> list[tuple[int, int] | None]:
    stamps: list[tuple[int, int] | None] = []
    for path in paths:
        try:
            status = path.stat()
            stamps.append((status.st_mtime_ns, status.st_size))
        except OSError:  # an editor may be replacing it right now
            stamps.append(None)
    return stamps
