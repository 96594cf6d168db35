"""The dashboard's page, in a real browser."""

import shutil

import pytest
from minecraft_peer import beacraft
from playwright.async_api import async_playwright, expect

from bea.testing import harness

TOKEN = "a-token-for-the-tests-only"


@pytest.mark.needs("chromium")
async def test_the_panel_shows_her_and_stops_her():
    async with beacraft() as mod, async_playwright() as playwright:
        mod.state |= {"is_busy": True, "current_action": "<b>build</b>"}
        mod.state["lidar"] = {"blocks": [{"x": 0, "y": 63, "z": 7, "name": "water"}]}
        config = mod.config() | {"skills.dashboard.port": 0}
        options = {"executable_path": shutil.which("chromium"), "args": ["--disable-background-networking"]}
        async with (
            harness("dashboard", "minecraft", config=config, environment={"BEA_WEB_TOKEN": TOKEN}) as her,
            await playwright.chromium.launch(**options) as browser,
        ):
            page = await browser.new_page(extra_http_headers={"Authorization": f"Bearer {TOKEN}"})
            await page.add_init_script("sessionStorage.entered = 'yes'")
            await page.goto((await her.host.call("web_address"))["dashboard"])
            await page.get_by_role("link", name="Minecraft").click()
            await expect(page.get_by_text("9 birch planks")).to_be_visible(timeout=30_000)
            await expect(page.get_by_text("<b>build</b>")).to_be_visible()
            assert await page.get_by_label("Food").evaluate("meter => meter.value") == 18
            pixel = "canvas => [...canvas.getContext('2d').getImageData(180, 150, 1, 1).data]"
            red, _, blue, _ = await page.locator("canvas").evaluate(pixel)
            assert blue > 2 * red
            await page.locator(".card").get_by_role("button", name="Stop").click()
            await her.until(lambda: mod.asked("stop_moving"))
