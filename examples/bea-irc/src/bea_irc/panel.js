export default function mount(element, bea) {
  const card = Object.assign(document.createElement("section"), { className: "card stack" });
  element.append(card);

  async function draw() {
    const lines = (await bea.get("/irc/quotes")).map(({ author, text }) => `${author}: ${text}`);
    const shown = lines.length ? lines : ["She has kept no line yet."];
    card.replaceChildren(...shown.map((line) => Object.assign(document.createElement("p"), { textContent: line })));
  }

  draw();
  return bea.subscribe((event) => ["turn", "forgotten"].includes(event.type) && draw());
}
