"""Keeping the Live2D model like the scene."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio

import bea
from bea_obs.settings import Settings
from bea_obs.show.idle_motion import posture
from bea_obs.show.scene import Frame, Scene
from bea_obs.vtube.client import DENIED, NEEDS_AUTHENTICATION, RefusedError, Studio, connect
from bea_obs.vtube.rig import Rig

_READ_SECONDS = 5.0
_HOLD_SECONDS = 0.5  # a parameter that is not sent for a second goes back to face tracking
_HEAD_EASES_SECONDS = 0.15
_TAKEN_BY_ANOTHER_PLUGIN = 454
_SMILES = {"happy": 1.0, "love": 0.9, "bored": 0.35, "sad": 0.1, "angry": 0.1, "disgusted": 0.0}
_WAS_DENIED = "Bea was denied in VTube Studio. To be asked again, switch the stage off and on."


class VtubeUpdater:
    """This moves the model. Each frame follows from the clock, so the mouth never falls behind in a long line."""

    def __init__(self, settings: Settings, host: bea.Host, scene: Scene) -> None:
        self._settings = settings
        self._host = host
        self._scene = scene
        self._denied = False
        self._her_expressions: set[str] = set()
        """The expressions that she has put on."""
        self._owners_expressions: frozenset[str] = frozenset()
        """Those that the owner has, which stay."""
        self._take = 0
        self._eased: dict[str, float] = {}
        self._eased_at = 0.0

    async def run(self) -> None:
        await self._host.stay_connected("VTube Studio", self._session)

    async def _session(self, connected: Callable[[], None]) -> None:
        if self._denied:
            raise bea.BeaError(_WAS_DENIED)
        clock = self._host.clock
        pause = 1 / self._settings.lipsync_fps if self._settings.vts_life else _HOLD_SECONDS
        async with connect(self._settings, self._host) as studio:
            await self._sign_in(studio)
            rig = await self._read_rig(studio)
            last_read = clock.now()
            self._her_expressions |= rig.active & set(rig.faces.values())  # left on when she last lost touch
            connected()
            try:
                while True:
                    frame = self._scene.frame()
                    await self._move(studio, rig, frame)
                    await self._show_expression(studio, rig, frame.expression or rig.faces.get(frame.mood, ""))
                    await self._gesture(studio, rig, frame)
                    if frame.state != "talking" and abs(clock.now() - last_read) >= _READ_SECONDS:  # for a new model
                        rig = await self._read_rig(studio)
                        last_read = clock.now()
                    await self._scene.after(frame, within=pause)
            except anyio.get_cancelled_exc_class():
                with anyio.move_on_after(1, shield=True), suppress(Exception):
                    await self._show_expression(studio, rig, "")
                raise

    async def _sign_in(self, studio: Studio) -> None:
        if await studio.sign_in():
            return
        self._host.notify("VTube Studio is asking whether Bea may move the model. Click Allow there.")
        try:
            await studio.ask_for_token()
        except RefusedError as error:
            if error.code != DENIED:
                raise
        self._denied = not await studio.sign_in()
        if self._denied:
            self._host.notify(_WAS_DENIED)
            raise bea.BeaError(_WAS_DENIED)

    async def _read_rig(self, studio: Studio) -> Rig:
        rig = await Rig.read(studio, self._settings)
        self._scene.gestures = rig.gestures
        self._her_expressions &= rig.active
        self._owners_expressions = rig.active - self._her_expressions - set(rig.faces.values())
        for problem in rig.problems:
            self._host.notify(problem)
        return rig

    async def _move(self, studio: Studio, rig: Rig, frame: Frame) -> None:
        aims = {**posture(frame), "smile": _SMILES.get(frame.mood, 0.5), "mouth": frame.mouth}
        share = 1 - math.exp(-abs(frame.at - self._eased_at) / _HEAD_EASES_SECONDS)
        for role, aim in aims.items():
            was = aim if role == "mouth" or role.startswith("eye") else self._eased.get(role, aim)
            self._eased[role] = was + (aim - was) * share
        self._eased_at = frame.at
        values = [
            {"id": id, "value": round(self._eased[role], 3)} for role, ids in rig.parameters.items() for id in ids
        ]
        if values:
            life = self._settings.vts_life
            await self._try(studio, "InjectParameterData", faceFound=life, mode="set", parameterValues=values)

    async def _show_expression(self, studio: Studio, rig: Rig, expression: str) -> None:
        """Take off the other expressions that she has put on, and put on this one."""
        wanted = ({expression} & rig.files.keys()) - self._owners_expressions
        for name in self._her_expressions - wanted:
            await self._try(studio, "ExpressionActivation", expressionFile=rig.files[name], active=False)
            self._her_expressions.remove(name)
        for name in wanted - self._her_expressions:
            await self._try(studio, "ExpressionActivation", expressionFile=rig.files[name], active=True)
            self._her_expressions.add(name)

    async def _gesture(self, studio: Studio, rig: Rig, frame: Frame) -> None:
        if frame.take != self._take and frame.motion in rig.hotkeys:
            self._take = frame.take
            await self._try(studio, "HotkeyTrigger", hotkeyID=rig.hotkeys[frame.motion])

    async def _try(self, studio: Studio, request: str, **data: Any) -> None:
        """A cooldown, or a model that has just been swapped, is no reason to hang up."""
        try:
            await studio.ask(request, **data)
        except RefusedError as error:
            if error.code in (NEEDS_AUTHENTICATION, DENIED):
                raise
            if error.code == _TAKEN_BY_ANOTHER_PLUGIN:
                self._host.notify("Another plugin in VTube Studio holds the mouth or head. Switch that plugin off.")
            self._host.log.debug("%s", error)
