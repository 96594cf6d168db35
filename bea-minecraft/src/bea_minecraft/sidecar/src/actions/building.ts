// The mind has turned ops, templates, scripts and rotation into plain layers.
import type { Bot } from "mineflayer";
import type { Block } from "prismarine-block";
import type { Vec3 } from "vec3";
import { Failure, type Job } from "../job";
import { dig } from "../motor/dig";
import { place, type States, standsIn, supportFor } from "../motor/place";
import { inReach } from "../motor/walk";
import { blockAt, blockNames, cell, isSolid, nameAt, type Point } from "../world/blocks";
import { carried, spareBlock } from "../world/inventory";
import { at, isAir, isLiquid, isPrecious, isReplaceable, listed } from "../world/names";

interface Order {
  origin: Point;
  palette: Record<string, string>;
  layers: string[][];
  /** Left out, she empties only the cells that must be air. */
  clear?: boolean;
  dry_run?: boolean;
}

interface Cell {
  position: Vec3;
  word: string;
  /** Any of these will do. */
  names: string[];
  states: States;
  trouble?: string;
}

const CHECKED_STATES = ["facing", "axis", "half", "type"];
const PASSES = 2; // what she could not reach or support at first may be easy later
const MAX_FAILURES_IN_A_ROW = 8;

export async function build(job: Job, order: Order) {
  const site = new Site(job, order);
  if (order.dry_run) {
    const todo = `${site.wrong.length} of ${site.cells.length} cells are to do, ${site.toClear.length} of them to clear.`;
    return `${todo} You are short of ${listed(site.missing)}.`;
  }
  await site.work();
  const { wrong, missing, cells } = site;
  const failed = Object.fromEntries(wrong.map((each) => [at(each.position), site.troubleWith(each)]));
  const details = { cells: cells.length, placed: site.placed, missing, failed };
  if (!wrong.length) return { message: `All ${cells.length} cells are right. You placed ${site.placed}.`, details };
  throw new Failure("INCOMPLETE", `${wrong.length} of ${cells.length} cells are still wrong.`, details);
}

class Site {
  readonly cells: Cell[];
  placed = 0;
  private readonly bot: Bot;
  private readonly plan: Map<string, Cell>;
  private readonly footings = new Set<string>();

  constructor(
    private readonly job: Job,
    private readonly order: Order,
  ) {
    this.bot = job.bot;
    this.cells = cellsOf(job.bot, order);
    this.plan = new Map(this.cells.map((each) => [at(each.position), each]));
  }

  get wrong(): Cell[] {
    return this.cells.filter((each) => !this.isRight(each));
  }

  get toClear(): Cell[] {
    return this.wrong.filter(({ position, word }) => {
      const name = nameAt(this.bot, position);
      if (isPrecious(name) || isLiquid(name) || isAir(name) || this.order.clear === false) return false;
      return word === "air" || this.order.clear || blockAt(this.bot, position).boundingBox === "empty";
    });
  }

  get missing(): Record<string, number> {
    const [stock, missing] = [carried(this.bot), {} as Record<string, number>];
    for (const each of this.wrong.filter(takesItem)) {
      const item = each.names.map(itemFor).find((name) => stock[name]);
      if (item) stock[item] = (stock[item] ?? 0) - 1;
      else missing[itemFor(each.word)] = (missing[itemFor(each.word)] ?? 0) + 1;
    }
    return missing;
  }

  async work(): Promise<void> {
    const scaffolding: Vec3[] = [];
    const note = (_: Block, { position }: Block) => this.plan.has(at(position)) || scaffolding.push(position);
    this.bot.on("blockPlaced" as never, note as never);
    try {
      for (let pass = 0; pass < PASSES && this.wrong.length; pass++) {
        await this.clear();
        await this.raise();
        if (this.order.clear) await this.underpin();
        await this.job.confirm();
      }
    } finally {
      this.bot.off("blockPlaced" as never, note as never);
    }
    for (const position of scaffolding.filter((each) => !this.footings.has(at(each))).reverse()) {
      await this.job.attempt(dig(this.job, position, { ...this.means, pillaring: false, bridging: false }));
    }
  }

  troubleWith(each: Cell): string {
    const name = nameAt(this.bot, each.position);
    if (!isReplaceable(name) || each.word === "air") return each.trouble ?? `${name} is in the way`;
    if (!takesItem(each)) return "its other half is not there";
    if (!this.itemOf(each)) return `no ${itemFor(each.word)}`;
    return each.trouble ?? (this.isReady(each) ? "not reached" : "nothing to place it against");
  }

  private get means() {
    return {
      spare: (position: Vec3) => {
        const planned = this.plan.get(at(position));
        return planned !== undefined && (this.isRight(planned) || isReplaceable(nameAt(this.bot, position)));
      },
      avoid: (position: Vec3) => (this.plan.get(at(position))?.word ?? "air") !== "air",
      keep: [...new Set(this.cells.flatMap(({ names }) => names))].filter((name) => this.isShort(name)),
    };
  }

