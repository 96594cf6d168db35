import type { Bot } from "mineflayer";
import type { Vec3 } from "vec3";
import { Failure, type Job } from "../job";
import { getAway } from "../motor/fight";
import { near, Spot, walk } from "../motor/walk";
import { cell, feet, isSolid, nameAt, type Point } from "../world/blocks";
import { at } from "../world/names";

const WORLD_TOP = 320;

export async function move_to(
  job: Job,
  to: Point & { range?: number; allowPillaring?: boolean; allowBridging?: boolean },
) {
  await walk(job, near(cell(to), to.range ?? 1.5), { pillaring: to.allowPillaring, bridging: to.allowBridging });
  return `You are at ${at(feet(job.bot))}.`;
}

export async function move_away(job: Job, { distance = 20 }) {
  await getAway(job, feet(job.bot), distance);
  return `You are at ${at(feet(job.bot))}.`;
}

export async function go_to_surface(job: Job) {
  const { bot } = job;
  if (bot.game.dimension.includes("nether")) throw new Failure("NO_SURFACE", "The Nether has no surface.");
  const here = feet(bot);
  // The ground around her, or the bottom of her own shaft would pass for the surface.
  const around = [-2, 2].flatMap((x) => [-2, 2].map((z) => surfaceAt(bot, here.offset(x, 0, z))));
  const level = Math.min(...around);
  const top = here.offset(0, Math.max(level, surfaceAt(bot, here)) - here.y, 0);
  await walk(job, new Spot(top, 2, (spot) => spot.y >= level && spot.y >= surfaceAt(bot, spot)));
  return `You are under the sky, at ${at(feet(bot))}.`;
}

/** The first height with only sky and leaves above it, no lower than `from`. */
function surfaceAt(bot: Bot, from: Vec3): number {
  const probe = from.clone();
  for (probe.y = WORLD_TOP - 1; probe.y >= from.y; probe.y--) {
    if (isSolid(bot, probe) && !/_(leaves|log)$/.test(nameAt(bot, probe))) break;
  }
  return probe.y + 1;
}
