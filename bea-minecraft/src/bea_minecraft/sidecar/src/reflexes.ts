// What the body does without asking. Each is looked at every tick, the most urgent first.
import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import type { Hands, Reaction } from "./hands";
import type { Job } from "./job";
import { dig } from "./motor/dig";
import { bestFood, eat } from "./motor/eat";
import { bestWeapon, fight, getAway, nameOf } from "./motor/fight";
import { treadWater } from "./motor/walk";
import { feet, isSolid, nameAt } from "./world/blocks";
import { hold } from "./world/inventory";
import { at, isPrecious } from "./world/names";

type Trigger = () => Reaction | undefined;

const LOW_HEALTH = 6;
const PLAYER_HITS = 3; // fewer may be an accident
const HIT_MEMORY_MS = 10_000;
const IGNORE_MS = 30_000;
const RETRY_MS = 3000;
const SAFE_FALL = 4;
const BUCKET_REACH = 2.8; // from her feet

export function watchForReflexes(hands: Hands): void {
  const { bot } = hands;
  const threats = new Threats(bot);
  const triggers: Record<string, Trigger> = {
    clutch: clutch(bot),
    unstuck: () => unstuck(bot),
    flee: () => threats.flee(),
    defend: () => threats.defend(),
    eat: () => (hands.action ? undefined : snack(bot)),
  };
  const restUntil: Record<string, number> = {}; // one that cannot succeed must not hold her for ever
  bot.on("physicsTick", () => {
    if (!bot.isAlive || hands.reflex?.name === "respawn") return;
    if (!hands.doing) treadWater(bot);
    for (const [name, trigger] of Object.entries(triggers)) {
      if (name === hands.reflex?.name) return;
      const reaction = Date.now() < (restUntil[name] ?? 0) ? undefined : trigger();
      if (!reaction) continue;
      const run = (job: Job) =>
        reaction.run(job).catch((error) => {
          restUntil[name] = Date.now() + (name === "eat" || name === "unstuck" ? IGNORE_MS : RETRY_MS);
          throw error;
        });
      return void hands.react(name, { ...reaction, run });
    }
  });
  bot.on("death", () => hands.react("respawn", { message: "You died.", run: respawn }));
  hands.eatIfHungry = async (job) => {
    const reaction = snack(bot);
    if (reaction) await hands.reactWithin(job, "eat", reaction);
  };
}

async function respawn(job: Job): Promise<string> {
  const { bot } = job;
  const asking = setInterval(() => bot.respawn(), 2000);
  const spawned = new Promise<void>((resolve) => bot.once("spawn", resolve));
  bot.respawn();
  await job.wait(spawned).finally(() => clearInterval(asking));
  await job.ticks();
  return `You are back, at ${at(feet(bot))}.`;
}

function snack(bot: Bot): Reaction | undefined {
  const hungry = bot.food <= 14 || (bot.health <= 14 && bot.food < 18); // wounds heal from 18
  return hungry && bestFood(bot) ? { message: "You are hungry.", run: eat } : undefined;
}

function unstuck(bot: Bot): Reaction | undefined {
  const head = () => bot.entity.position.offset(0, 1.62, 0).floored();
  const block = bot.blockAt(head());
  if (block?.boundingBox !== "block" || block.transparent || !block.diggable || isPrecious(block.name)) return;
  if (block.shapes.length !== 1 || block.shapes[0]?.join() !== "0,0,0,1,1,1") return;
  const run = async (job: Job) => {
    for (const position of [head(), feet(bot)]) if (isSolid(bot, position)) await dig(job, position);
    return `You dug yourself out of the ${block.name}.`;
  };
  return { message: `You are buried in ${block.name}.`, run };
}

/** Lands a long fall in water from her bucket, and takes the water back. */
function clutch(bot: Bot): Trigger {
  let peak = Number.NEGATIVE_INFINITY;
  const drop = () => {
    const probe = bot.entity.position.floored();
    while (bot.entity.position.y - probe.y < 64 && !isSolid(bot, probe) && nameAt(bot, probe) !== "water") probe.y--;
    return nameAt(bot, probe) === "water" ? undefined : bot.entity.position.y - probe.y - 1;
  };
  return () => {
    const { position, velocity, onGround } = bot.entity;
    if (onGround || velocity.y >= -0.1) peak = position.y;
    const bucket = velocity.y < -0.1 && bot.inventory.items().find(({ name }) => name === "water_bucket");
    if (!bucket || bot.game.dimension.includes("nether")) return;
    if (peak - position.y + (drop() ?? Number.NEGATIVE_INFINITY) <= SAFE_FALL) return;
    const run = async (job: Job) => {
      let poured = false;
      // On each move and not after an await, since ticks come several at once on a busy machine.
      const pour = () => {
        if (poured || bot.heldItem?.name !== "water_bucket" || (drop() ?? 99) > BUCKET_REACH) return;
        poured = true;
        bot.activateItem();
      };
      bot.on("move", pour);
      try {
        await Promise.all([bot.look(bot.entity.yaw, -Math.PI / 2, true), hold(job, bucket)]);
        await job.until(() => bot.entity.onGround, 400);
      } finally {
        bot.off("move", pour);
      }
      await job.confirm();
      if (bot.heldItem?.name !== "bucket") return "You were too late with the water.";
      bot.activateItem();
      await job.confirm();
      return "You landed in water from your bucket.";
    };
    return { message: "You are falling.", run };
  };
}

/** Who has hurt her, and what she does about it. */
class Threats {
  private hits: { by: Entity; time: number }[] = [];
  private readonly ignoredUntil = new WeakMap<Entity, number>();

  constructor(private readonly bot: Bot) {
    bot.on("entityHurt", (victim: Entity, by?: Entity) => {
      if (victim === bot.entity && by && by !== victim) this.hits.push({ by, time: Date.now() });
    });
    bot.on("death", () => {
      this.hits = [];
    });
  }

  flee(): Reaction | undefined {
    const { bot } = this;
    const creeper = bot.nearestEntity(
      ({ name, position }) => name === "creeper" && position.distanceTo(bot.entity.position) < 3.5,
    );
    const foe = creeper ?? (bot.health < LOW_HEALTH && !bestWeapon(bot) ? this.attacker() : undefined);
    if (!foe) return;
    const run = async (job: Job) => {
      await getAway(job, foe.position, 16).finally(() => this.forgetHits(foe));
      return `You got away from ${nameOf(foe)}.`;
    };
    return { message: `You run from ${nameOf(foe)}.`, run };
  }

  defend(): Reaction | undefined {
    const foe = this.attacker();
    if (!foe || Date.now() < (this.ignoredUntil.get(foe) ?? 0)) return;
    const run = async (job: Job) => {
      try {
        return await fight(job, foe, foe.type === "player" ? PLAYER_HITS : undefined);
      } catch (error) {
        if (!job.stopped) this.ignoredUntil.set(foe, Date.now() + IGNORE_MS);
        throw error;
      } finally {
        if (!job.stopped) this.forgetHits(foe);
      }
    };
    return { message: `${nameOf(foe)} attacks you, and you fight back.`, run };
  }

  private attacker(): Entity | undefined {
    this.hits = this.hits.filter(({ by, time }) => by.isValid && Date.now() - time < HIT_MEMORY_MS);
    const meansIt = (who: Entity) =>
      who.type !== "player" || this.hits.filter(({ by }) => by === who).length >= PLAYER_HITS;
    return this.hits.findLast(({ by }) => meansIt(by))?.by;
  }

  private forgetHits(foe: Entity): void {
    this.hits = this.hits.filter(({ by }) => by !== foe);
  }
}
