// What she sees, with one ray for each pixel, so that it needs no browser and no graphics card.
import { setImmediate } from "node:timers/promises";
import type { Bot } from "mineflayer";
import { Vec3 } from "vec3";
import { type Colour, colourOf, mixed, rgb } from "./colours";

interface Hit {
  distance: number;
  colour: Colour;
}

const REACH = 48;
const HALF_HEIGHT = Math.tan((35 * Math.PI) / 180); // the game's own field of view is 70 degrees
const EYE_HEIGHT = 1.62;
const MAX_CREATURES = 20;
const AXES = ["x", "y", "z"] as const;
const SHADE = { x: 0.35, y: 0, z: 0.2 };
const BLACK = rgb(0);
const SKY = { day: rgb(0x8fb8ff), night: rgb(0x141a33) };
const CREATURES: Record<string, Colour> = { player: rgb(0x21a6a6), hostile: rgb(0x7a1030) };
const OTHER_CREATURE = rgb(0xf0b9b0);

/** Three bytes a pixel, row by row. */
export async function picture(bot: Bot, columns: number, rows: number): Promise<Buffer> {
  const scene = new Scene(bot);
  const { yaw, pitch } = bot.entity;
  const ahead = new Vec3(-Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), -Math.cos(yaw) * Math.cos(pitch));
  const right = new Vec3(Math.cos(yaw), 0, -Math.sin(yaw));
  const up = right.cross(ahead);
  const pixelSize = (2 * HALF_HEIGHT) / rows;
  const pixels = Buffer.alloc(3 * columns * rows);
  for (let row = 0; row < rows; row++) {
    const middleOfRow = ahead.plus(up.scaled((rows / 2 - row - 0.5) * pixelSize));
    for (let column = 0; column < columns; column++) {
      const ray = middleOfRow.plus(right.scaled((column + 0.5 - columns / 2) * pixelSize)).normalize();
      pixels.set(scene.colourAlong(ray), 3 * (row * columns + column));
    }
    await setImmediate(); // her body goes on meanwhile
  }
  return pixels;
}

class Scene {
  private readonly eye: Vec3;
  private readonly sky: Colour;
  private readonly creatures: { low: Vec3; high: Vec3; colour: Colour }[];
  private readonly blocks = new Map<number, Colour | null>();

  constructor(private readonly bot: Bot) {
    this.eye = bot.entity.position.offset(0, EYE_HEIGHT, 0);
    this.sky = bot.time.isDay === false ? SKY.night : SKY.day;
    this.creatures = Object.values(bot.entities)
      .filter((entity) => entity !== bot.entity && entity.height >= 0.5)
      .sort((one, other) => one.position.distanceTo(this.eye) - other.position.distanceTo(this.eye))
      .slice(0, MAX_CREATURES)
      .map(({ position, width, height, type }) => ({
        low: position.offset(-width / 2, 0, -width / 2),
        high: position.offset(width / 2, height, width / 2),
        colour: CREATURES[type] ?? OTHER_CREATURE,
      }));
  }

  colourAlong(ray: Vec3): Colour {
    const block = this.firstBlock(ray);
    const hit = this.firstCreature(ray, block?.distance ?? REACH) ?? block;
    return hit ? mixed(hit.colour, this.sky, (hit.distance / REACH) ** 2) : this.sky;
  }

  /** It goes from cell to cell, always through the nearest of the three faces ahead. */
  private firstBlock(ray: Vec3): Hit | undefined {
    const cell = this.eye.floored();
    const nextFace = new Vec3(0, 0, 0);
    for (const axis of AXES) {
      const toGo = ray[axis] > 0 ? cell[axis] + 1 - this.eye[axis] : this.eye[axis] - cell[axis];
      nextFace[axis] = ray[axis] ? toGo / Math.abs(ray[axis]) : Infinity;
    }
    for (;;) {
      const level = nextFace.x < nextFace.z ? "x" : "z";
      const axis = nextFace.y < nextFace[level] ? "y" : level;
      const distance = nextFace[axis];
      if (distance > REACH) return undefined;
      cell[axis] += Math.sign(ray[axis]);
      nextFace[axis] += 1 / Math.abs(ray[axis]);
      const colour = this.colourAt(cell);
      const grain = ((cell.x + cell.y + cell.z) & 1) * 0.05; // so that single blocks can be told apart
      if (colour) return { distance, colour: mixed(colour, BLACK, SHADE[axis] + grain) };
    }
  }

  private colourAt(cell: Vec3): Colour | null {
    const state = this.bot.world.getBlockStateId(cell);
    let colour = this.blocks.get(state);
    if (colour === undefined) {
      const block = this.bot.registry.blocksByStateId[state];
      const isSeen = block && (block.boundingBox === "block" || /water|lava|fire$/.test(block.name));
      colour = isSeen ? colourOf(block.name) : null;
      this.blocks.set(state, colour);
    }
    return colour;
  }

  private firstCreature(ray: Vec3, within: number): Hit | undefined {
    for (const { low, high, colour } of this.creatures) {
      let enters = 0;
      let leaves = within;
      for (const axis of AXES) {
        const one = (low[axis] - this.eye[axis]) / ray[axis];
        const other = (high[axis] - this.eye[axis]) / ray[axis];
        enters = Math.max(enters, Math.min(one, other));
        leaves = Math.min(leaves, Math.max(one, other));
      }
      if (enters > 0 && enters < leaves) return { distance: enters, colour };
    }
    return undefined;
  }
}
