"""The built pages, from memory and compressed."""

import gzip
import mimetypes
from pathlib import Path
from typing import Any

from litestar import Request, Response, Router, get
from litestar.di import NamedDependency
from litestar.exceptions import NotFoundException, ServiceUnavailableException
from litestar.params import FromPath

from bea_web.access.control import AccessControl
from bea_web.server.listener import BUNDLE, NO_BUNDLE

_TYPES = mimetypes.MimeTypes()  # Python's own table: Windows' registry often calls scripts plain text
_FOR_EVER = "private, max-age=31536000, immutable"  # an asset's name holds its hash


def media_type(path: Path) -> str:
    return _TYPES.guess_type(path.name)[0] or "application/octet-stream"


def router() -> Router:
    """It reads the disk."""
    files = {path: path.read_bytes() for path in (*BUNDLE.glob("index.html"), *BUNDLE.glob("assets/*"))}
    packed = {path: gzip.compress(content, 6) for path, content in files.items()}

    def respond(request: Request[Any, Any, Any], path: Path, **headers: str) -> Response[bytes]:
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(packed[path], media_type=media_type(path), headers=headers | {"content-encoding": "gzip"})
        return Response(files[path], media_type=media_type(path), headers=headers)

    @get("/")
    async def index(request: Request[Any, Any, Any], access: NamedDependency[AccessControl]) -> Response[bytes]:
        if not files:
            raise ServiceUnavailableException(NO_BUNDLE)
        response = respond(request, BUNDLE / "index.html")
        response.set_cookie(access.cookie(request))  # a browser that keeps coming stays signed in
        return response

    @get("/assets/{name:str}")
    async def asset(request: Request[Any, Any, Any], name: FromPath[str]) -> Response[bytes]:
        path = BUNDLE / "assets" / name
        if path not in files:
            raise NotFoundException("There is no such file. Reload the page.")
        return respond(request, path, **{"cache-control": _FOR_EVER})

    return Router("/", route_handlers=[index, asset], include_in_schema=False)
