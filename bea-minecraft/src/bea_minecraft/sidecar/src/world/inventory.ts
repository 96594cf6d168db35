// What she carries.
import type { Bot } from "mineflayer";
import type { Item } from "prismarine-item";
import { Failure, type Job } from "../job";
import { meaning, SCAFFOLDING, tidy } from "./names";

export function tally(items: Item[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { name, count } of items) counts[name] = (counts[name] ?? 0) + count;
  return counts;
}

export const carried = (bot: Bot) => tally(bot.inventory.items());

export function gainedSince(bot: Bot, before: Record<string, number>): Record<string, number> {
  return Object.fromEntries(Object.entries(carried(bot)).map(([name, count]) => [name, count - (before[name] ?? 0)]));
}

export function matching(bot: Bot, word: string, items = bot.inventory.items()): Item[] {
  const names = meaning(word, bot.registry.itemsByName);
  return items.filter((item) => names.includes(item.name));
}

export function itemCalled(bot: Bot, word: string): Item {
  const [item] = matching(bot, word).sort((a, b) => b.count - a.count);
  if (!item) throw new Failure("NO_ITEM", `You have no ${tidy(word)}.`);
  return item;
}

/** One of little worth. */
export function spareBlock(bot: Bot): Item | undefined {
  const items = bot.inventory.items();
  return (
    items.find(({ name }) => SCAFFOLDING.includes(name)) ?? items.find(({ name }) => /_planks$|^stone$/.test(name))
  );
}

export async function hold(job: Job, item: Item): Promise<void> {
  if (job.bot.heldItem?.type !== item.type) await job.wait(job.bot.equip(item, "hand"));
}

/** Throws up to `count` of them the way she looks, and returns what it threw. */
export async function toss(job: Job, word: string, count = Number.POSITIVE_INFINITY): Promise<[string, number]> {
  const { bot } = job;
  const { name, type } = itemCalled(bot, word);
  const had = bot.inventory.count(type, null);
  await job.wait(bot.toss(type, null, Math.min(count, had)));
  await job.confirm();
  return [name, had - bot.inventory.count(type, null)];
}
