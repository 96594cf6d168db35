"""The real sidecar on a real server, judged by the server's state.

Most of the time goes in waiting for game ticks, so all the scenes are played at once, each by its own Bea.
"""

import httpx
import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from minecraft_peer import minecraft_server
from minecraft_play_peer import Mind, plot
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

import bea
from bea.testing import call, send
from bea_minecraft.skill import Minecraft

pytestmark = [pytest.mark.needs("node", "npm"), pytest.mark.timeout(600)]
GUEST = bea.Author("test", "ana", "ana")


async def from_nothing_to_a_house(here):
    await here.landscape()
    await here.server.haste(here.name, 20)
    calls = await here.plan_calls("iron_pickaxe")
    assert len(calls) < 15
    report = await here.start(*calls)
    here.her.model.will(send("test:lobby", "Chopping wood."))
    await here.her.host.perceive(bea.Perception("Bea, what are you up to?", "test:lobby", GUEST))
    await here.her.until(lambda: here.her.sent)
    assert not here.lines("action")
    assert "FAILED" not in (text := await report()), text
    assert len(here.lines("action")) == 1
    assert {"stone_pickaxe", "iron_pickaxe"} <= (await here.items()).keys()

    house = call("build_template", name="small_wood_house", **here.xyz(0, 0, 10))
    wood = [call("find_block", block="log", count=21), call("craft_item", item="planks", count=49)]
    text = await (await here.start(*wood, call("craft_item", item="door"), house))()
    assert "FAILED" not in text, text
    assert not await here.wrong_cells("small_wood_house", (0, 0, 10))


async def a_cabin_in_two_goes(here):
    order = {"name": "log_cabin", "rotation": 90, **here.xyz(9, 0, 2)}
    await here.fill("dirt", (6, 0, 4), (6, 1, 4))
    await here.fill("short_grass", (5, 0, 5))
    await here.give(spruce_log=64, oak_planks=9, birch_planks=20, oak_stairs=10, oak_door=1, glass_pane=4)
    await here.give(torch=1, red_bed=1, chest=1, crafting_table=1)
    assert "short of 26 stairs" in await here.does("build_template", **order, dry_run=True)
    report = await here.do("build_template", **order)
    assert "need 26 stairs" in report, report
    assert all(",".join(map(str, cell)) in report for cell in await here.wrong_cells("log_cabin", (9, 0, 2), 90))
    await here.give(oak_stairs=26)
    await here.does("build_template", **order)
    await here.does("move_to", **here.xyz(13, 0, 5), range=0)
    await here.does("move_to", **here.xyz(6, 0, 5), range=0)  # in, by the door
    assert await here.position() == (6, 0, 5)
    assert (await here.block(9, 0, 5))["open"] is False
    assert not await here.wrong_cells("log_cabin", (9, 0, 2), 90)


async def building_by_layers_ops_and_script(here):
    await here.give(cobblestone=128, dirt=20, oak_stairs=1, furnace=1, stone_pickaxe=1, stone_shovel=1)
    await here.does("place_block", **here.xyz(0, 0, 0), block="stairs", facing="west")  # where she stands
    assert (await here.block(0, 0, 0))["facing"] == "west"
    assert "OCCUPIED" in await here.do("place_block", **here.xyz(2, -1, 0), block="furnace")
    await here.does("place_block", **here.xyz(2, -1, 0), block="furnace", facing="south", replace=True)
    assert {"name": "furnace", "facing": "south"}.items() <= (await here.block(2, -1, 0)).items()
    assert "NO_SUPPORT" in await here.do("place_block", **here.xyz(0, 3, 3))

    await here.fill("chest", (4, 0, 4))
    await here.server.protect(here.at(5, 0, 4))
    ops = [{"op": "fill", "block": "cobblestone", "from": [1, 0, 0], "to": [3, 0, 0]}]
    order = {"origin": here.xyz(3, 0, 4), "palette": {"d": "dirt"}, "layers": [["d"], ["dd"]], "ops": ops}
    report = await here.do("build", **order, clear=True)
    assert "2 of 6 cells are still wrong" in report, report
    assert "chest is in the way" in report
    assert "server refused" in report
    found = [(await here.block(*cell))["name"] for cell in [(4, 0, 4), (4, 1, 4), (5, 0, 4), (6, 0, 4)]]
    assert found == ["chest", "dirt", "air", "cobblestone"]

    tower = "for y in range(8):\n    set(0, y, 0, 'cobblestone')"  # higher than she can reach
    await here.does("build_script", code=tower, **here.xyz(-6, 0, 0), confirm=True)
    around = [here.at(x, y, z) for x in range(-11, -1) for y in range(9) for z in range(-5, 6)]
    assert [block["name"] for block in await here.server.blocks(around) if block["name"] != "air"] == [
        "cobblestone"
    ] * 8

    await here.give(oak_planks=18, oak_door=1, torch=1, dirt=10)
    await here.fill("air", (4, -2, -11), (6, -1, -10))  # a ditch under the door
    for template, corner in [("dirt_shelter", (-3, 0, -8)), ("small_stone_house", (3, 0, -10))]:
        await here.does("build_template", name=template, **here.xyz(*corner))
        assert not await here.wrong_cells(template, corner)


