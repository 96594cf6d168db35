// A game version's recipes and drops, by name, for the mind's crafting plans.
import minecraftData from "minecraft-data";
import { latestSupportedVersion } from "mineflayer";
import furnace from "../../furnace.json";
import { toolFor } from "../motor/dig";

type Part = number | null | { id: number };
interface Recipe {
  inShape?: Part[][];
  ingredients?: Part[];
  result: { count: number };
}

/** These can be made too, but she would sooner find them. */
const NATURAL = "stone clay glowstone melon snow_block andesite granite diorite sandstone deepslate terracotta".split(
  " ",
);
const UNNATURAL =
  /^(stripped|infested|suspicious)_|_concrete$|shulker_box$|^(cobblestone|cobbled_deepslate|farmland|dirt_path)$/;

/** For a version that is not known yet, the newest that is. */
export function recipeBook(version: string): object {
  const data = minecraftData(minecraftData.supportedVersions.pc.includes(version) ? version : latestSupportedVersion);
  const nameOf = (part: Part) => data.items[typeof part === "number" ? part : (part?.id ?? -1)]?.name;
  const crafting: Record<string, object[]> = {};
  for (const [id, recipes] of Object.entries(data.recipes as unknown as Record<string, Recipe[]>)) {
    crafting[nameOf(Number(id)) ?? id] = recipes.map(({ inShape, ingredients, result }) => {
      const parts = (inShape?.flat() ?? ingredients ?? []).flatMap((part) => nameOf(part) ?? []);
      const needs = Object.fromEntries(parts.map((name) => [name, parts.filter((part) => part === name).length]));
      const table = inShape ? inShape.length > 2 || inShape.some((row) => row.length > 2) : parts.length > 4;
      return { makes: result.count, needs, table };
    });
  }
  const made = new Set([...Object.keys(crafting), ...Object.values(furnace.smelts)]);
  const mining: Record<string, { block: string; tool?: string }> = {};
  for (const { name, drops, diggable, harvestTools } of data.blocksArray) {
    const isNatural = NATURAL.includes(name) || (name in data.itemsByName && !made.has(name) && !UNNATURAL.test(name));
    for (const item of diggable && isNatural ? drops.flatMap((drop) => nameOf(drop as Part) ?? []) : []) {
      if (item === name || !mining[item]) mining[item] = { block: name, tool: toolFor(data.items, harvestTools) };
    }
  }
  return { type: "recipes", items: Object.keys(data.itemsByName), crafting, mining, ...furnace };
}
