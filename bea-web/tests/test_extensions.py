import anyio
import attrs
import pytest

import bea
from bea_web import Panel, Response, Route

pytestmark = pytest.mark.anyio
KEY = "a-read-only-key-0123"


@attrs.frozen
class Score:
    name: str
    points: int


@pytest.fixture
async def web(serving, tmp_path):
    (tmp_path / "overlay").mkdir()
    (tmp_path / "overlay" / "index.html").write_text("<p>overlay</p>")
    (tmp_path / "overlay" / "a.js").write_text("let a")
    (tmp_path / "outside.txt").write_text("not for the link")

    class Scores:
        closed = 0

        @bea.hookimpl(optionalhook=True)
        def web_routes(self):
            return [
                Route("/status", self.score),
                Route("/memory/scores/{name}", self.score),
                Route("/scores", self.add, method="POST", max_bytes=100),
                Route("/scores/page", self.page, key=KEY),
                Route("/scores/broken", self.broken),
                Route("/scores/{key}/stream", self.stream, key=KEY),
                Route("/scores/{key}/{file:path}", tmp_path / "overlay", key=KEY),
            ]

        @bea.hookimpl(optionalhook=True)
        def web_panels(self):
            return [Panel("Scores", "/scores/page"), "not a panel"]

        async def score(self, request):
            return Score(request.params["name"], int(request.query["points"]))

        async def add(self, request):
            return request.json()

        async def page(self, request):
            return Response(f"owner: {request.owner}", "text/html", 202, {"Content-Security-Policy": "img-src *"})

        async def broken(self, request):
            raise KeyError("a private detail")

        async def stream(self, request):
            async def changes():
                try:
                    yield {"ana": 1}
                    await anyio.sleep_forever()
                finally:
                    Scores.closed += 1

            return changes()

    async with serving(Scores) as web:
        web.scores = Scores
        yield web


async def test_a_skill_adds_routes_and_panels_while_it_runs(web):
    assert await web.read("/memory/scores/ana?points=3") == {"name": "ana", "points": 3}
    assert "session_id" in await web.read("/status")
    assert await web.ok("POST", "/scores", {"a": 1}) == {"a": 1}
    assert await web.read("/panels") == [{"skill": "scores", "title": "Scores", "path": "/scores/page"}]
    assert "list of Panel" in (await web.her.until(lambda: [e for e in web.her.events if e.type == "notice"]))[0].text
    await web.her.configure({"skills.scores.enabled": False})
    assert (await web.post("/scores", json={})).status_code == 404
    assert await web.read("/panels") == []


async def test_refusals_and_faults_are_answered_plainly(web):
    assert (await web.post("/scores", json=[])).json() == {"detail": "The body must be a JSON object."}
    assert (await web.post("/scores", json={"a": "x" * 100})).status_code == 413
    broken = await web.get("/scores/broken")
    assert broken.status_code == 500
    assert "private" not in broken.text


async def test_a_key_opens_its_own_routes_and_nothing_else(web):
    async with web.stranger() as source:
        page = await source.get(f"/scores/page?key={KEY}")
        assert (page.status_code, page.text) == (202, "owner: False")
        assert page.headers["content-security-policy"] == "img-src *"
        assert (await source.get(f"/scores/{KEY}/")).text == "<p>overlay</p>"
        assert "javascript" in (await source.get(f"/scores/{KEY}/a.js")).headers["content-type"]
        for path in ("/scores/page", "/scores/wrong/a.js", f"/scores/broken?key={KEY}", f"/history?key={KEY}"):
            assert (await source.get(path)).status_code == 401, path
        for name in ("%2e%2e/outside.txt", "..%5coutside.txt", "%2foutside.txt", "missing", "a%00", "a" * 300):
            assert (await source.get(f"/scores/{KEY}/{name}")).status_code == 404, name
    assert (await web.get("/scores/page")).text == "owner: True"


async def test_a_stream_ends_when_the_caller_leaves_or_the_skill_stops(web):
    async with web.events(f"/scores/{KEY}/stream") as events:
        assert await anext(events) == {"ana": 1}
    await web.her.until(lambda: web.scores.closed == 1)
    async with web.events(f"/scores/{KEY}/stream") as events:
        await anext(events)
        await web.her.configure({"skills.scores.enabled": False})
        assert [event async for event in events] == []
    assert web.scores.closed == 2
