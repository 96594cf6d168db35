"""Push-to-talk: a key that is heard in whichever program has the focus."""

import os
import sys
from collections.abc import Callable
from contextlib import closing
from typing import Any

import anyio

import bea
from bea_voice.loading import in_thread
from bea_voice.settings import TALK_KEYS

_LOOK_SECONDS = 0.02
_RETRY_SECONDS = 10.0
_OTHER_WAYS = "Hold the button on the dashboard's page Chat, or bind a key to POST /voice/press and /voice/release."


class _X11Key:
    """pynput would need a C compiler to install on Linux."""

    def __init__(self, name: str) -> None:
        from Xlib import XK, display

        if os.environ.get("XDG_SESSION_TYPE") == "wayland":
            raise bea.BeaError("Wayland shows keys only to the program that has the focus.")
        self._display = display.Display()
        self._code = self._display.keysym_to_keycode(XK.string_to_keysym(TALK_KEYS[name]))
        if not self._code:
            self.close()
            raise bea.BeaError("This keyboard does not have it.")

    def is_down(self) -> bool:
        return bool(self._display.query_keymap()[self._code // 8] & (1 << self._code % 8))

    def close(self) -> None:
        self._display.close()


class _DesktopKey:
    """On Windows and macOS."""

    def __init__(self, name: str) -> None:
        from pynput import keyboard

        self._key = keyboard.Key[name]
        self._is_down = False
        self._listener = keyboard.Listener(lambda key: self._note(key, True), lambda key: self._note(key, False))
        self._listener.start()
        self._listener.wait()
        if not getattr(self._listener, "IS_TRUSTED", True):
            self.close()
            raise bea.BeaError("Allow your terminal under System Settings > Privacy & Security > Accessibility.")

    def _note(self, key: Any, is_down: bool) -> None:
        if key == self._key:
            self._is_down = is_down

    def is_down(self) -> bool:
        return self._is_down

    def close(self) -> None:
        self._listener.stop()


async def follow_key(name: str, hold: Callable[[bool], None], host: bea.Host) -> None:
    """Call `hold` whenever the key goes down or up, for ever."""
    kind: Callable[[str], _X11Key | _DesktopKey] = _X11Key if sys.platform == "linux" else _DesktopKey
    while True:
        was_down = False
        try:
            with closing(await in_thread(kind, name)) as key:
                while True:
                    is_down = await in_thread(key.is_down)
                    if is_down != was_down:
                        hold(is_down)
                    was_down = is_down
                    await anyio.sleep(_LOOK_SECONDS)
        except Exception as error:  # each system has its own
            if was_down:
                hold(False)
            cause = str(error) if isinstance(error, bea.BeaError) else "There is no desktop, or it lacks that key."
            host.notify(f"The talk key {name} cannot be read. {cause} {_OTHER_WAYS}", key="talk key")
        await host.clock.poll(_RETRY_SECONDS)
