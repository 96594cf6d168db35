import type { Bot } from "mineflayer";
import type { Vec3 } from "vec3";
import { Failure, type Job } from "../job";
import { collect, dig, requireTool } from "../motor/dig";
import { centre } from "../motor/place";
import { inReach } from "../motor/walk";
import {
  blockAt,
  blockNames,
  cell,
  feet,
  findBlocks,
  isExposed,
  isSolid,
  nameAt,
  type Point,
  SIDES,
} from "../world/blocks";
import { carried, gainedSince } from "../world/inventory";
import { at, isAir, isLiquid, isManMade, isPrecious, listed } from "../world/names";

const MAX_VEIN = 32;
const MAX_MISSES = 5;
const SHORT_WALK = 16;
const DROP_RADIUS = 8;

export async function mine_block(job: Job, point: Point) {
  const { bot } = job;
  const block = blockAt(bot, cell(point));
  if (isAir(block.name)) throw new Failure("NOTHING_THERE", `There is only air at ${at(point)}.`);
  if (isPrecious(block.name) && !/^(crafting_table|(wall_)?torch)$/.test(block.name)) {
    throw new Failure("PROTECTED", `You do not break a ${block.name}: it may be someone's.`);
  }
  requireTool(bot, block);
  const round = new MiningRound(job);
  await round.take(block.position);
  const rest = /_(log|ore|stem)$/.test(block.name) ? vein(bot, block.position, block.name) : [];
  await round.takeUpTo(rest.length + 1, () => rest.filter((each) => nameAt(bot, each) === block.name));
  return round.summary;
}

export async function find_block(
  job: Job,
  { block, count = 7, radius = 48 }: { block: string; count?: number; radius?: number },
) {
  const { bot } = job;
  const names = blockNames(bot, block === "cobblestone" ? "stone" : block).filter((name) => !isPrecious(name));
  if (!names.length) throw new Failure("PROTECTED", `You do not break a ${block}: it may be someone's.`);
  const inPlainSight = () => findBlocks(bot, names, Math.min(radius, SHORT_WALK), 30, true);
  const candidates = () =>
    [...findBlocks(bot, names, radius, 200), ...inPlainSight()].filter((each) => !isPartOfBuilding(bot, each));
  const [first] = candidates();
  if (!first) throw new Failure("NONE_FOUND", `There is no ${block} within ${radius} blocks. Look somewhere else.`);
  requireTool(bot, blockAt(bot, first));
  const round = new MiningRound(job);
  const obstacle = await round.takeUpTo(count, candidates);
  if (round.mined >= count) return round.summary;
  const why = obstacle?.message ?? `There is no more within ${radius} blocks.`;
  throw new Failure(round.mined ? "NOT_ENOUGH" : "NONE_REACHABLE", `${round.summary} You wanted ${count}. ${why}`);
}

export async function mine_down(job: Job, { depth }: { depth: number }) {
  const { bot } = job;
  const before = carried(bot);
  await job.until(() => bot.entity.onGround, 40);
  await centre(job);
  for (let dug = 0; dug < depth; dug++) {
    const under = feet(bot).offset(0, -1, 0);
    const liquid = SIDES.map((side) => nameAt(bot, under.plus(side))).find(isLiquid);
    const danger = liquid ?? ([1, 2, 3].some((y) => isSolid(bot, under.offset(0, -y, 0))) ? undefined : "a drop");
    if (danger) throw new Failure("DANGER", `You stopped after ${dug} blocks: there is ${danger} below.`);
    await dig(job, under);
    await job.until(() => feet(bot).y <= under.y && bot.entity.onGround, 40);
    job.progress(dug + 1, depth, `Dug ${dug + 1} of ${depth} down.`);
  }
  await collect(job, feet(bot), 2);
  return `You are at ${at(feet(bot))}, and got ${listed(gainedSince(bot, before))}.`;
}

