"""The default Bea. bea.svg holds all her parts, and each says for which moods and poses it is."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import bea

_SOURCE = Path(__file__).with_name("bea.svg")
_PIXELS = 768


def drawn(cache: Path, poses: Sequence[str]) -> dict[tuple[str, str], Path]:
    """As PNG files, because OBS reads no SVG. Each is drawn once. It blocks."""
    source = _SOURCE.read_bytes()
    folder = cache / hashlib.sha256(source).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    files: dict[tuple[str, str], Path] = {(m, pose): folder / f"{m}_{pose}.png" for m in bea.MOODS for pose in poses}
    for (mood, pose), path in files.items():
        if not path.exists():
            with bea.writing_whole(path) as draft:  # another Bea may be drawing too
                draft.write_bytes(_draw(source, mood, pose))
                draft.chmod(0o644)  # OBS may run as another user
    return files


def _draw(source: bytes, mood: str, pose: str) -> bytes:
    import resvg_py

    root = ElementTree.fromstring(source)
    for part in root.iter():
        if mood not in part.get("data-moods", mood).split() or pose not in part.get("data-poses", pose).split():
            part.set("display", "none")
    svg = ElementTree.tostring(root, encoding="unicode")
    return bytes(resvg_py.svg_to_bytes(svg, width=_PIXELS, skip_system_fonts=True))
