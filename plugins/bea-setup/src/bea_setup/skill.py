"""What the package adds to `bea`."""

from typing import ClassVar

import bea
from bea_setup.commands import plugins, setup, update
from bea_setup.inherited import inherited_settings


class SetupCommands:
    """The commands that set her up, update her and install skills."""

    commands = (setup, update, plugins)
    command_flags: ClassVar = {"--setup": setup, "--update": update}
    inherited_settings = staticmethod(inherited_settings)

    @staticmethod
    async def first_run(host: bea.Host) -> None:
        from bea_setup.first_run import offer_running_model

        await offer_running_model(host)
