"""Makes one extra per workspace member, and `all`.

An install from source must never ask an index for one of our names, so the extras point at the folders
beside this file. Release wheels must not carry build paths, so with BEA_RELEASE=1 they are plain pins.
"""

import os
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class WorkspaceExtras(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root)
        project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
        extras = {}
        for member in project["tool"]["uv"]["workspace"]["members"]:
            folder = root / member
            source = f"=={metadata['version']}" if os.environ.get("BEA_RELEASE") else f" @ {folder.as_uri()}"
            extras[folder.name.removeprefix("bea-")] = [folder.name + source]
        metadata["optional-dependencies"] = {**extras, "all": [need for (need,) in extras.values()]}
