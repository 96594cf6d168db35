"""How other skills add to the dashboard."""

# mypy: disable-error-code="empty-body"

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen, validators

import bea

_LOCAL_PATH = validators.matches_re(r"/(?![/\\]).+")


@frozen
class Request:
    """What a route's handler is given.

    Attributes:
        params: the `{names}` of the route's path.
        owner: False when only the route's key let it in.
    """

    params: Mapping[str, str]
    query: Mapping[str, str]
    body: bytes = field(repr=False)
    owner: bool

    def json(self) -> dict[str, Any]:
        """The body, which must be a JSON object."""
        try:
            value = json.loads(self.body)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise bea.BeaError("The body must be a JSON object.")
        return value


@frozen
class Response:
    """For when a plain return value will not do. `headers` replace the dashboard's, the content policy too."""

    body: bytes | str | Path = field(repr=False)
    media_type: str = "text/plain"
    status: int = 200
    headers: Mapping[str, str] = field(factory=dict)


@frozen
class Route:
    """An address on the dashboard's server that a skill answers.

    Attributes:
        path: begin it with the skill's name. `{name}` matches one segment, and `{name:path}` the rest.
        handler: an async function of a Request; or a file; or a folder, whose file is named by `{file:path}`.
        key: makes a GET route a read-only link, for the owner and whoever has this in `{key}` or `?key=`.
        key_acts: lets the key open a route that is not GET. Whoever has the link can then do what the route does.
        max_bytes: of the body.
    """

    path: str = field(validator=_LOCAL_PATH)
    handler: Callable[[Request], Awaitable[object]] | Path
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = field(default="GET", kw_only=True)
    key: str = field(default="", kw_only=True, repr=False)
    key_acts: bool = field(default=False, kw_only=True)
    max_bytes: int = field(default=1_000_000, kw_only=True)

    def __attrs_post_init__(self) -> None:
        is_allowed = self.method == "GET" or self.key_acts
        if self.key and not (is_allowed and len(self.key) >= 16):
            raise ValueError(
                f"{self.path}: a key has at least 16 characters, and without key_acts opens only GET routes"
            )


@frozen
class Panel:
    """A page of the skill's own in the dashboard's menu.

    Attributes:
        path: one of the skill's routes. An ES module if it ends in `.js`; otherwise a page, shown in a frame.
        lead: a sentence under the title.
        icon: the route of an SVG file for the menu. Its shape is drawn in the menu's colour.
    """

    title: str
    path: str = field(validator=_LOCAL_PATH)
    lead: str = field(default="", kw_only=True)
    icon: str | None = field(default=None, kw_only=True, validator=validators.optional(_LOCAL_PATH))


class Hooks:
    """The hooks that the dashboard adds."""

    @bea.hookspec
    def web_routes(self) -> Iterable[Route]:
        """Asked on each request that is not for the dashboard's own routes."""

    @bea.hookspec
    def web_panels(self) -> Iterable[Panel]:
        """Asked whenever the menu is drawn."""

    @bea.hookspec
    def web_address(self) -> str:
        """`(await host.call("web_address")).get("dashboard")` is such as `http://127.0.0.1:8000`, or None while off."""
