// The queue. Its addresses are relative to this file, so it serves the owner and a moderator's link alike.

const BASE = new URL("..", import.meta.url);
const IS_OWNERS = BASE.pathname === "/review/";
const READING_MS = 500; // a pass that comes sooner after the lines moved was meant for the one before
const KEYS = "P pass · D drop · E edit · H hold · M mute · ↑ ↓ choose · X drop all and pause · R resume";

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const button = (label, onclick, className = "") => make("button", { type: "button", className, onclick }, label);

export default function mount(element) {
  const cards = new Map(); // by the line's id
  let chosen;
  let movedAt = 0;
  let clockOffset = 0;
  let paused = false;

  const message = make("p", { className: "review-message", role: "status" });
  const list = make("ol", { className: "review-lines" });
  const empty = make("p", { className: "review-quiet" }, "Connecting…");
  const pause = button("Pause", () => act(paused ? "resume" : "pause"));
  const stop = button("Drop all and pause", () => act("stop"), "review-danger");
  const who = make("input", { placeholder: "Name", ariaLabel: "Whom to mute", required: true });
  const muting = make("form", { className: "review-row" }, who, make("button", {}, "Mute"));
  muting.append(button("Unmute", () => who.reportValidity() && mute(who.value, 0)));
  muting.onsubmit = (event) => {
    event.preventDefault();
    mute(who.value);
  };
  const footer = make("div", { className: "review-row" }, muting);
  if (IS_OWNERS) footer.append(button("Show a moderator's link", showLink));
  element.append(
    make("link", { rel: "stylesheet", href: new URL("queue.css", import.meta.url) }),
    make(
      "div",
      { className: "review" },
      make("div", { className: "review-row" }, stop, pause),
      message,
      list,
      empty,
      footer,
      make("p", { className: "review-keys" }, KEYS),
    ),
  );

  async function act(path, body) {
    message.textContent = "";
    try {
      const response = await fetch(new URL(path, BASE), { method: "POST", body: body && JSON.stringify(body) });
      const answer = await response.json();
      if (response.ok) return answer;
      message.textContent = response.status === 401 ? "This link no longer works." : answer.detail;
    } catch {
      message.textContent = "Bea cannot be reached, so that was not done.";
    }
  }

  async function mute(name, minutes) {
    const done = await act("mute", { who: name, minutes });
    if (!done) return;
    message.textContent = done.minutes ? `Muted ${done.name} for ${done.minutes} minutes.` : `Unmuted ${done.name}.`;
    who.value = "";
    who.blur();
  }

  async function showLink() {
    const answer = await act("link");
    if (answer) message.textContent = new URL(answer.path, location).href;
  }

  function newCard(line) {
    const to = (action, body) => act(`lines/${line.id}/${action}`, body);
    const asker = line.answers.find((each) => each.who);
    const words = make("p", { className: "review-words", dir: "auto" }, line.text);
    const editor = make("textarea", { ariaLabel: "Her line", dir: "auto", hidden: true, value: line.text });
    const card = {
      line,
      timer: make("span", {}),
      reason: make("p", { className: "review-reason" }),
      pass() {
        if (!editor.hidden) to("pass", { text: editor.value });
        else if (performance.now() - movedAt >= READING_MS) to("pass");
      },
      drop: () => to("drop"),
      hold: () => to("keep"),
      mute: () => asker && mute(asker.who),
      edit(isOpen = true) {
        editor.hidden = !isOpen;
        words.hidden = isOpen;
        if (!isOpen) return;
        to("keep");
        editor.focus();
      },
    };
    editor.onkeydown = (event) => {
      if (event.key === "Escape") card.edit(false);
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      card.pass();
    };
    const buttons = make("div", { className: "review-row" }, button("Pass", card.pass, "primary"));
    card.holdButton = button("Hold", card.hold);
    buttons.append(button("Drop", card.drop), button("Edit", () => card.edit()), card.holdButton);
    if (asker) buttons.append(button(`Mute ${asker.name}`, card.mute));
    const heard = line.answers.map(({ name, text }) =>
      make("p", { className: "review-heard" }, make("bdi", {}, name || "Event"), ": ", make("bdi", {}, text)),
    );
    const heading = make("p", { className: "review-heading" }, make("span", {}, line.conversation), card.timer);
    card.element = make("li", { onpointerdown: () => choose(card) }, heading, ...heard, words, editor);
    if (line.has_attachment) {
      const href = new URL(`lines/${line.id}/attachment`, BASE);
      card.element.append(make("a", { href, target: "_blank" }, make("img", { src: href, alt: "An attached file" })));
    }
    card.element.append(card.reason, buttons);
    return card;
  }

  function choose(card) {
    chosen = card;
    for (const each of cards.values()) each.element.ariaCurrent = each === card ? "true" : null;
  }

  function move(step) {
    const all = [...cards.values()];
    choose(all.at((all.indexOf(chosen) + step) % all.length));
    chosen?.element.scrollIntoView({ block: "nearest" });
  }

  function show(queue) {
    clockOffset = queue.now - Date.now() / 1000;
    paused = queue.paused;
    pause.textContent = paused ? "Resume" : "Pause";
    for (const [id, card] of cards) {
      if (queue.lines.some((line) => line.id === id)) continue;
      card.element.remove();
      cards.delete(id);
      movedAt = performance.now();
    }
    for (const line of queue.lines) {
      if (!cards.has(line.id)) {
        cards.set(line.id, newCard(line));
        list.append(cards.get(line.id).element);
      }
      const card = cards.get(line.id);
      card.line = line;
      card.reason.textContent = line.reason;
      card.holdButton.hidden = line.airs_at === null;
    }
    if (!cards.has(chosen?.line.id)) choose(cards.values().next().value);
    empty.hidden = cards.size > 0;
    empty.textContent = paused ? "Paused. Nothing airs until someone resumes." : "No line is waiting.";
    tick();
  }

  function tick() {
    const secondsTo = (time) => Math.max(0, Math.ceil(time - Date.now() / 1000 - clockOffset));
    for (const { line, timer } of cards.values()) {
      if (line.airs_at === null) timer.textContent = `Expires in ${secondsTo(line.expires_at)} s`;
      else timer.textContent = secondsTo(line.airs_at) ? `Airs in ${secondsTo(line.airs_at)} s` : "Being checked";
    }
  }

  function onKey(event) {
    const isTyping = event.target.closest?.("input, textarea, select, dialog");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = {
      p: () => event.repeat || chosen?.pass(),
      d: () => event.repeat || chosen?.drop(),
      e: () => chosen?.edit(),
      h: () => chosen?.hold(),
      m: () => chosen?.mute(),
      x: () => act("stop"),
      r: () => act("resume"),
      arrowup: () => move(-1),
      arrowdown: () => move(1),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }

  // A browser gives up on a stream that is refused once, as it is while the skill restarts.
  let stream;
  let retry;
  function connect() {
    stream = new EventSource(new URL("stream", BASE));
    stream.onmessage = (event) => show(JSON.parse(event.data));
    stream.onerror = () => {
      stream.close();
      show({ now: Date.now() / 1000, paused, lines: [] });
      empty.textContent = "Not connected. Bea has stopped, review is off, or this link was replaced.";
      retry = setTimeout(connect, 2000);
    };
  }
  connect();
  const ticking = setInterval(tick, 250);
  addEventListener("keydown", onKey);
  return () => {
    stream.close();
    clearTimeout(retry);
    clearInterval(ticking);
    removeEventListener("keydown", onKey);
  };
}
