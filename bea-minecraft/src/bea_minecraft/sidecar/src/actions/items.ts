import type { Chest, EquipmentDestination } from "mineflayer";
import { Failure, type Job, Stop } from "../job";
import { eat } from "../motor/eat";
import { approach } from "../motor/walk";
import { blockAt, cell, findBlocks, middle, type Point } from "../world/blocks";
import { itemCalled, matching, tally, toss } from "../world/inventory";
import { at, isContainer, listed, tidy } from "../world/names";

type Transfer = Partial<Point> & { item: string; count?: number };

const CONTAINER_RADIUS = 32;
const WORN: [RegExp, EquipmentDestination][] = [
  [/helmet$|^carved_pumpkin$/, "head"],
  [/chestplate$|^elytra$/, "torso"],
  [/leggings$/, "legs"],
  [/boots$/, "feet"],
];

export const eat_food = eat;

export async function equip_item(job: Job, order: { item: string; destination?: string }) {
  const item = itemCalled(job.bot, order.item);
  const worn = WORN.find(([pattern]) => pattern.test(item.name))?.[1];
  const hand = item.name === "shield" ? "offhand" : "mainhand";
  const destination = order.destination ?? (worn ? "armor" : hand);
  const place = { armor: worn, offhand: "off-hand" as const, mainhand: "hand" as const }[destination];
  if (!place) throw new Failure("NO_ITEM", `${item.name} cannot be worn.`);
  await job.wait(job.bot.equip(item, place));
  await job.confirm();
  return `You have the ${item.name} on your ${place}.`;
}

export async function discard_item(job: Job, { item, count }: { item: string; count?: number }) {
  await job.bot.look(job.bot.entity.yaw, 0.3, true); // far enough not to pick it up again
  await job.ticks();
  const [name, thrown] = await toss(job, item, count);
  return `You threw away ${thrown} ${name}.`;
}

export async function view_container(job: Job, where: Partial<Point>) {
  const { window, label } = await open(job, where);
  return `In ${label}: ${listed(tally(window.containerItems()))}.`;
}

export async function store_item(job: Job, order: Transfer) {
  itemCalled(job.bot, order.item);
  const { window, label } = await open(job, order);
  const { moved, whole } = await move(job, window, order, "deposit");
  if (!whole) throw new Failure("CONTAINER_FULL", `You stored ${moved}, and then ${label} was full.`);
  return `You stored ${moved} in ${label}.`;
}

export async function retrieve_item(job: Job, order: Transfer) {
  const { window, label } = await open(job, order);
  if (!matching(job.bot, order.item, window.containerItems()).length) {
    const inside = listed(tally(window.containerItems()));
    throw new Failure("NOT_IN_CONTAINER", `There is no ${tidy(order.item)} in ${label}. It holds ${inside}.`);
  }
  const { moved, whole } = await move(job, window, order, "withdraw");
  if (!whole) throw new Failure("INVENTORY_FULL", `You took ${moved}, and then your inventory was full.`);
  return `You took ${moved} from ${label}.`;
}

async function move(job: Job, window: Chest, { item, count }: Transfer, way: "deposit" | "withdraw") {
  const source = () => matching(job.bot, item, way === "deposit" ? window.items() : window.containerItems());
  const before = tally(source());
  let [wanted, whole] = [count ?? Number.POSITIVE_INFINITY, true];
  try {
    for (const { type, count: size } of source().map((stack) => ({ ...stack }))) {
      if (wanted > 0) await job.wait(window[way](type, null, Math.min(wanted, size)));
      wanted -= size;
    }
  } catch (error) {
    if (error instanceof Stop || !/full/.test(String(error))) throw error;
    whole = false;
    const [start, end] = way === "deposit" ? [window.inventoryStart, window.inventoryEnd] : [0, window.inventoryStart];
    await job.wait(job.bot.putSelectedItemRange(start, end, window, null));
  }
  await job.confirm();
  const after = tally(source());
  const moved = Object.entries(before).map(([name, had]) => [name, had - (after[name] ?? 0)]);
  return { moved: listed(Object.fromEntries(moved)), whole };
}

/** The job's end closes it. */
async function open(job: Job, { x, y, z }: Partial<Point>) {
  const { bot } = job;
  const given = x !== undefined && y !== undefined && z !== undefined ? cell({ x, y, z }) : undefined;
  const position =
    given ?? findBlocks(bot, Object.keys(bot.registry.blocksByName).filter(isContainer), CONTAINER_RADIUS, 1)[0];
  if (!position) throw new Failure("NO_CONTAINER", `There is no chest or barrel within ${CONTAINER_RADIUS} blocks.`);
  const block = blockAt(bot, position);
  if (!isContainer(block.name))
    throw new Failure("NO_CONTAINER", `There is ${block.name} at ${at(position)}, not a chest.`);
  await approach(job, position);
  await bot.lookAt(middle(position), true);
  return { window: (await job.wait(bot.openContainer(block))) as Chest, label: `the ${block.name} at ${at(position)}` };
}
