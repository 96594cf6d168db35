// A flying-squid server with the rules of survival. It takes a request a line on stdin, and answers on stdout.
const { once } = require("node:events");
const readline = require("node:readline");
const requests = readline.createInterface({ input: process.stdin });
readline.createInterface = () => ({ on() {}, setPrompt() {}, prompt() {} }); // flying-squid would read commands there
const { createMCServer } = require("flying-squid");
const { Vec3 } = require("vec3");

const server = createMCServer({
  ...require("flying-squid/config/default-settings.json"),
  ...{ host: "127.0.0.1", port: Number(process.argv[2]), "online-mode": false, "max-players": 100 },
  ...{ gameMode: 0, logging: false, noConsoleOutput: true, worldFolder: undefined, "view-distance": 3 },
  ...{ "max-entities": 5000, kickTimeout: 60_000 },
  generation: { name: require.resolve("./terrain.js"), options: {} },
});
const reply = (answer) => process.stdout.write(`\n=${JSON.stringify(answer)}\n`);
const rules = ["./protocol.js", "./blocks.js", "./windows.js", "./life.js"].map((file) => require(file)(server));
const homes = new Map();
const player = (name) => server.players.find(({ username }) => username === name);
const counted = (slots) =>
  slots.filter(Boolean).reduce((counts, { name, count }) => ({ ...counts, [name]: (counts[name] ?? 0) + count }), {});

server.on("newPlayer", (joiner) => {
  joiner.findSpawnPoint = async () => {
    joiner.spawnPoint = new Vec3(...homes.get(joiner._client.username));
  };
  for (const apply of rules) apply(joiner);
});

function* box(from, to = from) {
  for (let x = from[0]; x <= to[0]; x++)
    for (let y = from[1]; y <= to[1]; y++) for (let z = from[2]; z <= to[2]; z++) yield new Vec3(x, y, z);
}

async function timeTo({ _client }, packet, provoke) {
  const began = performance.now();
  provoke();
  await once(_client, packet);
  return performance.now() - began;
}

const controls = {
  home: (name, position) => void homes.set(name, position),
  async fill(name, from, to) {
    for (const position of box(from, to)) {
      await server.overworld.getColumnAt(position);
      server.put(position, name);
    }
  },
  protect: (position) => void server.protectedCells.add(String(new Vec3(...position))),
  blocks: (positions) =>
    positions.map((position) => server.at(new Vec3(...position))).map((b) => ({ name: b.name, ...b.getProperties() })),
  container: (position) => counted(server.storeAt(new Vec3(...position)).slots),
  give(name, items) {
    for (const [item, count] of Object.entries(items)) player(name).receive(item, count);
  },
  drop: (item, count, position) => void server.drop(item, count, new Vec3(...position)),
  teleport(name, position) {
    Object.assign(player(name), { peak: position[1], isTeleporting: true });
    player(name).sendSelfPosition(new Vec3(...position));
  },
  vitals(name, health, food) {
    player(name).food = food;
    player(name).updateHealth(health);
  },
  haste: (name, amplifier) => player(name).hasten(amplifier),
  hurt: (name, damage, by) => player(name).hurt(damage, player(by)),
  mob: (kind, position, hunts) => server.summon(kind, new Vec3(...position), player(hunts)).id,
  /** Milliseconds from a zombie's blow until she reaches for another item. */
  ambush(name) {
    const zombie = server.summon("zombie", player(name).position.offset(2, 0, 0));
    return timeTo(player(name), "held_item_slot", () => player(name).hurt(1, zombie));
  },
  roundTrip: (name) => timeTo(player(name), "pong", () => player(name)._client.write("ping", { id: 1 })),
  alive: (id) => id in server.entities,
  visit(name, position) {
    homes.set(name, position);
    const { listeningPort: port } = server;
    require("minecraft-protocol").createClient({ host: "127.0.0.1", port, username: name, version: "1.21.4" });
  },
  walk: (name, position) => void player(name).sendPosition(new Vec3(...position), true),
  notice: (name, text) => player(name).system(text),
  say: (name, text, to) => player(name).tell(text, player(to)),
  player(name) {
    const found = player(name);
    if (!found?.isIn) return null;
    const { position, health, food, said, commands, deaths, yawDegrees, inventory, heldItemSlot } = found;
    const [held, head] = [36 + heldItemSlot, 5].map((slot) => inventory.slots[slot]?.name);
    const items = counted(inventory.slots);
    return { position: position.toArray(), health, food, said, commands, deaths, yawDegrees, items, held, head };
  },
};

requests.on("close", () => process.exit(0));
requests.on("line", async (line) => {
  const [id, name, ...parameters] = JSON.parse(line);
  try {
    reply({ id, value: await controls[name](...parameters) });
  } catch (error) {
    reply({ id, error: error.stack });
  }
});
process.setMaxListeners(0); // flying-squid adds some for each player
process.on("uncaughtException", (error) => console.error(error));
server.on("ready", () => {
  server.overworld.unloadColumn = () => {}; // there is no disk to keep them on
  reply({ id: 0, value: server.listeningPort });
});
