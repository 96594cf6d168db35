"""Makes `bea` require its built-in packages, and gives it one extra for each other workspace member, and `all`.

An install from source must never ask an index for one of our names, so the requirements point at the folders
beside this file. Release wheels must not carry build paths, so with BEA_RELEASE=1 they are plain pins.
"""

import os
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class WorkspaceRequirements(MetadataHookInterface):
    """Fills in the dependencies and the extras."""

    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root)
        project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
        dependencies = list(self.config["dependencies"])
        extras: dict[str, list[str]] = {"all": []}
        for member in project["tool"]["uv"]["workspace"]["members"]:
            folder = root / member
            source = f"=={metadata['version']}" if os.environ.get("BEA_RELEASE") else f" @ {folder.as_uri()}"
            requirement = folder.name + source
            if folder.name in self.config["built-in"]:
                dependencies.append(requirement)
            else:
                extras[folder.name.removeprefix("bea-")] = [requirement]
                extras["all"].append(requirement)
        metadata["dependencies"] = dependencies
        metadata["optional-dependencies"] = extras
