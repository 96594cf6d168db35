// Choosing food and eating it.
import type { Bot } from "mineflayer";
import type { Item } from "prismarine-item";
import { Failure, type Job } from "../job";
import { hold } from "../world/inventory";

const POISON = ["pufferfish", "spider_eye", "poisonous_potato", "chorus_fruit", "suspicious_stew"];
const LAST_RESORT = ["rotten_flesh", "chicken", "golden_apple", "enchanted_golden_apple"];
const STARVING = 6;

export function bestFood(bot: Bot): Item | undefined {
  const points = ({ name }: Item) => bot.registry.foodsByName[name]?.foodPoints ?? 0;
  const foods = bot.inventory
    .items()
    .filter((item) => points(item) && !POISON.includes(item.name) && !item.name.endsWith("_bucket"))
    .sort((a, b) => points(b) - points(a));
  return foods.find(({ name }) => !LAST_RESORT.includes(name)) ?? (bot.food <= STARVING ? foods[0] : undefined);
}

export async function eat(job: Job): Promise<string> {
  const { bot } = job;
  if (bot.food >= 20) return "You are not hungry.";
  const food = bestFood(bot);
  if (!food) throw new Failure("NO_FOOD", "You have nothing fit to eat.");
  await hold(job, food);
  const before = bot.food;
  bot.activateItem();
  if (!(await job.until(() => bot.food > before, 80)))
    throw new Failure("STALLED", `You could not eat the ${food.name}.`);
  bot.deactivateItem();
  await job.confirm();
  return `You ate ${food.name}. Food is ${bot.food}/20.`;
}