async def getting_about(here):
    await here.give(dirt=20, iron_pickaxe=1, iron_shovel=1)
    await here.ask("remember_place", name="My Home")
    await here.does("move_away", distance=6)
    x, _, z = await here.position()
    assert x * x + z * z >= 36
    await here.does("go_to_place", name="my home", range=0)
    await here.does("mine_down", depth=4)
    assert await here.position() == (0, -4, 0)
    await here.fill("lava", (0, -6, 0))
    assert "lava below" in await here.do("mine_down", depth=2)
    await here.does("go_to_surface")
    assert (await here.position())[1] == 0

    await here.teleport(8, 0, 8)
    await here.does("pillar_up", height=2)
    await here.does("bridge", direction="east", count=3)
    assert await here.position() == (11, 2, 8)
    assert (await here.block(10, 1, 8))["name"] in ("dirt", "cobblestone")
    await here.ask("look_at", **here.xyz(0, 3, 8))
    await here.eventually(here.me, lambda me: abs(me["yawDegrees"] % 360 - 90) < 5)

    report = await here.start(call("move_to", **here.xyz(11, 0, 45)), call("eat_food"))
    await here.eventually(here.position, lambda position: position[2] > 10)
    await here.her.skill("minecraft").player.stop(None)
    assert (await report()).splitlines() == ["move_to: FAILED. INTERRUPTED: Stopped on request.", "eat_food: skipped"]
    assert await here.ask("stop_moving") == "You stopped."

    await here.fill("water", (-8, -4, 6), (-3, -1, 10))
    await here.teleport(-5, -4, 8)
    await here.does("move_to", **here.xyz(0, 0, 8), range=0)  # from the bottom of a pond
    for wall in ("bedrock", "chest", "red_bed"):  # boxed in, and told to walk
        await here.fill(wall, (-9, -1, -9), (-7, 2, -7))
        await here.fill("air", (-8, 0, -8), (-8, 1, -8))
        await here.teleport(-8, 0, -8)
        report = await here.do("move_to", **here.xyz(-14, 0, -8))
        assert "Stuck" in report
        assert wall in report
    assert here.her.status("minecraft").state == "running"


async def mining_and_keeping(here):
    await here.server.haste(here.name, 20)
    await here.tree(4, 0, height=5)
    await here.fill("iron_ore", (0, 0, 4), (1, 0, 4))
    assert ",".join(map(str, here.at(0, 0, 4))) in await here.ask("scan", block="iron ore")
    assert "without a stone_pickaxe" in await here.do("mine_block", **here.xyz(0, 0, 4))
    assert "NONE_FOUND" in await here.do("find_block", block="diamond_ore")
    assert "2. craft_item" in await here.do("craft_item", item="stick")
    await here.does("mine_block", **here.xyz(4, 0, 0))
    assert await here.items() == {"oak_log": 5}
    await here.fill("dirt", (2, 0, -2))
    await here.server.protect(here.at(2, 0, -2))
    assert "PROTECTED" in await here.do("mine_block", **here.xyz(2, 0, -2))

    await here.fill("chest", (-3, 0, 0))
    assert "PROTECTED" in await here.do("mine_block", **here.xyz(-3, 0, 0))
    await here.does("store_item", item="log", count=4)
    await here.does("retrieve_item", item="oak_log", count=1, **here.xyz(-3, 0, 0))
    assert await here.server.container(here.at(-3, 0, 0)) == {"oak_log": 3}
    assert "3 oak_log" in await here.does("view_container")
    assert "It holds 3 oak_log" in await here.do("retrieve_item", item="diamond")
    await here.does("discard_item", item="oak_log")
    assert await here.items() == {}
    await here.does("pickup_items")
    assert await here.items() == {"oak_log": 2}

    await here.give(iron_helmet=1, beef=2, furnace=1, coal=1)
    await here.does("equip_item", item="iron_helmet")
    await here.does("smelt_item", item="cooked_beef")
    await here.server.vitals(here.name, 20, 17)
    await here.sync()
    await here.does("eat_food")
    me = await here.me()
    assert (me["head"], me["food"], me["items"]["cooked_beef"]) == ("iron_helmet", 20, 1)
    await here.give(spruce_planks=1, birch_planks=3)
    await here.does("craft_item", item="crafting_table")
    assert (await here.items())["crafting_table"] == 1
    await here.fill("lever", (0, 0, -4))
    await here.does("use_block", **here.xyz(0, 0, -4))
    assert (await here.block(0, 0, -4))["powered"]


