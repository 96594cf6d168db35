const REFRESH_MS = 3000;

function make(tag, children, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function card(title, headings, rows, whenEmpty) {
  const row = (tag, cells) => make("tr", cells.map((cell) => make(tag, [cell])));
  const body = rows.length
    ? make("table", [make("thead", [row("th", headings)]), make("tbody", rows.map((cells) => row("td", cells)))])
    : make("p", [whenEmpty], { className: "muted" });
  return make("section", [make("h2", [title]), body], { className: "card" });
}

export default function mount(element, bea) {
  const page = make("div", [], { className: "stack" });
  element.append(page);
  let shown = "";

  function cancelButton(job) {
    const onclick = () => bea.send("POST", `/agents/jobs/${job.id}/cancel`, {}).catch((error) => bea.toast(error.message));
    return make("button", ["Cancel"], { className: "danger", ariaLabel: `Cancel ${job.name}`, onclick });
  }

  async function draw() {
    const now = await bea.get("/agents/overview").catch(() => null); // the dashboard itself tells of an outage
    if (!now || JSON.stringify(now) === shown) return;
    shown = JSON.stringify(now);
    const lines = now.lines.map((line) => [line.name, line.backend, line.conversation, line.state]);
    const jobs = now.jobs.map((job) => [
      job.name,
      job.words,
      job.usd ? `$${job.usd.toFixed(2)}` : "",
      job.status === "running" ? cancelButton(job) : job.status,
    ]);
    page.replaceChildren(
      card("Lines", ["Name", "Backend", "Where", "State"], lines, "None yet. Use /pickup in Discord."),
      card("Jobs", ["Name", "Latest", "Cost", "State"], jobs, "None yet. Ask her to start one."),
    );
  }

  draw();
  const timer = setInterval(draw, REFRESH_MS);
  const unsubscribe = bea.subscribe((event) => event.type === "agents.changed" && draw());
  return () => {
    clearInterval(timer);
    unsubscribe();
  };
}
