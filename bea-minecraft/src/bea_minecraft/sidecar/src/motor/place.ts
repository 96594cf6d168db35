// Putting one block in one cell, the right way round.
import type { Bot } from "mineflayer";
import type { Item } from "prismarine-item";
import type { Vec3 } from "vec3";
import { Failure, type Job, Stop } from "../job";
import { blockAt, DIRECTIONS, type Direction, feet, isSolid, middle, nameAt, SIDES } from "../world/blocks";
import { hold } from "../world/inventory";
import { at, isReplaceable, reactsToClick } from "../world/names";
import type { WalkOptions } from "./terrain";
import { inReach, reaching, walk } from "./walk";

/** A block's states, as in `oak_stairs[facing=east,half=top]`. */
export type States = Record<string, string | undefined>;

const FACES_AS_SHE_DOES = /(_stairs|_door|_gate|_bed|observer|campfire)$/; // the rest turn to face her
const HANGS = /(torch|ladder|_button|lever|_sign|_banner)$/;
const STANDS = /(torch|_door|_bed|_carpet|_sapling|_pressure_plate|rail)$/;

const heading = ({ facing }: States): Vec3 | undefined => DIRECTIONS[facing as Direction];

/** From the cell, towards a block that she can place against to get those states. */
export function supportFor(bot: Bot, position: Vec3, name: string, states: States): Vec3 | undefined {
  const facing = heading(states);
  const upper = states.half === "top" || states.type === "top";
  const suits = (side: Vec3) => {
    if (facing && HANGS.test(name)) return side.plus(facing).norm() === 0;
    if (STANDS.test(name)) return side.y < 0 || (name.endsWith("torch") && side.y === 0);
    if (states.axis) return side[states.axis as "x" | "y" | "z"] !== 0;
    return /_(stairs|slab|trapdoor)$/.test(name) ? side.y !== (upper ? -1 : 1) : true;
  };
  const sides = SIDES.filter((side) => suits(side) && isSolid(bot, position.plus(side)));
  return sides.find((side) => !reactsToClick(nameAt(bot, position.plus(side)))) ?? sides[0];
}

export function standsIn(bot: Bot, position: Vec3): boolean {
  const { x, y, z } = bot.entity.position.minus(position);
  return Math.abs(x - 0.5) < 0.8 && Math.abs(z - 0.5) < 0.8 && y < 1 && y > -1.8;
}

interface PlaceOptions extends WalkOptions {
  /** Cells that she should not stand in. */
  avoid?: (position: Vec3) => boolean;
}

export async function place(job: Job, position: Vec3, item: Item, states: States = {}, manner: PlaceOptions = {}) {
  const { bot } = job;
  if (!inReach(bot, position) || standsIn(bot, position)) {
    const taken = (spot: Vec3) => spot.equals(position) || manner.avoid?.(spot);
    const clear = (spot: Vec3) => !taken(spot) && !taken(spot.offset(0, 1, 0));
    await walk(job, reaching(position, clear), manner);
    if (standsIn(bot, position)) await centre(job);
  }
  const side = supportFor(bot, position, item.name, states);
  if (!side) throw new Failure("NO_SUPPORT", `There is nothing beside ${at(position)} to place ${item.name} against.`);
  await hold(job, item);
  const facing = HANGS.test(item.name) ? undefined : heading(states);
  const eyes = bot.entity.position.offset(0, 1.62, 0);
  const gaze = facing ? eyes.plus(facing.scaled(FACES_AS_SHE_DOES.test(item.name) ? 5 : -5)) : middle(position);
  await bot.lookAt(gaze, true);
  await job.ticks(2); // the server must have the turn of her head, and a player is no quicker
  await placeAgainst(job, position, side, states.half ?? states.type ?? "bottom");
}

/** With what she holds, from where she is. It returns once the server has the block. */
export async function placeAgainst(job: Job, position: Vec3, side: Vec3, half = "bottom"): Promise<void> {
  const { bot } = job;
  const against = blockAt(bot, position.plus(side));
  const sneaks = reactsToClick(against.name);
  if (sneaks) {
    bot.setControlState("sneak", true);
    await job.ticks();
  }
  try {
    await job.wait(
      bot._placeBlockWithOptions(against, side.scaled(-1), { half, forceLook: "ignore", swingArm: "right" }),
    );
    job.alive();
  } catch (error) {
    if (error instanceof Stop) throw error;
    const other = bot.nearestEntity((each) => each.name !== "item" && each.position.distanceTo(middle(position)) < 1.6);
    if (other) throw new Failure("BODY_IN_THE_WAY", `${other.username ?? other.name} stands in ${at(position)}.`);
    throw new Failure("NOT_PLACED", `The server refused a block at ${at(position)}. The place may be protected.`);
  } finally {
    if (sneaks) bot.setControlState("sneak", false);
  }
}

/** Steps to the middle of her cell, so that no part of her is in the next one. */
export async function centre(job: Job): Promise<void> {
  const { bot } = job;
  const goal = middle(feet(bot));
  for (let tick = 0; tick < 30 && bot.entity.position.xzDistanceTo(goal) > 0.12; tick++) {
    await bot.lookAt(goal, true);
    bot.setControlState("sneak", true);
    bot.setControlState("forward", true);
    await job.ticks();
  }
  bot.clearControlStates();
}

/** Sets down a table or a furnace beside her, and returns where. */
export async function setDown(job: Job, item: Item): Promise<Vec3> {
  const { bot } = job;
  const steps = [-2, -1, 0, 1, 2];
  const [spot] = steps
    .flatMap((x) => steps.flatMap((z) => [0, 1, -1, 2].map((y) => feet(bot).offset(x, y, z))))
    .filter((each) => isReplaceable(nameAt(bot, each)) && !standsIn(bot, each) && supportFor(bot, each, item.name, {}))
    .sort(
      (a, b) =>
        Number(isSolid(bot, b.offset(0, -1, 0))) - Number(isSolid(bot, a.offset(0, -1, 0))) ||
        a.distanceTo(feet(bot)) - b.distanceTo(feet(bot)),
    );
  if (!spot) throw new Failure("BLOCKED", `There is no room here to set down the ${item.name}.`);
  await place(job, spot, item);
  return spot;
}