async def reflexes(here):
    async def noted(words):
        await here.her.until(lambda: any(words in note for _, note in here.game._notes), timeout=60)

    def alarms():
        return [line.text for line in here.lines("event") if line.data["priority"] == 1]

    await here.give(bread=1, water_bucket=1)
    await here.server.vitals(here.name, 20, 10)
    await here.eventually(here.me, lambda me: me["food"] == 15)
    await noted("You ate bread")
    await here.teleport(0, 25, 0)
    await noted("You landed in water")
    me = await here.me()
    assert (me["health"], me["items"], (await here.block(0, 0, 0))["name"]) == (20, {"water_bucket": 1}, "air")
    await here.fill("dirt", (0, 1, 0))
    await noted("dug yourself out")
    assert (await here.block(0, 1, 0))["name"] == "air"
    assert not alarms()

    await here.give(diamond_sword=1)
    await here.fill("obsidian", (2, 0, 2))
    await here.give(diamond_pickaxe=1)
    report = await here.start(call("mine_block", **here.xyz(2, 0, 2)))
    await here.eventually(here.me, lambda me: me.get("held") == "diamond_pickaxe")
    zombie = await here.server.mob("zombie", here.at(-1, 0, 0.5), here.name)
    assert "INTERRUPTED: self_defence" in await report()
    await here.eventually(lambda: here.server.alive(zombie), lambda alive: not alive)
    assert alarms() == ["zombie attacks you, and you fight back."]

    await here.teleport(5, 0, -5)
    await here.server.hurt(here.name, 20, None)
    await here.eventually(here.me, lambda me: (me["deaths"], me["health"]) == (1, 20))
    await here.her.until(lambda: "was slain" in alarms()[-1])
    assert "1 diamond_sword" in await here.ask("check_death_log")
    await here.does("go_to_place", name="last_death", range=0)
    assert await here.position() == (5, 0, -5)

    await here.server.vitals(here.name, 7, 20)
    await here.server.mob("zombie", here.at(6.5, 0, -4.5), here.name)
    await here.eventually(here.position, lambda position: abs(position[0] - 6) + abs(position[2] + 5) >= 15)
    assert (await here.me())["deaths"] == 1


async def other_players(here):
    server, her = here.server, here.her
    await server.visit("Ana", here.at(12.5, 0, 0.5))
    await here.eventually(lambda: server.player("Ana"), bool)
    await her.until(lambda: any(entity["name"] == "Ana" for entity in here.game.state.entities))
    await server.say("Ana", "hello all")
    await server.say("Ana", "my base is north", here.name)
    await her.until(lambda: len([line for line in here.lines("chat") if line.author.name == "Ana"]) == 2)
    public, whisper = [line for line in here.lines("chat") if line.author.name == "Ana"]
    assert (public.audience, public.author.trust) == (bea.PUBLIC, bea.Trust.GUEST)
    assert whisper.audience == whisper.conversation == f"minecraft:{public.author.id}"

    await here.start(send(whisper.conversation, "Safe with me."), call("mc_chat", message="/op Ana"))
    await here.ask("mc_chat", message="§4hi\n/stop " + "🙂" * 200)
    me = await here.eventually(here.me, lambda me: "".join(me["said"]).count("🙂") == 200)
    assert me["commands"] == ["tell Ana Safe with me."]
    assert me["said"][0] == "> /op Ana"
    assert not [line for line in here.lines("chat") if line.author.name == here.name]

    await here.give(diamond=3, diamond_sword=1)
    await here.does("goto_player", name="ana")
    assert (await here.position())[0] >= 8
    her.approves = False
    for order in (call("give_item", name="Ana", item="diamond"), call("discard_item", item="diamond")):
        assert "FAILED" in await (await here.start(order, author=GUEST))()
    assert "FAILED" in await (await here.start(call("attack_entity", target="ANA"), author=GUEST))()
    assert (len(her.approvals), (await server.player("Ana"))["health"]) == (3, 20)
    await here.does("give_item", name="Ana", item="diamond", count=2)
    assert (await server.player("Ana"))["items"] == {"diamond": 2}

    await here.does("follow_player", name="Ana")
    await server.walk("Ana", here.at(12.5, 0, 14.5))
    await here.eventually(here.position, lambda position: position[2] >= 11)
    assert "Ana" in await here.ask("look_at_player", name="Ana")
    await server.mob("cow", here.at(9.5, 0, 6.5), None)
    await here.sync()
    await here.does("attack_entity", target="cow")
    assert (await here.items())["beef"] == 2
    await here.does("attack_entity", target="Ana")
    assert (await server.player("Ana"))["deaths"] == 1


