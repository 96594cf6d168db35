import type { Frame, Look, Rehearsal } from "../types";
import { follow, frame } from "./feed";
import { Life } from "./life";
import { showPictures } from "./pictures";

const LETTER_WIDTH = 0.6; // in font sizes
const query = new URLSearchParams(location.search);
/** In the dashboard's panel, which shows her whoever draws her on stream. */
const isPreview = query.has("preview");
const element = (id: string) => document.getElementById(id) as HTMLElement;

let look: Look | undefined;
let rehearsal: Rehearsal = {};

follow(dress, drawCaption);
addEventListener("resize", drawCaption);
addEventListener("message", (message) => {
  if (isPreview && message.origin === location.origin) rehearsal = message.data;
});

function dress(given: Look) {
  if (look) {
    if (JSON.stringify(given) !== JSON.stringify(look)) location.reload();
    return;
  }
  look = given;
  document.body.style.backgroundColor = look.background;
  element("captions").hidden = !(look.shows_captions || isPreview);
  element("avatar").hidden = !(look.shows_avatar || isPreview);
  if (!element("avatar").hidden) animate(look);
}

function drawCaption() {
  if (!look) return;
  const captions = element("captions");
  const scale = Math.min(1, captions.clientWidth / (look.text_line_width * look.text_font_size * LETTER_WIDTH));
  captions.style.fontSize = `${frame.font_size * scale}px`;
  element("said").textContent = frame.caption;
  element("unsaid").textContent = frame.unsaid;
}

async function animate(look: Look) {
  const model = await loadModel(look).catch((error) => {
    console.warn("The model cannot be shown.", error);
    if (isPreview) element("fault").textContent = `This model cannot be shown: ${error.message}`;
  });
  const draw = model ?? showPictures(element("avatar"), look);
  const life = new Life((name) => Boolean(model) && name in look.clips);
  const gap = look.max_fps ? 1000 / look.max_fps : 0;
  let due = 0;
  const tick = (now: number) => {
    requestAnimationFrame(tick);
    if (now < due) return;
    due = Math.max(due + gap, now);
    const shown: Frame = frame.state === "talking" ? frame : { ...frame, ...rehearsal };
    life.advance(shown, now / 1000);
    draw(shown, life);
    Object.assign(document.body.dataset, {
      avatar: model ? "model" : "pictures",
      mood: shown.mood,
      state: shown.state,
    });
  };
  requestAnimationFrame(tick);
}

async function loadModel(look: Look) {
  // One that is being tried on comes from the library, which only the owner can open.
  const tried = query.get("model");
  const library = tried && (await (await fetch("/stage/library")).json());
  const model = library ? library.models.find(({ id }: { id: string }) => id === tried) : look.model;
  return model ? (await import("./model")).showModel(element("avatar"), look, model) : undefined;
}