  private isShort(name: string): boolean {
    const stock = carried(this.bot)[name];
    if (!stock) return false;
    return (
      stock <=
      this.cells.filter((each) => each.names.includes(name) && nameAt(this.bot, each.position) !== name).length + 4
    );
  }

  private async clear(): Promise<void> {
    const todo = new Set(this.toClear);
    await this.each(
      todo,
      -1,
      () => true,
      (next) => dig(this.job, next.position, this.means),
    );
  }

  private async raise(): Promise<void> {
    const todo = new Set(this.wrong.filter(takesItem));
    await this.each(
      todo,
      1,
      (each) => this.isReady(each),
      async (next) => {
        const item = this.itemOf(next);
        if (!item) return;
        await this.job.eatIfHungry();
        await place(this.job, next.position, item, next.states, this.means);
        this.placed++;
      },
    );
  }

  /** On a slope, fills the gap under what has nothing to stand on. */
  private async underpin(): Promise<void> {
    const { bot, job } = this;
    for (const each of this.wrong.filter((each) => takesItem(each) && this.itemOf(each) && !this.isReady(each))) {
      const below = [1, 2, 3, 4].map((depth) => each.position.offset(0, -depth, 0));
      const gap = below.slice(
        0,
        Math.max(
          0,
          below.findIndex((position) => isSolid(bot, position)),
        ),
      );
      if (gap.some((position) => this.plan.has(at(position)))) continue;
      for (const position of gap.reverse()) {
        const item = spareBlock(bot);
        this.footings.add(at(position));
        if (item) await job.attempt(place(job, position, item, {}, this.means));
      }
    }
  }

  /** Layer by layer, going up or down, and in each the nearest cell first. */
  private async each(
    todo: Set<Cell>,
    upwards: 1 | -1,
    ready: (each: Cell) => boolean,
    act: (each: Cell) => Promise<void>,
  ) {
    const { bot, job } = this;
    const total = todo.size;
    const effort = ({ position }: Cell) => {
      const mustMove = !inReach(bot, position) || standsIn(bot, position);
      return upwards * position.y * 1000 + position.distanceTo(bot.entity.position) + (mustMove ? 100 : 0);
    };
    let failuresInARow = 0;
    while (failuresInARow < MAX_FAILURES_IN_A_ROW) {
      const next = [...todo].sort((a, b) => effort(a) - effort(b)).find(ready);
      if (!next) return;
      todo.delete(next);
      next.trouble = (await job.attempt(act(next)))?.message;
      failuresInARow = next.trouble ? failuresInARow + 1 : 0;
      const done = total - todo.size;
      job.progress(done, total, `${upwards > 0 ? "Placed" : "Cleared"} ${done} of ${total} cells.`);
    }
  }

  private itemOf({ names }: Cell) {
    return this.bot.inventory.items().find(({ name }) => names.some((each) => itemFor(each) === name));
  }

  private isReady(each: Cell): boolean {
    const item = isReplaceable(nameAt(this.bot, each.position)) && this.itemOf(each);
    return Boolean(item && supportFor(this.bot, each.position, item.name, each.states));
  }

  private isRight({ position, word, names, states }: Cell): boolean {
    const name = nameAt(this.bot, position);
    if (word === "air") return isAir(name);
    const isGrassed = word === "dirt" && name === "grass_block";
    if (!isGrassed && !names.some((each) => itemFor(each) === itemFor(name))) return false;
    const asked = CHECKED_STATES.filter((state) => states[state]);
    const actual = asked.length ? blockAt(this.bot, position).getProperties() : {};
    return asked.every((state) => !(state in actual) || actual[state] === states[state]);
  }
}

/** A wall torch is a torch in her hand. */
const itemFor = (block: string) => block.replace(/(^|_)wall_(torch|sign|banner)$/, "$1$2");

/** The top of a door and the head of a bed come with the other half. */
const takesItem = ({ word, states }: Cell) => word !== "air" && states.half !== "upper" && states.part !== "head";

function cellsOf(bot: Bot, { origin, palette, layers }: Order): Cell[] {
  const kinds = new Map(
    Object.entries(palette).map(([letter, block]) => {
      const [word = "", states = ""] = block.split(/[[\]]/);
      const pairs = states.split(",").map((pair) => pair.split("="));
      return [letter, { word, names: blockNames(bot, word), states: Object.fromEntries(pairs) as States }];
    }),
  );
  const cells = layers.flatMap((rows, y) =>
    rows.flatMap((row, z) =>
      [...row].flatMap((letter, x) => {
        const kind = kinds.get(letter);
        return kind ? [{ position: cell(origin).offset(x, y, z), ...kind }] : [];
      }),
    ),
  );
  for (const { position } of cells) blockAt(bot, position); // all of it must be in sight
  return cells;
}