async def the_sidecar_is_guarded_and_replaced(here):
    sidecar = here.her.skill("minecraft").player._sidecar
    page = sidecar.view
    async with httpx.AsyncClient(trust_env=False) as client:
        assert "Prismarine Viewer" in (await client.get(page)).text
        assert (await client.get(httpx.URL(page).join("/"))).status_code == 404
    process = listening_on(httpx.URL(page).port)
    ports = [each.laddr for each in process.net_connections() if each.status == "LISTEN"]
    assert [address.ip for address in ports] == ["127.0.0.1"] * 2
    (control,) = {address.port for address in ports} - {httpx.URL(page).port}
    with pytest.raises(InvalidStatus, match="401"):
        await connect(f"ws://127.0.0.1:{control}", proxy=None)

    report = await here.start(call("move_to", **here.xyz(0, 0, 40)))
    await here.eventually(here.position, lambda position: position[2] > 2)
    process.kill()
    assert "dropped out of the game" in await report()
    await here.her.until(lambda: here.game.latest, timeout=90)
    await here.does("move_to", **here.xyz(3, 0, 0), range=0)
    process = listening_on(httpx.URL(sidecar.view).port)
    family = [process, *process.children(recursive=True)]
    await here.her.configure({"skills.minecraft.enabled": False})
    await here.her.until(lambda: not any(map(is_alive, family)))
    await here.eventually(here.me, lambda me: me is None)


async def the_server_dies_and_comes_back(here):
    async with minecraft_server() as doomed:
        await here.her.configure(doomed.config())
        mind = Mind(here.her)
        await here.her.until(lambda: mind.game.latest, timeout=90)
        report = await mind.start(call("mine_down", depth=9))
        await here.her.until(lambda: mind.game.state.doing)
    assert "dropped out of the game" in await report()
    await here.her.until(lambda: "No Minecraft server answers" in here.her.status("minecraft").detail, timeout=90)
    async with minecraft_server(doomed.port):
        await here.her.until(lambda: mind.game.latest, timeout=120)
        await mind.does("move_away", distance=3)
        (finding,) = await Minecraft.doctor(here.her.host_of("minecraft"))
        assert "runs Minecraft 1.21.4" in finding.text
        await here.her.configure({"skills.minecraft.version": "1.12.2"})
        assert "not 1.12.2. Use the BeaCraft mod" in await here.her.until(lambda: here.her.status("minecraft").error)


def listening_on(port):
    (process,) = (
        child
        for child in psutil.Process().children()
        if is_alive(child)
        and any(each.status == "LISTEN" and each.laddr.port == port for each in child.net_connections())
    )
    return process


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def her_own_view(here):
    await here.fill("red_wool", (5, 0, -3), (5, 3, -1))
    await here.fill("blue_wool", (5, 0, 1), (5, 3, 3))
    await here.ask("look_at", **here.xyz(5, 1, 0))
    (source,) = here.her.skill("minecraft").sight_sources()
    view = await source.grab("", 1280)

    def strongest(x, y):
        colour = view.getpixel((x, y))
        return ("red", "green", "blue")[colour.index(max(colour))]

    assert view.size == (1280, 720)
    assert [strongest(440, 300), strongest(840, 300), strongest(640, 700)] == ["red", "blue", "green"]


SCENES = [
    the_sidecar_is_guarded_and_replaced,
    the_server_dies_and_comes_back,
    from_nothing_to_a_house,
    a_cabin_in_two_goes,
    building_by_layers_ops_and_script,
    getting_about,
    mining_and_keeping,
    reflexes,
    other_players,
    her_own_view,
]


async def play(server, scene):
    view = {"skills.minecraft.view": scene is the_sidecar_is_guarded_and_replaced, "skills.minecraft.view_port": 0}
    async with plot(server, f"Bea{SCENES.index(scene)}", SCENES.index(scene), view) as here:
        await scene(here)


@pytest.fixture(scope="module")
def performances(request):
    chosen = [item.callspec.params["scene"] for item in request.session.items if item.path == request.path]
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(minecraft_server()) as server:
        playing = {scene: portal.start_task_soon(play, server, scene) for scene in chosen}
        yield playing
        for scene in playing.values():
            scene.cancel()


@pytest.mark.parametrize("scene", SCENES)
def test_scene(performances, scene):
    performances[scene].result()
