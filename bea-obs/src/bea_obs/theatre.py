"""The running stage: one scene, its director, and whoever draws it."""

from typing import TYPE_CHECKING

import anyio

import bea
from bea_obs.obs.painter import Painter
from bea_obs.settings import Settings
from bea_obs.show.director import Director
from bea_obs.show.scene import Scene
from bea_obs.vtube.puppeteer import Puppeteer
from bea_obs.wardrobe import Wardrobe

if TYPE_CHECKING:
    from bea_obs.web.live import Live
    from bea_web import Route


class Theatre:
    _wardrobe: Wardrobe

    def __init__(self, settings: Settings, host: bea.Host) -> None:
        self.scene = Scene(settings, host.clock)
        self.director = Director(settings, host, self.scene)
        self._settings = settings
        self._host = host
        self._live: Live | None = None

    async def dress(self) -> None:
        """Read her pictures, model and clips."""
        self._wardrobe = await anyio.to_thread.run_sync(Wardrobe.open, self._settings, self._host)
        if self._settings.avatar_backend != "vtube_studio":
            self.scene.repertoire = self._wardrobe.repertoire
        if self._live:
            self._live.close()
            self._live = None

    async def run(self) -> None:
        settings, host = self._settings, self._host
        for problem in self._wardrobe.problems:
            host.notify(problem)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self.director.run)
            if settings.uses_obs:
                tasks.start_soon(Painter(settings, host, self.scene, self._wardrobe.album).run)
            if settings.avatar_backend == "vtube_studio":
                tasks.start_soon(Puppeteer(settings, host, self.scene).run)

    def routes(self) -> list["Route"]:
        """Only the dashboard asks, so bea-web is there."""
        from bea_obs.web.backstage import Backstage
        from bea_obs.web.live import Live

        self._live = self._live or Live(self._settings, self.scene, self._wardrobe)
        return [*self._live.routes(), *Backstage(self._settings, self._host, self._wardrobe, self.dress).routes()]
