// Getting somewhere, or saying what is in the way.
import type { Bot } from "mineflayer";
import { goals, type Move, type PartiallyComputedPath } from "mineflayer-pathfinder";
import { Vec3 } from "vec3";
import { Failure, type Job } from "../job";
import { DIRECTIONS, feet, isSolid, middle, nameAt } from "../world/blocks";
import { at, opensByHand } from "../world/names";
import { Terrain, type WalkOptions } from "./terrain";

export const REACH = 4.4;
const EYES = 1.62;
const STUCK_TICKS = 160;
const CLOSE = 12;
const FAR = 32;
let terrain: Terrain | undefined;
/** The doors that she has yet to shut. A trip may end in one. */
const opened = new Map<string, Vec3>();

/** Any cell that passes a test. The search heads for `target`, and expects to end within `slack` of it. */
export class Spot extends goals.Goal {
  constructor(
    readonly target: Vec3,
    private readonly slack: number,
    private readonly passes: (feet: Vec3) => boolean,
  ) {
    super();
  }

  heuristic(node: Move | Vec3): number {
    const { x, y, z } = this.target;
    return Math.max(0, Math.hypot(node.x - x, node.z - z) + Math.abs(node.y - y) - this.slack);
  }

  isEnd({ x, y, z }: Move | Vec3): boolean {
    return this.passes(new Vec3(x, y, z));
  }
}

export const near = (target: Vec3, range: number) =>
  new Spot(target, range, (spot) => spot.distanceTo(target) <= range);
export const inReach = (bot: Bot, target: Vec3) =>
  bot.entity.position.offset(0, EYES, 0).distanceTo(middle(target)) <= REACH;
export const reaching = (target: Vec3, suits = (_spot: Vec3) => true) =>
  new Spot(target, 3, (spot) => spot.offset(0.5, EYES, 0.5).distanceTo(middle(target)) <= REACH - 0.3 && suits(spot));

export async function approach(job: Job, target: Vec3, means: WalkOptions = {}): Promise<void> {
  if (!inReach(job.bot, target)) await walk(job, reaching(target), means);
}

/** Sets her going, and returns what to call each tick and what to call at the end. */
export function startWalking(bot: Bot, goal: goals.Goal, means: WalkOptions, dynamic = false) {
  terrain ??= new Terrain(bot);
  Object.assign(bot.pathfinder, { thinkTimeout: 3000, tickTimeout: 20 });
  bot.pathfinder.setMovements(terrain.allow(means));
  bot.pathfinder.setGoal(goal, dynamic);
  const doors = new Doors(bot);
  const trip = {
    search: "partial",
    tick() {
      doors.tend();
      if (!bot.pathfinder.isMoving()) treadWater(bot);
    },
    end: () => bot.off("path_update", planned),
  };
  function planned({ status, path }: PartiallyComputedPath) {
    trip.search = status;
    detach(path);
    // Close by, half a path is more likely a pointless hole than a head start.
    if (status === "partial" && goal.heuristic(feet(bot) as unknown as Move) < CLOSE) path.length = 0;
    doors.follow(path);
  }
  bot.on("path_update", planned);
  return trip;
}

/** The cell that the search meant, wherever in it she is to stand. */
function cellOf({ hash }: Move): Vec3 {
  const [x = 0, y = 0, z = 0] = hash.split(",").map(Number);
  return new Vec3(x, y, z);
}

/** The pathfinder shifts each step to a standing place and uses it up, though an unfinished search still needs it. */
function detach(path: Move[]): void {
  for (const [index, step] of path.entries()) {
    const work = { toBreak: [...step.toBreak], toPlace: [...step.toPlace] };
    path[index] = Object.assign(Object.create(Object.getPrototypeOf(step)), step, work);
    Object.assign(step, cellOf(step));
  }
}

export async function walk(job: Job, goal: Spot, means: WalkOptions = {}): Promise<void> {
  const { bot } = job;
  await job.eatIfHungry();
  const trip = startWalking(bot, goal, means);
  const left = () => goal.heuristic(feet(bot));
  let [anchor, still, leftAtLastSearch] = [bot.entity.position.clone(), 0, left()];
  try {
    for (;;) {
      const resting = !bot.pathfinder.isMoving();
      if (resting && goal.isEnd(feet(bot)) && (bot.entity.onGround || nameAt(bot, feet(bot)) === "water")) return;
      await job.ticks();
      trip.tick();
      if (bot.targetDigBlock || bot.entity.position.distanceTo(anchor) > 1.4) {
        [anchor, still] = [bot.entity.position.clone(), 0];
        job.alive();
      }
      // A search that ends short still leads her closer, where a new one may see further.
      const endedShort = trip.search !== "partial" && !bot.pathfinder.isMoving() && !goal.isEnd(feet(bot));
      const hopeless = (trip.search === "noPath" && left() < FAR) || (trip.search === "timeout" && means.minor);
      const noCloser = endedShort && trip.search !== "success" && left() > leftAtLastSearch - 1;
      if (hopeless || noCloser || ++still > STUCK_TICKS) throw stuck(bot, goal.target);
      if (endedShort) {
        [trip.search, leftAtLastSearch] = ["partial", left()];
        bot.pathfinder.setGoal(goal);
      }
    }
  } finally {
    trip.end();
    if (!job.stopped) bot.pathfinder.setGoal(null);
  }
}

export function treadWater(bot: Bot): void {
  bot.setControlState("jump", nameAt(bot, bot.entity.position.offset(0, 0.4, 0).floored()) === "water");
}

function stuck(bot: Bot, target: Vec3): Failure {
  const here = feet(bot);
  const { north, south, east, west, up } = DIRECTIONS;
  const around = [north, south, east, west].flatMap((side) => [here.plus(side), here.plus(side).plus(up)]);
  const walls = new Set(around.filter((each) => isSolid(bot, each)).map((each) => nameAt(bot, each)));
  const cause = walls.size ? `In the way: ${[...walls].join(", ")}.` : "It may take blocks to climb or bridge with.";
  return new Failure("BLOCKED", `Stuck at ${at(here)}, with no way to ${at(target)}. ${cause}`);
}

/** Opens the doors on her path, and shuts them behind her. */
class Doors {
  private path: Move[] = [];

  constructor(private readonly bot: Bot) {}

  /** The pathfinder uses this same array, and has moved each step that is in a door to the top of that door. */
  follow(path: Move[]): void {
    this.path = path;
    for (const step of path) {
      const door = this.doorAt(step);
      if (door) Object.assign(step, door.offset(0.5, 0, 0.5));
    }
  }

  tend(): void {
    const ahead = this.path.slice(0, 2).flatMap((step) => this.doorAt(step) ?? []);
    for (const door of ahead) {
      if (opened.has(at(door)) || !inReach(this.bot, door)) continue;
      opened.set(at(door), door);
      this.set(door, true);
    }
    for (const [key, door] of opened) {
      const passed =
        this.bot.entity.position.xzDistanceTo(middle(door)) > 1.2 && !ahead.some((each) => each.equals(door));
      if (passed && opened.delete(key)) this.set(door, false);
    }
  }

  private doorAt(step: Move): Vec3 | undefined {
    const position = cellOf(step);
    return opensByHand(nameAt(this.bot, position)) ? position : undefined;
  }

  private set(position: Vec3, open: boolean): void {
    const door = this.bot.blockAt(position);
    if (!door || !opensByHand(door.name) || !inReach(this.bot, position)) return;
    if (door.getProperties().open !== open) this.bot.activateBlock(door);
  }
}
