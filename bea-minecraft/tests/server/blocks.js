// Breaking, placing and using blocks, with vanilla's checks of reach, time, tools and room.
const { Vec3 } = require("vec3");

const FACES = [
  [0, -1, 0],
  [0, 1, 0],
  [0, 0, -1],
  [0, 0, 1],
  [-1, 0, 0],
  [1, 0, 0],
].map((face) => new Vec3(...face));
const FACE_NAMES = ["down", "up", "north", "south", "west", "east"];
const BY_YAW = ["south", "west", "north", "east"];
const REACH = 5.5;

module.exports = (server) => {
  const { registry } = server;
  const Block = require("prismarine-block")(registry);
  registry.blocksByName.iron_ore.material = "mineable/pickaxe";
  server.protectedCells = new Set();
  server.at = (position) => server.overworld.sync.getBlock(position.floored()) ?? Block.fromStateId(0, 0);
  server.put = (position, name, states = {}) => {
    const usual = Block.fromStateId(registry.blocksByName[name].defaultState, 0).getProperties();
    const wanted = Object.fromEntries(Object.entries(usual).map(([key, value]) => [key, states[key] ?? value]));
    const { stateId } = Block.fromProperties(name, wanted, 0);
    server.overworld.sync.setBlockStateId(position, stateId);
    for (const player of server.players) if (player.position.xzDistanceTo(position) < 100) show(player, position);
  };
  const show = (player, location) =>
    player._client.write("block_change", { location, type: server.at(location).stateId });
  const isFree = (position) => /^(air|water|short_grass)$/.test(server.at(position).name);
  const isInBody = (position) =>
    server.players.some((player) => {
      const { x, y, z } = player.position.minus(position);
      return Math.abs(x - 0.5) < 0.8 && Math.abs(z - 0.5) < 0.8 && y < 1 && y > -1.8;
    });

  function toggle(position) {
    const block = server.at(position);
    const states = block.getProperties();
    const key = "open" in states ? "open" : "powered";
    const halves = block.name.endsWith("_door")
      ? [position, position.offset(0, states.half === "lower" ? 1 : -1, 0)]
      : [position];
    for (const half of halves)
      server.put(half, block.name, { ...server.at(half).getProperties(), [key]: !states[key] });
  }

  return (player) => {
    const client = player._client;
    let [started, haste, sneaking] = [0, 0, false];
    const may = (position) =>
      player.position.offset(0, 1.62, 0).distanceTo(position.offset(0.5, 0.5, 0.5)) <= REACH &&
      !server.protectedCells.has(String(position));
    player.hasten = (amplifier) => {
      haste = amplifier + 1;
      const effectId = registry.effectsByName.Haste.id;
      client.write("entity_effect", { entityId: player.id, effectId, amplifier, duration: 1e6, flags: 0 });
    };
    client.removeAllListeners("block_dig").removeAllListeners("block_place");
    client.on("entity_action", ({ actionId }) => {
      if (/sneaking|^[01]$/.test(actionId)) sneaking = /start|0/.test(actionId);
    });
    client.on("player_input", ({ inputs }) => {
      sneaking = inputs.shift;
    });

    client.on("block_dig", ({ status, location }) => {
      if (status === 0) started = Date.now();
      if (status !== 2) return;
      const position = new Vec3(location.x, location.y, location.z);
      const block = server.at(position);
      const tool = player.held()?.type ?? null;
      const needed = block.digTime(tool, false, false, false) / (1 + 0.2 * haste);
      const tooSoon = Date.now() - started < 0.7 * needed - 1000; // packets bunch up on a busy machine
      if (!may(position) || tooSoon || !block.diggable) return show(player, position);
      server.put(position, "air");
      const [drop] = !block.harvestTools || block.canHarvest(tool) ? block.drops : [];
      if (drop) server.drop(registry.items[drop].name, 1, position.offset(0.5, 0.3, 0.5));
    });

    client.on("block_place", ({ location, direction, cursorY }) => {
      const clicked = new Vec3(location.x, location.y, location.z);
      const position = clicked.plus(FACES[direction]);
      const { name } = server.at(clicked);
      if (may(clicked) && !sneaking && /^(chest|furnace|crafting_table)$/.test(name)) player.open(name, clicked);
      else if (may(clicked) && !sneaking && /_door$|_gate$|^lever$/.test(name)) toggle(clicked);
      else if (may(position) && name !== "air") place(position, direction, cursorY);
      show(player, clicked);
      show(player, position);
    });

    function place(position, direction, cursorY) {
      let name = player.held()?.name;
      if (!registry.blocksByName[name]) return;
      const looking = Math.round(player.yawDegrees / 90) & 3;
      const half = direction === 0 || (direction > 1 && cursorY > 0.5) ? "top" : "bottom";
      const facing = BY_YAW[/stairs|_door|_bed|_gate/.test(name) ? looking : (looking + 2) & 3];
      let parts = [
        [position, { facing, half, axis: "yyzzxx"[direction], type: name.endsWith("slab") ? half : undefined }],
      ];
      if (name.endsWith("_door"))
        parts = ["lower", "upper"].map((half, y) => [position.offset(0, y, 0), { facing, half }]);
      if (name.endsWith("_bed")) {
        const head = position.plus(FACES[FACE_NAMES.indexOf(facing)]);
        parts = [
          [position, { facing, part: "foot" }],
          [head, { facing, part: "head" }],
        ];
      }
      if (name === "torch" && direction > 1)
        [name, parts] = ["wall_torch", [[position, { facing: FACE_NAMES[direction] }]]];
      if (!parts.every(([cell]) => isFree(cell)) || (!name.endsWith("torch") && isInBody(position))) return;
      for (const [cell, states] of parts) server.put(cell, name, states);
      player.useUpHeld();
    }
  };
};
