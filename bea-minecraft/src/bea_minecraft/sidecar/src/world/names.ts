// What kind of thing a name is.

/** She never breaks these to get somewhere or to build. */
const PRECIOUS =
  /(_door|_trapdoor|_gate|_bed|chest|barrel|shulker_box|furnace|smoker|_table|glass|_pane|torch|lantern|_lamp|_sign|anvil|spawner)$|^(hopper|dispenser|dropper|crafter|brewing_stand|beacon|lectern|jukebox|glowstone|chiseled_bookshelf|decorated_pot)$/;
const MAN_MADE = /(_planks|bricks|_stairs|_slab|_wool|_fence|_wall|_concrete)$|^cobblestone$/;
const REACTS_TO_CLICK =
  /(door|_gate|_bed|chest|barrel|shulker_box|furnace|smoker|_table|_button|anvil)$|^(hopper|dispenser|dropper|crafter|lever|loom|stonecutter|grindstone|note_block|brewing_stand|beacon|repeater|comparator)$/;
const REPLACEABLE =
  /^(air|cave_air|void_air|water|lava|fire|snow|vine|grass|short_grass|tall_grass|fern|large_fern|dead_bush|bush|seagrass|tall_seagrass|leaf_litter)$/;

export const SCAFFOLDING = ["dirt", "cobblestone", "cobbled_deepslate", "netherrack", "andesite", "diorite", "granite"];
export const isPrecious = (name: string) => PRECIOUS.test(name);
export const isManMade = (name: string) => MAN_MADE.test(name);
export const reactsToClick = (name: string) => REACTS_TO_CLICK.test(name);
export const isReplaceable = (name: string) => REPLACEABLE.test(name);
export const isAir = (name: string) => /^(cave_|void_)?air$/.test(name);
export const isLiquid = (name: string) => name === "water" || name === "lava";
export const isContainer = (name: string) => /(chest|barrel|shulker_box)$/.test(name);
export const opensByHand = (name: string) => /(_door|_gate)$/.test(name) && name !== "iron_door";

export function tidy(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/^minecraft:/, "")
    .replaceAll(" ", "_");
}

/** The names that a word means: itself and its deepslate twin, or else a family, as "log" means every log. */
export function meaning(word: string, known: object): string[] {
  const name = tidy(word);
  for (const form of [name, name.replace(/s$/, ""), `${name}s`]) {
    const twin = form.endsWith("_ore") ? [`deepslate_${form}`] : [];
    const names = Object.hasOwn(known, form)
      ? [form, ...twin.filter((each) => each in known)]
      : Object.keys(known).filter((each) => each.endsWith(`_${form}`));
    if (names.length) return names;
  }
  return [];
}

export const at = ({ x, y, z }: { x: number; y: number; z: number }) =>
  `${Math.floor(x)},${Math.floor(y)},${Math.floor(z)}`;

export function listed(counts: Record<string, number>): string {
  const entries = Object.entries(counts).filter(([, count]) => count > 0);
  return entries.map(([name, count]) => `${count} ${name}`).join(", ") || "nothing";
}
