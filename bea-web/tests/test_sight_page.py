"""The page of bea-sight, and Chromium's own sharing of a real screen."""

import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect
from screen_peer import VirtualScreen
from sight_peer import Slides, as_png, drawn, noticed, notices, opened

import bea
from bea.testing import ScriptedModel, call, send, text_of
from bea_web.access import passes

pytestmark = pytest.mark.anyio
SLIDES = {"skills.sight.source": "slides", "skills.sight.public": True}


async def test_the_owner_sees_her_frame_masks_a_part_and_stops_it_with_one_key(serving, visit):
    async with serving("sight", Slides, config=SLIDES, model=ScriptedModel(images=True)) as web:
        her = web.her
        page = await visit(web, "panel/sight/sight")
        await expect(page.locator(".sight-sign")).to_have_text("Watching slides, public")
        picture = page.get_by_alt_text("The present frame")
        await expect(picture).to_be_visible()
        box = await picture.bounding_box()
        await page.mouse.move(box["x"] + 2, box["y"] + 2)
        await page.mouse.down()
        await page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        await page.mouse.up()
        await expect(page.get_by_role("button", name="Remove the masks")).to_be_visible()
        frame = opened(bea.Image("image/jpeg", (await web.get("/sight/frame")).content))
        assert (frame.getpixel((200, 100)), frame.getpixel((700, 100))[2] > 100) == ((0, 0, 0), True)

        await page.keyboard.press("s")
        await expect(page.locator(".sight-sign")).to_have_text("Stopped")
        await her.until(lambda: her.status("sight").detail == "stopped")
        grabs = her.skill("slides").grabs
        await her.advance(5)
        assert (her.skill("slides").grabs, (await web.get("/sight/frame")).is_success) == (grabs, False)
        await page.get_by_role("button", name="Start again").click()
        await expect(page.locator(".sight-sign")).to_have_text("Watching slides, public")


async def test_only_the_owner_gets_or_gives_a_frame(serving):
    async with serving("sight", config={"skills.sight.source": "shared"}) as web, web.stranger() as stranger:
        frame = as_png(drawn("navy"))
        refused = [await stranger.get("/sight/frame"), await stranger.post("/sight/shared", content=frame)]
        assert [response.status_code for response in refused] == [401, 401]
        assert "no PNG, JPEG or WebP" in (await web.post("/sight/shared", content=b"<svg/>")).text


@pytest.mark.needs("Xvfb", "chromium")
async def test_a_screen_is_shared_from_the_browser(serving):
    config = {"skills.sight.public": True}
    options = ["--disable-gpu", "--auto-select-desktop-capture-source=Entire screen", "--window-size=1280,720"]
    with VirtualScreen(1280, 720) as screen:
        async with (
            serving("sight", config=config, model=ScriptedModel(images=True)) as web,
            async_playwright() as playwright,
        ):
            her = web.her
            browser = await playwright.chromium.launch(
                executable_path=shutil.which("chromium"),
                headless=False,
                args=options,
                env={**os.environ, "DISPLAY": screen.display},
            )
            page = await (await browser.new_context(no_viewport=True)).new_page()
            await page.goto(f"{passes.sign_in_link(web.address, web.token, her.clock.now())}#/panel/sight/sight")
            await page.evaluate("sessionStorage.entered = 'yes'")
            await page.reload()
            await page.get_by_role("button", name="Share a tab or window").click()
            await expect(page.locator(".sight-sign")).to_contain_text("shared, private", timeout=30_000)
            await page.get_by_role("button", name="Make it public").click()
            game = await page.context.new_page()
            await game.set_content('<body style="background: darkred; color: white; font: 60px serif">YOU DIED')
            await notices(her, "YOU DIED")
            assert any(line.image_count for line in noticed(her))

            await page.bring_to_front()
            await page.keyboard.press("s")
            await expect(page.get_by_role("button", name="Share a tab or window")).to_be_disabled(timeout=30_000)
            await browser.close()


async def test_what_she_attaches_shows_in_the_chat(serving, visit):
    def attach(request):
        id = text_of(request).partition("[picture #")[2][:10]
        return send("web:stage", "There you are.", attach=id)

    model = ScriptedModel(call("look"), attach, images=True)
    config = {**SLIDES, "skills.sight.watch": False}
    async with serving("sight", Slides, config=config, model=model, background=ScriptedModel(images=True)) as web:
        await web.ok("POST", "/chat", {"message": "send me the screen"})
        page = await visit(web, "chat")
        await expect(page.get_by_alt_text("What was sent with it")).to_have_js_property("naturalWidth", 960)
