// The dashboard's Minecraft page.

const SIZE = 300;
const COLOURS = [
  [/water|ice/, "#3f76e4"],
  [/lava|fire|torch/, "#f08a24"],
  [/leaves/, "#2f6b2a"],
  [/grass|fern|moss/, "#6fa84b"],
  [/log|wood|chest|table|door/, "#6b4f2a"],
  [/planks|stairs|slab|fence/, "#b8945f"],
  [/sand/, "#dbcf9c"],
  [/dirt|farmland|mud/, "#86603f"],
  [/snow|glass|wool|bed$/, "#e8eef0"],
  [/ore/, "#d8af93"],
  [/air$/, "#15171c"],
  [/./, "#808285"],
];

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function drawMap(canvas, { blocks, entities, position: [x, y, z] }) {
  const pen = canvas.getContext("2d");
  const radius = Math.max(4, ...blocks.map((block) => Math.abs(block.x - x)));
  const side = SIZE / (2 * radius + 1);
  const paint = (at, colour) => {
    pen.fillStyle = colour;
    pen.fillRect((Math.floor(at.x) - x + radius) * side, (Math.floor(at.z) - z + radius) * side, side, side);
  };
  pen.clearRect(0, 0, SIZE, SIZE);
  for (const block of blocks.filter((each) => each.y <= y + 1).sort((a, b) => a.y - b.y)) {
    paint(block, COLOURS.find(([pattern]) => pattern.test(block.name))[1]);
    paint(block, `rgb(0 0 0 / ${Math.min(0.6, (y + 1 - block.y) * 0.06)})`); // the deeper, the darker
  }
  for (const { position, is_player } of entities) if (position) paint(position, is_player ? "#ffffff" : "#e5484d");
  paint({ x, z }, "#ff7ac8");
}

export default function mount(element, bea) {
  const card = (title, ...children) => make("section", { className: "card stack" }, make("h2", {}, title), ...children);
  const gauge = () => make("meter", { max: 20, low: 7, high: 14, optimum: 20 });
  const [health, food, doing, where] = [gauge(), gauge(), make("p"), make("p", { className: "muted" })];
  const items = make("div", { className: "row" });
  const map = make("canvas", { width: SIZE, height: SIZE, role: "img", ariaLabel: "Map around her, north up" });
  map.style.maxWidth = "100%";
  const view = make("a", { target: "_blank", rel: "noreferrer" }, "Open her view");
  const onclick = () => bea.send("POST", "/minecraft/stop", {}).catch((error) => bea.toast(error.message));
  const stop = make("button", { className: "danger", onclick }, "Stop");
  const labelled = (name, meter) => make("label", { className: "row" }, name, meter);
  const details = make(
    "div",
    { className: "grid" },
    card("Body", labelled("Health", health), labelled("Food", food), where, view),
    card("Inventory", items),
    card("Map", make("div", {}, map)),
  );
  element.append(card("Now", make("div", { className: "row" }, doing, stop)), details);

  async function draw() {
    const state = await bea.get("/minecraft/state").catch(() => ({ playing: false }));
    details.style.display = state.playing ? "" : "none";
    stop.disabled = !state.doing;
    doing.textContent = state.playing ? `${state.doing || "Idle"}. ${state.progress}` : "She is not in the game.";
    if (!state.playing) return;
    [health.value, food.value] = [state.health, state.food];
    where.textContent = `${state.name} is at ${state.position.join(", ")} in the ${state.dimension}.`;
    Object.assign(view, { href: state.view, hidden: !state.view });
    const chips = Object.entries(state.carried).map(([name, count]) =>
      make("span", { className: "chip" }, `${count} ${name.replaceAll("_", " ")}`),
    );
    items.replaceChildren(...(chips.length ? chips : ["Nothing."]));
    drawMap(map, state);
  }

  draw();
  const timer = setInterval(draw, 1000);
  return () => clearInterval(timer);
}
