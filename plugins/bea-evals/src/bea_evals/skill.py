"""The `evals` skill. Its commands work while it is off; the dashboard's buttons need it on."""

from typing import TYPE_CHECKING

import bea
from bea_evals.command import evaluate
from bea_evals.replay.command import replay
from bea_evals.replay.kept_files import forget

if TYPE_CHECKING:
    from bea_web import Route


class Evals:
    """Tries a model or a soul on scenarios (`bea eval`), or on her past turns (`bea replay`)."""

    starts_on = True
    commands = (evaluate, replay)
    forget = staticmethod(forget)

    def __init__(self, host: bea.Host) -> None:
        self._host = host

    @bea.hookimpl(optionalhook=True)
    def web_routes(self) -> list["Route"]:
        from bea_evals.replay.web import routes

        return routes(self._host)
