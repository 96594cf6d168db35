"""The pages and routes of bea-review and bea-evals, in a real browser."""

import httpx
import pytest
from playwright.async_api import expect

from bea.testing import ScriptedModel, send, speak
from bea_review.link import replace_key

pytestmark = pytest.mark.anyio
MANUAL = {"skills.review.mode": "manual"}
MARKUP = "<img src=x><b>bold</b>"


async def test_the_queue_works_by_single_keys(serving, visit):
    model = ScriptedModel([speak(text) for text in (MARKUP, "Two.", "Three.", "Four.", "Five.")])
    async with serving("review", config=MANUAL, model=model) as web:
        her = web.her
        page = await visit(web, "panel/review/review")
        await her.hear("bea, count", "ana")
        cards = page.locator(".review li")
        await expect(cards).to_have_count(5)
        await expect(cards.first).to_contain_text(MARKUP)
        await page.keyboard.press("d")
        await expect(cards).to_have_count(4)
        await page.keyboard.press("e")
        await page.get_by_label("Her line").first.fill("Deux, dropped in x.")
        await page.keyboard.press("Enter")
        await expect(cards).to_have_count(3)
        await page.keyboard.press("ArrowDown")
        await page.wait_for_timeout(600)
        await page.keyboard.press("p")
        await expect(cards).to_have_count(2)
        await page.keyboard.press("m")
        await expect(page.get_by_text("Muted ana for 10 minutes.")).to_be_visible()
        await page.keyboard.press("x")
        await expect(page.get_by_text("Paused. Nothing airs")).to_be_visible()
        status = await her.host.owner.status()
        assert (her.spoken, status.state, status.muted) == (["Deux, dropped in x.", "Four."], "paused", ("test:ana",))


async def test_a_moderators_link_works_on_a_phone_until_it_is_replaced(serving, browser):
    async with serving("review", config=MANUAL, model=ScriptedModel(speak("Hello there."))) as web:
        path = (await web.ok("POST", "/review/link"))["path"]
        await web.her.hear("bea, hi", "ana")
        async with await browser.new_context(viewport={"width": 320, "height": 600}, has_touch=True) as phone:
            page = await phone.new_page()
            await page.goto(web.address + path)
            await expect(page.get_by_text("Hello there.").first).to_be_visible()
            assert await page.evaluate("document.documentElement.scrollWidth") <= 320
            await page.wait_for_timeout(600)  # a pass that comes before a line could be read does not count
            await page.get_by_role("button", name="Pass").tap()
            await web.her.until(lambda: web.her.spoken)
            await replace_key(web.her.host_of("review"))
            await expect(page.get_by_text("this link was replaced")).to_be_visible()


async def test_a_moderators_link_opens_nothing_else(serving):
    answers = [send("test:zelmira", "Private answer."), [speak("Public."), send("test:unheard", "To a stranger.")]]
    config = {**MANUAL, "privacy": "shared", "guard.blocked_terms": ["kiwi"]}
    async with serving("review", "evals", config=config, model=ScriptedModel(*answers)) as web:
        base = (await web.ok("POST", "/review/link"))["path"].removesuffix("/page/")
        key = base.rpartition("/")[2]
        await web.her.hear("a secret", "zelmira", private=True)
        await web.her.hear("bea, hi", "ana")
        public, hidden = (await web.read("/review/lines"))["lines"]
        async with httpx.AsyncClient(base_url=web.address, trust_env=False) as moderator:
            assert (await moderator.get(f"{base}/lines")).json()["lines"] == [public]
            refused = [
                await moderator.post(f"{base}/lines/{hidden['id']}/pass"),
                await moderator.post(f"{base}/lines/next/pass", json={"text": "kiwi"}),
                await moderator.post(f"{base}/lines/next/pass", json={"text": 5}),
                await moderator.post(f"{base}/mute", json={"who": "zelmira"}),
                await moderator.post(f"{base}/mute", json={"who": "ana", "minutes": -1}),
            ]
            assert [response.status_code for response in refused] == [422] * 5
            for path in ("/settings", "/history", "/events", "/review/lines", f"{base[:-1]}/lines", f"{base}/link"):
                response = await moderator.get(path, params={"key": key}, headers={"Authorization": f"Bearer {key}"})
                assert response.status_code == 401, path
            for path in ("/review/link", "/evals/replay", "/review/stop"):
                assert (await moderator.post(path, params={"key": key})).status_code == 401, path
            assert (await moderator.post(f"{base}/lines/next/pass")).json() == {"passed": public["id"]}


async def test_a_line_is_tried_again_and_kept_as_a_test(serving, visit):
    async with serving("evals", model=ScriptedModel(speak("The first answer."))) as web:
        her = web.her
        her.models["other"] = ScriptedModel(speak(MARKUP))
        await web.ok("POST", "/chat", {"message": "hello"})
        page = await visit(web, "chat")
        await page.get_by_role("link", name="Try again with…").click()
        await expect(page.get_by_text("1 turn, for about $0.00")).to_be_visible()
        await page.get_by_label("Another model").fill("test:other")
        await page.get_by_role("button", name="Try again").click()
        await expect(page.get_by_role("region", name="Now")).to_contain_text(MARKUP)
        await expect(page.get_by_role("region", name="Then")).to_contain_text("The first answer.")

        await page.get_by_text("Keep as a test").click()
        await page.get_by_label("The test's name").fill("greets")
        await page.get_by_label("Words that the answer must have").fill("first, answer")
        await page.get_by_role("button", name="Keep").click()
        await expect(page.get_by_text("greets-1.toml")).to_be_visible()
        assert '"first"' in (her.home / "scenarios/greets-1.toml").read_text()
        assert her.spoken == ["The first answer."]


async def test_an_unsaved_soul_is_previewed_on_her_last_turns(serving, visit):
    model = ScriptedModel(otherwise=lambda request: speak("Arr." if "pirate" in request.system else "Hi."))
    async with serving("evals", model=model) as web:
        for text in ("one", "two"):
            await web.her.hear(text)
        page = await visit(web, "settings/persona")
        await page.get_by_label("Soul", exact=True).fill("You are a pirate.")
        await page.get_by_role("button", name="Preview").click()
        await expect(page.get_by_role("region", name="Now")).to_contain_text(["Arr.", "Arr."])
        assert "pirate" not in web.her.host.owner.prompt("soul")
