"""Where Bea was installed from. No index is ever asked for her packages: the name `bea` there is another project's."""

import json
import tomllib
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from attrs import frozen

from bea._contract.errors import BeaError


@frozen
class Origin:
    """A git URL, a folder of sources, or a folder of wheels."""

    place: str
    editable: bool = False

    @classmethod
    def of_this_bea(cls) -> "Origin":
        from urllib.request import url2pathname  # slow to import

        record = json.loads(metadata.distribution("bea").read_text("direct_url.json") or "{}")
        url = record.get("url", "")
        if vcs := record.get("vcs_info"):
            revision = vcs.get("requested_revision")
            return cls(f"{vcs['vcs']}+{url}" + f"@{revision}" * bool(revision))
        if not url.startswith("file:"):
            raise BeaError("Where Bea came from is not recorded. Name it with --from: a git+ URL, or a folder.")
        path = Path(url2pathname(urlsplit(url).path))
        return cls(
            str(path.parent if path.suffix == ".whl" else path), record.get("dir_info", {}).get("editable", False)
        )

    @property
    def folder(self) -> Path | None:
        return None if self.place.startswith("git+") else Path(self.place).expanduser().absolute()

    def requirements(self, extras: Iterable[str]) -> list[str]:
        """An installer's arguments for the core and those extras."""
        extras = sorted(extras)
        listed = f"[{','.join(extras)}]" if extras else ""
        extras.append("providers")
        if (folder := self.folder) is None:
            return [f"bea{listed} @ {self.place}"]
        if not (folder / "pyproject.toml").is_file():
            return [str(_newest_wheel(folder, name)) for name in ("bea", *(f"bea-{extra}" for extra in extras))]
        project = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))
        members = project["tool"]["uv"]["workspace"]["members"]
        folders = [folder, *(folder / each for each in members if Path(each).name.removeprefix("bea-") in extras)]
        return [word for each in folders for word in [*["--editable"] * self.editable, str(each)]]


def extras() -> set[str]:
    return set(metadata.metadata("bea").get_all("Provides-Extra") or ()) - {"all"}


def installed_extras() -> set[str]:
    return extras() & {
        each.name.removeprefix("bea-") for each in metadata.distributions() if each.name.startswith("bea-")
    }


def _newest_wheel(folder: Path, name: str) -> Path:
    def version(wheel: Path) -> list[int]:
        return [int(part) for part in wheel.name.split("-")[1].split(".") if part.isdecimal()]

    if wheels := list(folder.glob(f"{name.replace('-', '_')}-*.whl")):
        return max(wheels, key=version)
    raise BeaError(f"{folder} has no wheel of {name}, and no sources. Name another place with --from.")
