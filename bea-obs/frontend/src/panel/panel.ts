import type { Rehearsal } from "../types";
import { attempt, button, card, type Dashboard, make, note, row, save } from "./dom";
import { type Library, libraryCard } from "./library";

interface Config {
  settings: Record<string, string>;
  link: string;
  model: string;
  moods: string[];
  motions: string[];
  problems: string[];
}

const CHOICES: [setting: string, label: string, options: Record<string, string>][] = [
  ["avatar_backend", "Avatar", { png: "Pictures", model: "VRM model", vtube_studio: "VTube Studio" }],
  ["png_render", "Pictures drawn by", { obs: "OBS source", stage: "Browser source" }],
  ["shot", "Framing", { bust: "Bust", half: "Half", full: "Full" }],
  ["caption_backend", "Captions", { obs: "OBS text source", stage: "Browser source", off: "None" }],
];
const ONLY_FOR: Record<string, string> = { png_render: "png", shot: "model" };
const TEST_LINE = "<do:wave> Hello there! This is how I look and read on stream.";
const RESTART_TRIES = 20;

export default function mount(element: HTMLElement, bea: Dashboard) {
  const preview = make("iframe", { title: "Preview of the stage" });
  Object.assign(preview.style, { width: "100%", aspectRatio: "16 / 9", border: "0", background: "var(--line)" });
  const controls = make("div", { className: "stack" });
  const rest = make("div", { className: "stack" });
  const rehearsal: Rehearsal = {};
  let tried = "";
  const columns = [card("Preview", preview, controls), rest];
  for (const column of columns) Object.assign(column.style, { flex: "1 1 22rem", minWidth: "0", alignSelf: "start" });
  element.append(row(...columns));

  const rehearse = (change: Rehearsal) =>
    preview.contentWindow?.postMessage(Object.assign(rehearsal, change), location.origin);

  async function tryOn(id: string) {
    const [config, library] = await load(bea);
    tried = id;
    const address = `${config.link}?preview${id && `&model=${encodeURIComponent(id)}`}`;
    if (preview.getAttribute("src") !== address) preview.src = address;
    const say = () => bea.send("POST", "/stage/say", { text: TEST_LINE, mood: rehearsal.mood ?? "happy" });
    controls.replaceChildren(
      row(...config.moods.map((mood) => button(bea, mood, () => rehearse({ mood })))),
      row(...config.motions.map((motion) => button(bea, motion, () => rehearse({ motion, take: Date.now() })))),
      row(button(bea, "Say a line on stage", say, "primary"), note("Moods and gestures above show only here.")),
    );
    rest.replaceChildren(
      settingsCard(bea, config, () => tryOn(tried)),
      libraryCard(bea, library, { onStage: config.model, tried, tryOn }),
    );
  }
  return tryOn("");
}

function settingsCard(bea: Dashboard, config: Config, redraw: () => Promise<void>) {
  const { settings } = config;
  const applying = CHOICES.filter(([name]) => [undefined, settings.avatar_backend].includes(ONLY_FOR[name]));
  const choices = applying.map(([name, label, options]) => {
    const select = make("select", {}, ...Object.entries(options).map(([value, text]) => new Option(text, value)));
    select.value = settings[name] ?? "";
    select.onchange = () => attempt(bea, () => save(bea, { [name]: select.value }).then(redraw));
    return make("label", { className: "stack" }, label, select);
  });
  const link = location.origin + config.link;
  const copy = async () => {
    if (!navigator.clipboard) return prompt("The browser source's link", link); // plain HTTP has no clipboard
    await navigator.clipboard.writeText(link);
    bea.toast("Copied. Paste it as the URL of a browser source.");
  };
  return card(
    "On stream",
    row(...choices),
    ...config.problems.map((problem) => make("p", { role: "alert" }, problem)),
    row(button(bea, "Copy the browser source's link", copy), note("It shows the stage, and opens nothing else.")),
  );
}

/** A saved setting restarts the skill, and its routes are gone for a moment. */
async function load(bea: Dashboard, tries = RESTART_TRIES): Promise<[Config, Library]> {
  try {
    return await Promise.all([bea.get<Config>("/stage/config"), bea.get<Library>("/stage/library")]);
  } catch (error) {
    if (!tries) throw error;
    await new Promise((resume) => setTimeout(resume, 250));
    return load(bea, tries - 1);
  }
}
