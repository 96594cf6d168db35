import type { Bot } from "mineflayer";
import type { Vec3 } from "vec3";
import furnaceData from "../../furnace.json";
import { Failure, type Job } from "../job";
import { setDown } from "../motor/place";
import { approach } from "../motor/walk";
import { blockAt, findBlocks, middle } from "../world/blocks";
import { carried, gainedSince, itemCalled, matching } from "../world/inventory";
import { at, listed, meaning, tidy } from "../world/names";

type Recipe = ReturnType<Bot["recipesAll"]>[number];

const SMELTS: Record<string, string> = furnaceData.smelts;
const FUELS = Object.entries(furnaceData.fuels);
const SMELT_TICKS = 200;

export async function craft_item(job: Job, { item, count = 1 }: { item: string; count?: number }) {
  const { bot } = job;
  const kinds = meaning(item, bot.registry.itemsByName).flatMap((name) => bot.registry.itemsByName[name] ?? []);
  const recipes = kinds.flatMap(({ id }) => bot.recipesAll(id, null, true));
  if (!recipes.length) throw new Failure("NO_RECIPE", `No recipe makes ${tidy(item)}.`);
  const before = carried(bot);
  const made = () => {
    const gained = gainedSince(bot, before);
    return kinds.reduce((sum, { name }) => sum + Math.max(0, gained[name] ?? 0), 0);
  };
  let table: Vec3 | undefined;
  while (made() < count) {
    const recipe =
      recipes.find(
        ({ delta }) =>
          delta.every(({ id, count: change }) => bot.inventory.count(id, null) + change >= 0) &&
          !delta.some(({ id, count: change }) => change < 0 && kinds.some((kind) => kind.id === id)),
      ) ?? ofMixedWood(bot, recipes);
    if (!recipe)
      throw new Failure("MISSING_INGREDIENTS", `You made ${made()} of ${count}, and lack ingredients.`, {
        made: made(),
      });
    if (!bot.inventory.emptySlotCount())
      throw new Failure("INVENTORY_FULL", "You have no room for it. Store or discard something.");
    if (recipe.requiresTable) table ??= await station(job, "crafting_table", "NO_TABLE");
    const soFar = made();
    await job.wait(bot.craft(recipe, 1, recipe.requiresTable && table ? blockAt(bot, table) : undefined));
    await job.confirm();
    if (made() === soFar) throw new Failure("NO_RECIPE", `The server did not accept the recipe for ${tidy(item)}.`);
    job.progress(made(), count, `Made ${made()} of ${count}.`);
  }
  const gained = gainedSince(bot, before);
  return `You made ${listed(Object.fromEntries(kinds.map(({ name }) => [name, gained[name] ?? 0])))}.`;
}

export async function smelt_item(job: Job, order: { item: string; count?: number; fuel?: string }) {
  const { bot } = job;
  // She may name what goes in, or what should come out.
  const source = Object.keys(SMELTS).find((name) => SMELTS[name] === tidy(order.item) && carried(bot)[name]);
  const input = itemCalled(
    bot,
    matching(bot, order.item).some(({ name }) => name in SMELTS) ? order.item : (source ?? order.item),
  );
  if (!(input.name in SMELTS)) throw new Failure("NOT_SMELTABLE", `A furnace does nothing to ${input.name}.`);
  const count = Math.min(order.count ?? 10, bot.inventory.count(input.type, null));
  const fuel = fuelFor(bot, count, input.name, order.fuel);
  const position = await station(job, "furnace", "NO_FURNACE");
  const before = carried(bot);
  const furnace = await job.wait(bot.openFurnace(blockAt(bot, position)));
  const other = furnace.inputItem();
  if (other && other.type !== input.type) {
    throw new Failure("FURNACE_BUSY", `The furnace at ${at(position)} is busy with ${other.name}.`);
  }
  if (furnace.outputItem()) await job.wait(furnace.takeOutput());
  if (furnace.fuelItem() && furnace.fuelItem().type !== fuel.type) await job.wait(furnace.takeFuel());
  await job.wait(furnace.putFuel(fuel.type, null, fuel.count));
  await job.wait(furnace.putInput(input.type, null, count));
  const done = () => furnace.outputItem()?.count ?? 0;
  while (done() < count) {
    const soFar = done();
    job.progress(soFar, count, `Smelted ${soFar} of ${count}; they are in the furnace at ${at(position)}.`);
    if (!(await job.until(() => done() > soFar, 2 * SMELT_TICKS)))
      throw new Failure("STALLED", `The fire went out. ${job.soFar}`);
  }
  await job.wait(furnace.takeOutput());
  await job.confirm();
  furnace.close();
  return `You took ${listed(gainedSince(bot, before))} from the furnace at ${at(position)}.`;
}

/** The game data lists a recipe once for each wood, though the game takes any mixture. */
function ofMixedWood(bot: Bot, recipes: Recipe[]): Recipe | undefined {
  const isPlanks = ({ id }: { id: number }) => bot.registry.items[id]?.name.endsWith("_planks");
  const wooden = recipes.filter(({ inShape }) => inShape?.flat().some(isPlanks));
  const [recipe] = wooden.filter(({ result }) => wooden.filter((other) => other.result.id === result.id).length > 1);
  const planks = matching(bot, "planks").flatMap(({ type, count }) => Array<number>(count).fill(type));
  const lacks = (part: Recipe["result"]) =>
    (isPlanks(part) ? planks.length : bot.inventory.count(part.id, null)) + part.count < 0;
  if (!recipe || recipe.delta.some(lacks)) return;
  const inShape = recipe.inShape.map((row) =>
    row.map((part) => (isPlanks(part) ? { ...part, id: planks.pop() ?? -1 } : part)),
  );
  return { ...recipe, inShape };
}

function fuelFor(bot: Bot, count: number, input: string, wanted?: string): { type: number; count: number } {
  const allowed = wanted ? matching(bot, wanted) : bot.inventory.items();
  for (const [family, smelts] of FUELS) {
    const needed = Math.ceil(count / smelts);
    const enough = matching(bot, family, allowed).find(
      ({ name, type }) =>
        !/^(crimson|warped)/.test(name) && bot.inventory.count(type, null) >= needed + (name === input ? count : 0),
    );
    if (enough) return { type: enough.type, count: needed };
  }
  throw new Failure(
    "NO_FUEL",
    `Smelting ${count} takes ${Math.ceil(count / 8)} coal, or ${Math.ceil(count / 1.5)} planks or logs.`,
  );
}

/** Goes to one nearby, or sets down her own. */
async function station(job: Job, name: string, code: string): Promise<Vec3> {
  const { bot } = job;
  const [own] = matching(bot, name);
  let [position] = findBlocks(bot, [name], own ? 16 : 32, 1);
  const failure = position && (await job.attempt(approach(job, position)));
  if (!position || failure) {
    if (!own) throw failure ?? new Failure(code, `There is no ${name} nearby, and you carry none.`);
    position = await setDown(job, own);
  }
  await bot.lookAt(middle(position), true);
  return position;
}
