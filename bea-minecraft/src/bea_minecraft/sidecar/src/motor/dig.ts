// Breaking blocks, and picking up what falls.
import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Entity } from "prismarine-entity";
import type { Vec3 } from "vec3";
import { Failure, type Job } from "../job";
import { blockAt, nameAt, SIDES } from "../world/blocks";
import { hold } from "../world/inventory";
import { at, isAir, isLiquid } from "../world/names";
import type { WalkOptions } from "./terrain";
import { approach, Spot, walk } from "./walk";

const TIERS = ["wooden", "stone", "iron", "diamond"];
const PICKUP_TICKS = 50; // a thrown item cannot be taken for 40

/** The humblest tool that gets a drop from a block, if it takes one. */
export function toolFor(items: Bot["registry"]["items"], harvestTools: object = {}): string | undefined {
  const tools = Object.keys(harvestTools).flatMap((id) => items[Number(id)]?.name ?? []);
  return TIERS.flatMap((tier) => tools.filter((tool) => tool.startsWith(tier)))[0] ?? tools[0];
}

export function requireTool(bot: Bot, block: Block): void {
  if (!block.harvestTools || bot.inventory.items().some((item) => block.canHarvest(item.type))) return;
  const tool = toolFor(bot.registry.items, block.harvestTools);
  throw new Failure("WRONG_TOOL", `${block.name} drops nothing without a ${tool} or better.`);
}

export async function dig(job: Job, position: Vec3, means: WalkOptions = {}): Promise<void> {
  const { bot } = job;
  await approach(job, position, means);
  await job.eatIfHungry();
  const block = blockAt(bot, position);
  if (isAir(block.name)) return; // the way there went through it
  if (!block.diggable || isLiquid(block.name)) throw new Failure("PROTECTED", `${block.name} cannot be broken.`);
  if (SIDES.some((side) => side.y >= 0 && nameAt(bot, position.plus(side)) === "lava")) {
    throw new Failure("DANGER", `There is lava behind the ${block.name} at ${at(position)}.`);
  }
  await holdBestTool(job, block);
  await job.until(() => bot.entity.onGround, 10); // in the air it takes five times as long
  const working = setInterval(() => job.alive(), 1000);
  await job.wait(bot.dig(block, true)).finally(() => clearInterval(working));
  await job.confirm();
  job.alive();
  const fellIn = /sand|gravel|powder/.test(block.name);
  if (nameAt(bot, position) === block.name && !fellIn) {
    throw new Failure("PROTECTED", `The server put the ${block.name} at ${at(position)} back. The place is protected.`);
  }
}

async function holdBestTool(job: Job, block: Block): Promise<void> {
  const time = (type: number | null) => block.digTime(type, false, false, false);
  const useful = job.bot.inventory
    .items()
    .filter(({ type }) => (block.harvestTools ? block.canHarvest(type) : time(type) < time(null)));
  const [best] = useful.sort((a, b) => time(a.type) - time(b.type));
  if (best) await hold(job, best);
}

/** Walks over each item within `radius` of `centre`. Returns how many she had to leave. */
export async function collect(job: Job, centre: Vec3, radius: number): Promise<number> {
  const { bot } = job;
  const left = new Set<Entity>();
  for (;;) {
    const drop = bot.nearestEntity(
      (entity) => entity.name === "item" && !left.has(entity) && entity.position.distanceTo(centre) <= radius,
    );
    if (!drop) return left.size;
    await job.until(() => !drop.isValid || nameAt(bot, drop.position.offset(0, -0.3, 0)) !== "air", 20);
    if (!drop.isValid) continue;
    const { x, y, z } = drop.position;
    const touches = (spot: Vec3) =>
      Math.max(Math.abs(spot.x + 0.5 - x), Math.abs(spot.z + 0.5 - z)) <= 1.1 && y > spot.y - 0.4 && y < spot.y + 2.2;
    const failed = await job.attempt(
      walk(job, new Spot(drop.position.floored(), 1, touches), { pillaring: false, minor: true }),
    );
    const hasMoved = () => Math.hypot(drop.position.x - x, drop.position.y - y, drop.position.z - z) > 0.7;
    if (!(await job.until(() => !drop.isValid || hasMoved(), failed ? 0 : PICKUP_TICKS))) left.add(drop);
    job.alive();
  }
}
