// Finding blocks, quickly enough not to cost her a tick.
import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import { Vec3 } from "vec3";
import { Failure } from "../job";
import { at, meaning } from "./names";

export interface Point {
  x: number;
  y: number;
  z: number;
}

/** A section's blocks are one `value`, or a `palette` of a few, or anything. */
interface Column {
  minY: number;
  sections: { data: { value?: number; palette?: number[]; get(index: number): number } }[];
}

export const DIRECTIONS = {
  down: new Vec3(0, -1, 0),
  north: new Vec3(0, 0, -1),
  south: new Vec3(0, 0, 1),
  west: new Vec3(-1, 0, 0),
  east: new Vec3(1, 0, 0),
  up: new Vec3(0, 1, 0),
};
export type Direction = keyof typeof DIRECTIONS;
export const SIDES = Object.values(DIRECTIONS);
const SECTION_RADIUS = 14; // from its middle to a corner

export const cell = ({ x, y, z }: Point) => new Vec3(x, y, z).floored();
export const middle = (position: Vec3) => position.offset(0.5, 0.5, 0.5);
/** The cell that she stands in, even on a path or a slab. */
export const feet = (bot: Bot) => bot.entity.position.offset(0, 0.2, 0).floored();
export const isSolid = (bot: Bot, position: Vec3) => kindAt(bot, position)?.boundingBox === "block";
export const nameAt = (bot: Bot, position: Vec3) => kindAt(bot, position)?.name ?? "air";
export const isExposed = (bot: Bot, position: Vec3) => SIDES.some((side) => !isSolid(bot, position.plus(side)));

function kindAt(bot: Bot, position: Vec3) {
  return bot.registry.blocksByStateId[bot.world.getBlockStateId(position)];
}

export function blockAt(bot: Bot, position: Vec3): Block {
  const block = bot.blockAt(position);
  if (!block) throw new Failure("TARGET_TOO_FAR", `${at(position)} is too far away to see. Go closer first.`);
  return block;
}

export function blockNames(bot: Bot, word: string): string[] {
  const names = meaning(word, bot.registry.blocksByName);
  if (!names.length) throw new Failure("NOT_FOUND", `There is no block called ${word}.`);
  return names;
}

/** Nearest first. */
export function findBlocks(bot: Bot, names: string[], radius: number, count: number, exposed = false): Vec3[] {
  const states = new Set<number>();
  for (const { minStateId = 0, maxStateId = -1 } of names.flatMap((name) => bot.registry.blocksByName[name] ?? [])) {
    for (let state = minStateId; state <= maxStateId; state++) states.add(state);
  }
  const here = feet(bot);
  const found: { position: Vec3; distance: number }[] = [];
  let limit = radius;
  for (const { corner, data, nearest } of sectionsAround(bot, here, radius)) {
    if (nearest > limit) break;
    const kinds = data.palette ?? (data.value === undefined ? undefined : [data.value]);
    if (kinds && !kinds.some((state) => states.has(state))) continue;
    for (let index = 0; index < 4096; index++) {
      if (!states.has(data.get(index))) continue;
      const position = corner.offset(index & 15, index >> 8, (index >> 4) & 15);
      const distance = position.distanceTo(here);
      if (distance <= limit && (!exposed || isExposed(bot, position))) found.push({ position, distance });
    }
    found.sort((a, b) => a.distance - b.distance).splice(count);
    limit = found[count - 1]?.distance ?? radius;
  }
  return found.map(({ position }) => position);
}

function sectionsAround(bot: Bot, here: Vec3, radius: number) {
  const sections = [];
  for (let x = (here.x - radius) >> 4; x <= (here.x + radius) >> 4; x++) {
    for (let z = (here.z - radius) >> 4; z <= (here.z + radius) >> 4; z++) {
      const column = bot.world.getColumn(x, z) as unknown as Column | undefined;
      for (const [index, { data }] of column?.sections.entries() ?? []) {
        const corner = new Vec3(x * 16, (column?.minY ?? 0) + index * 16, z * 16);
        sections.push({ corner, data, nearest: corner.offset(8, 8, 8).distanceTo(here) - SECTION_RADIUS });
      }
    }
  }
  return sections.sort((a, b) => a.nearest - b.nearest);
}
