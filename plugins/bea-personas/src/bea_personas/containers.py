"""Getting a character card's JSON, and its pictures, out of a PNG, CHARX or JSON file."""

import base64
import io
import json
import re
import struct
import zipfile
import zlib
from typing import Any

from attrs import frozen

import bea

MAX_FILE_BYTES = 50_000_000
_MAX_CARD_BYTES = 5_000_000
_MAX_PICTURE_BYTES = 10_000_000
_MAX_PICTURES = 40
_PNG = b"\x89PNG\r\n\x1a\n"
_ZIP = b"PK\x03\x04"


@frozen
class Contents:
    """What a card's file holds."""

    card: dict[str, Any]
    pictures: dict[str, bytes]
    """By a file name of our own making, so that no path in the card is ever used."""


def unpack(file: bytes) -> Contents:
    if len(file) > MAX_FILE_BYTES:
        raise bea.BeaError(f"A card's file may have {MAX_FILE_BYTES // 10**6} MB.")
    if file.startswith(_PNG):
        return Contents(_parse(_text_in_png(file)), {"icon-main.png": file})
    if _ZIP not in file:  # a CHARX may follow a JPEG that is its cover
        return Contents(_parse(file), {})
    try:
        with zipfile.ZipFile(io.BytesIO(file)) as archive:
            card = _parse(_member(archive, "card.json", _MAX_CARD_BYTES))
            return Contents(card, _pictures(archive, card))
    except KeyError:
        raise bea.BeaError("That zip has no card.json at its top, so it is no CHARX.") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise bea.BeaError("That CHARX is damaged or encrypted. Download it again.") from None


def _parse(text: bytes) -> dict[str, Any]:
    if len(text) > _MAX_CARD_BYTES:
        raise bea.BeaError(f"A card's text may have {_MAX_CARD_BYTES // 10**6} MB.")
    try:
        card = json.loads(text)
    except json.JSONDecodeError as error:
        raise bea.BeaError(f"The card is not valid JSON: {error.msg}, at line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise bea.BeaError("That is no character card. Give a PNG, a CHARX, or JSON in UTF-8.") from None
    if not isinstance(card, dict):
        raise bea.BeaError("A card's JSON must be one object, in curly braces.")
    return card


def _text_in_png(file: bytes) -> bytes:
    texts = {}
    place = len(_PNG)
    while place + 12 <= len(file):
        size, kind = struct.unpack_from(">I4s", file, place)
        if kind == b"tEXt":
            keyword, _, text = file[place + 8 : place + 8 + size].partition(b"\0")
            texts[keyword.lower()] = text
        place += 12 + size
    try:
        return base64.b64decode((texts.get(b"ccv3") or texts[b"chara"]) + b"==")
    except (KeyError, ValueError):
        cure = "Chat apps and editors strip it: download the original file."
        raise bea.BeaError(f"That picture has no character card in it. {cure}") from None


def _member(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    """At most one byte too many, whatever size the archive claims."""
    with archive.open(name) as member:
        return member.read(most + 1)


def _pictures(archive: zipfile.ZipFile, card: dict[str, Any]) -> dict[str, bytes]:
    pictures = {}
    room = MAX_FILE_BYTES
    for asset in _picture_assets(card)[:_MAX_PICTURES]:
        path = re.sub("^embedd?ed://", "", str(asset.get("uri")))
        extension = str(asset.get("ext")).lower()
        if path not in archive.namelist() or extension not in ("png", "jpg", "jpeg", "gif", "webp"):
            continue
        picture = _member(archive, path, _MAX_PICTURE_BYTES)
        if len(picture) <= min(room, _MAX_PICTURE_BYTES):
            room -= len(picture)
            pictures[f"{asset['type']}-{file_name(str(asset.get('name')))}.{extension}"] = picture
    return pictures


def _picture_assets(card: dict[str, Any]) -> list[dict[str, Any]]:
    match card:
        case {"data": {"assets": list(assets)}}:
            return [asset for asset in assets if isinstance(asset, dict) and asset.get("type") in ("icon", "emotion")]
    return []


def file_name(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower())[:40].strip("-") or "unnamed"
