// The dashboard's page: what she sees, the masks, sharing, and the key that stops it all.

import { isSharing, startSharing, stopSharing } from "./sharing.js";

const EVERY_MS = 1000;
const SMALLEST_MASK = 0.01;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export default function mount(element, bea) {
  let state;
  let isOpen = true;
  const attempt = (action) => () => action().catch((error) => bea.toast(error.message));
  const save = (name, value) => bea.send("PATCH", "/settings", { [`skills.sight.${name}`]: value });

  async function stop() {
    stopSharing();
    picture.hidden = true;
    // Saving restarts the skill, which may cut the answer off. The sign then shows whether it has stopped.
    await fetch("/sight/stop", { method: "POST" });
  }
  async function share() {
    if (isSharing()) return stopSharing();
    // That the last source was public says nothing of this window.
    const changes = { "skills.sight.source": "shared", "skills.sight.public": false };
    await startSharing(() => bea.send("PATCH", "/settings", changes));
  }

  const sign = make("strong", { className: "sight-sign", role: "status" });
  const toggle = make("button", { onclick: attempt(() => (state.stopped ? save("eyes_closed", false) : stop())) });
  const sharing = make("button", { onclick: attempt(share), hidden: !navigator.mediaDevices?.getDisplayMedia });
  const audience = make("button", { onclick: attempt(() => save("public", !state.public)) });
  const unmask = make("button", { onclick: attempt(() => save("masks", [])) }, "Remove the masks");
  const problem = make("p", { className: "muted" });
  const picture = make("img", { alt: "The present frame", draggable: false, hidden: true });
  const box = make("div", { className: "sight-box", hidden: true });
  const view = make("div", { className: "sight-view" }, picture, box);
  element.append(
    make("link", { rel: "stylesheet", href: new URL("panel.css", import.meta.url) }),
    make("div", { className: "row" }, sign, toggle, sharing, audience, unmask),
    problem,
    view,
    make("p", { className: "muted" }, "Drag over the picture to mask a part of it. The key S stops it all."),
  );

  let corner;
  function dragged(event) {
    const { left, top, width, height } = picture.getBoundingClientRect();
    const within = (share) => Math.min(1, Math.max(0, share));
    const point = [within((event.clientX - left) / width), within((event.clientY - top) / height)];
    corner ??= point;
    const start = point.map((share, axis) => Math.min(share, corner[axis]));
    const size = point.map((share, axis) => Math.abs(share - corner[axis]));
    return [...start, ...size].map((share) => Number(share.toFixed(3)));
  }
  picture.onpointerdown = (event) => {
    picture.setPointerCapture(event.pointerId);
    dragged(event);
  };
  picture.onpointermove = (event) => {
    if (!corner) return;
    const [left, top, width, height] = dragged(event).map((share) => `${share * 100}%`);
    Object.assign(box.style, { left, top, width, height });
    box.hidden = false;
  };
  picture.onpointerup = (event) => {
    const mask = dragged(event);
    corner = undefined;
    box.hidden = true;
    if (Math.min(mask[2], mask[3]) >= SMALLEST_MASK) attempt(() => save("masks", [...state.masks, mask]))();
  };

  async function refresh() {
    state = await bea.get("/sight/state");
    const doing = state.watching ? "Watching" : "Not watching";
    sign.textContent = state.stopped ? "Stopped" : `${doing} ${state.source}, ${state.public ? "public" : "private"}`;
    sign.classList.toggle("on", state.watching);
    toggle.textContent = state.stopped ? "Start again" : "Stop (S)";
    sharing.textContent = isSharing() ? "Stop sharing" : "Share a tab or window";
    sharing.disabled = state.stopped;
    audience.textContent = state.public ? "Make it private" : "Make it public";
    audience.hidden = state.on_air;
    unmask.hidden = !state.masks.length;
    const response = state.stopped ? undefined : await fetch("/sight/frame");
    problem.textContent = response?.ok === false ? (await response.json()).detail : state.problem;
    if (response?.ok) {
      const earlier = picture.src;
      picture.src = URL.createObjectURL(await response.blob());
      URL.revokeObjectURL(earlier);
    }
    picture.hidden = !response?.ok;
  }

  (async () => {
    while (isOpen) {
      if (!document.hidden) await refresh().catch(() => undefined); // the skill may be restarting
      await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    }
  })();

  function onKey(event) {
    const isTyping = event.target.closest?.("input, textarea, select, dialog");
    if (event.key.toLowerCase() === "s" && !isTyping && !event.ctrlKey && !event.metaKey) attempt(stop)();
  }
  addEventListener("keydown", onKey);
  return () => {
    isOpen = false;
    removeEventListener("keydown", onKey);
  };
}
