// What a path may go through, break and build.
import type { Bot } from "mineflayer";
import { type Move, Movements, type SafeBlock } from "mineflayer-pathfinder";
import { Vec3 } from "vec3";
import { nameAt } from "../world/blocks";
import { isManMade, isPrecious, opensByHand, SCAFFOLDING } from "../world/names";

export interface WalkOptions {
  mining?: boolean;
  pillaring?: boolean;
  bridging?: boolean;
  /** Not worth setting off without a whole path. */
  minor?: boolean;
  /** Cells that the path must neither break nor fill. */
  spare?: (position: Vec3) => boolean;
  /** Items that it must not spend. */
  keep?: string[];
}

const FORBIDDEN = 100;
const RELUCTANT = 40; // she walks a long way round before she goes through someone's wall
const HARMFUL = ["cactus", "sweet_berry_bush", "powder_snow", "magma_block", "campfire", "soul_fire", "wither_rose"];

/** The pathfinder takes a door for a wall. Here it is a way through, entered straight on. */
export class Terrain extends Movements {
  private readonly doors = new Set<number>();

  constructor(private readonly body: Bot) {
    super(body);
    for (const { id, name } of body.registry.blocksArray) {
      if (isPrecious(name)) this.blocksCantBreak.add(id);
      if (opensByHand(name)) this.doors.add(id);
      if (HARMFUL.includes(name)) this.blocksToAvoid.add(id);
    }
    this.allowParkour = false;
  }

  allow({ mining = true, pillaring = true, bridging = true, spare = () => false, keep = [] }: WalkOptions): this {
    const { itemsByName } = this.body.registry;
    const spendable = pillaring || bridging ? SCAFFOLDING.filter((name) => !keep.includes(name)) : [];
    this.canDig = mining;
    this.allow1by1towers = pillaring;
    this.scafoldingBlocks = spendable.flatMap((name) => itemsByName[name]?.id ?? []);
    this.exclusionAreasBreak = [
      (block) => {
        if (spare(block.position)) return FORBIDDEN;
        return isManMade(block.name) ? RELUCTANT : 0;
      },
    ];
    this.exclusionAreasPlace = [(block) => (block.position && spare(block.position) ? FORBIDDEN : 0)];
    this.bridging = bridging;
    return this;
  }

  private bridging = true;

  override getBlock(position: Vec3, dx: number, dy: number, dz: number): SafeBlock {
    const block = super.getBlock(position, dx, dy, dz);
    if (block.name === "water") block.height += 1; // it holds her up, so a bank is one step and not two
    if (!this.doors.has(block.type)) return block;
    return Object.assign(block, { safe: true, physical: false, height: block.position.y });
  }

  override getNeighbors(from: Move): Move[] {
    const isDoor = ({ x, y, z }: Move) => opensByHand(nameAt(this.body, new Vec3(x, y, z)));
    const isWater = (up: number) => nameAt(this.body, new Vec3(from.x, from.y + up, from.z)) === "water";
    if (isWater(0) && isWater(1)) {
      // The pathfinder knows no way up through water, and she should take no other.
      const Step = from.constructor as new (...parts: number[]) => Move;
      return [new Step(from.x, from.y + 1, from.z, from.remainingBlocks, 1)];
    }
    return super.getNeighbors(from).filter((to) => {
      if (from.x !== to.x && from.z !== to.z) return !isDoor(from) && !isDoor(to);
      return this.bridging || !to.toPlace.length || (from.x === to.x && from.z === to.z);
    });
  }
}