export async function pickup_items(job: Job, { radius = 6 }) {
  const { bot } = job;
  const before = carried(bot);
  const left = await collect(job, bot.entity.position.clone(), radius);
  await job.confirm();
  const got = listed(gainedSince(bot, before));
  if (left && !bot.inventory.emptySlotCount()) throw inventoryFull(`You picked up ${got}.`);
  if (got !== "nothing") return `You picked up ${got}.${left ? ` ${left} more are out of reach.` : ""}`;
  throw left
    ? new Failure("UNREACHABLE", "You cannot get to them.")
    : new Failure("NO_DROPS", `Nothing lies within ${radius} blocks.`);
}

const inventoryFull = (soFar: string) =>
  new Failure("INVENTORY_FULL", `${soFar} Your inventory is full. Store or discard something.`);

/** A round of mining: all that is in reach, then the drops, then on. */
class MiningRound {
  mined = 0;
  private readonly before: Record<string, number>;
  private readonly missed = new Set<string>();

  constructor(private readonly job: Job) {
    this.before = carried(job.bot);
  }

  get summary(): string {
    return `You mined ${this.mined} and got ${listed(gainedSince(this.job.bot, this.before))}.`;
  }

  async take(position: Vec3): Promise<void> {
    requireTool(this.job.bot, blockAt(this.job.bot, position)); // one may have worn out
    await dig(this.job, position);
    this.mined++;
  }

  /** Returns the last thing that stood in her way. */
  async takeUpTo(count: number, candidates: () => Vec3[]): Promise<Failure | undefined> {
    const { job } = this;
    let obstacle: Failure | undefined;
    let uncollected = this.mined > 0;
    for (;;) {
      const more = this.mined < count && this.missed.size < MAX_MISSES;
      const next = more ? this.easiest(candidates()) : undefined;
      if (uncollected && !(next && inReach(job.bot, next) && isExposed(job.bot, next))) {
        await job.ticks(2); // the last drop is on its way to her
        const left = await collect(job, job.bot.entity.position.clone(), DROP_RADIUS);
        await job.confirm();
        if (left && !job.bot.inventory.emptySlotCount()) throw inventoryFull(this.summary);
        uncollected = false;
        continue;
      }
      if (!next) return obstacle;
      const failure = await job.attempt(this.take(next));
      if (failure) this.missed.add(at(next));
      obstacle = failure ?? obstacle;
      uncollected ||= !failure;
      job.progress(this.mined, count, `Mined ${this.mined} of ${count}.`);
    }
  }

  private easiest(positions: Vec3[]): Vec3 | undefined {
    const { bot } = this.job;
    const here = feet(bot);
    const effort = (position: Vec3) => {
      const underfoot = position.x === here.x && position.z === here.z && position.y < here.y;
      const climb = Math.max(0, position.y - here.y - 4, here.y - position.y);
      return position.xzDistanceTo(here) + 3 * climb + (isExposed(bot, position) ? 0 : 12) + (underfoot ? 12 : 0);
    };
    const efforts = positions.filter((each) => !this.missed.has(at(each))).map((each) => [each, effort(each)] as const);
    return efforts.sort((a, b) => a[1] - b[1])[0]?.[0];
  }
}

function isPartOfBuilding(bot: Bot, position: Vec3): boolean {
  const built = (name: string) => (isManMade(name) && name !== "cobblestone") || /(glass|_pane|_door)$/.test(name);
  return SIDES.some((side) => built(nameAt(bot, position.plus(side))));
}

/** The blocks of that name that touch `start` or each other, corners too. */
function vein(bot: Bot, start: Vec3, name: string): Vec3[] {
  const found = new Map([[at(start), start]]);
  const steps = [-1, 0, 1];
  for (const position of found.values()) {
    for (const next of steps.flatMap((x) => steps.flatMap((y) => steps.map((z) => position.offset(x, y, z))))) {
      if (found.size < MAX_VEIN && nameAt(bot, next) === name && !isPartOfBuilding(bot, next))
        found.set(at(next), next);
    }
  }
  return [...found.values()].slice(1);
}
