import type { Bot } from "mineflayer";
import { goals } from "mineflayer-pathfinder";
import type { Entity } from "prismarine-entity";
import { Failure, type Job } from "../job";
import { collect } from "../motor/dig";
import { fight } from "../motor/fight";
import { near, startWalking, walk } from "../motor/walk";
import { playerCalled } from "../senses/state";
import { feet } from "../world/blocks";
import { itemCalled, toss } from "../world/inventory";
import { at, tidy } from "../world/names";

const HUNTING_RANGE = 32;
const LOST_TICKS = 400;

/** This sends a chat packet whatever the text, or nothing. */
export function chat({ bot }: Job, { message }: { message: string }) {
  if (message.trimStart().startsWith("/")) throw new Failure("PROTECTED", "Chat cannot be a command.");
  bot.chat(oneLine(message, 256));
  return "Sent.";
}

export function whisper({ bot }: Job, { uuid, message }: { uuid: string; message: string }) {
  const name = Object.values(bot.players).find((player) => player.uuid === uuid)?.username;
  if (!name || !/^[\w.]+$/.test(name)) throw new Failure("NOT_FOUND", "That player is not online.");
  bot.whisper(name, oneLine(message, 230));
  return "Sent.";
}

/** mineflayer would send each further line or piece by itself, and one might begin with a slash. */
function oneLine(message: string, length: number): string {
  return message.replace(/[\p{Cc}§]/gu, " ").slice(0, length);
}

export async function attack_entity(job: Job, { target, players = false }: { target: string; players?: boolean }) {
  const { bot } = job;
  const isMob = (entity: Entity) => entity.type !== "player" && entity.name === tidy(target) && entity.name !== "item";
  const foe = players ? playerCalled(bot, target) : bot.nearestEntity(isMob);
  if (!foe || foe.position.distanceTo(bot.entity.position) > HUNTING_RANGE) {
    throw new Failure("NOT_FOUND", `There is no ${target} within ${HUNTING_RANGE} blocks.`);
  }
  const outcome = await fight(job, foe);
  await job.ticks(5);
  if (!players) await collect(job, foe.position, 3);
  return outcome;
}

export async function goto_player(job: Job, { name }: { name: string }) {
  await meet(job, name);
  return `You are with ${name}, at ${at(feet(job.bot))}.`;
}

export function follow_player(job: Job, { name }: { name: string }) {
  const player = playerCalled(job.bot, name);
  return { message: `You follow ${name} until you do something else.`, goOn: () => follow(job, player) };
}

export async function give_item(job: Job, { name, item, count = 1 }: { name: string; item: string; count?: number }) {
  const { bot } = job;
  itemCalled(bot, item);
  const player = await meet(job, name);
  let taken = false;
  const onCollect = (collector: Entity) => {
    taken ||= collector === player;
  };
  bot.on("playerCollect", onCollect);
  try {
    const [what, thrown] = await toss(job, item, count);
    if (await job.until(() => taken, 100)) return `${name} took ${thrown} ${what}.`;
    throw new Failure("LOST", `You threw ${thrown} ${what} to ${name}, who has not picked it up.`);
  } finally {
    bot.off("playerCollect", onCollect);
  }
}

async function meet(job: Job, name: string): Promise<Entity> {
  const { bot } = job;
  let player = playerCalled(bot, name);
  while (distanceTo(bot, player) > 4) {
    await walk(job, near(player.position.floored(), 2.5));
    await job.ticks();
    player = playerCalled(bot, name);
  }
  await bot.lookAt(player.position.offset(0, 1.2, 0), true);
  await job.ticks();
  return player;
}

async function follow(job: Job, player: Entity): Promise<string> {
  const { bot } = job;
  const trip = startWalking(bot, new goals.GoalFollow(player, 3), { mining: false }, true);
  try {
    for (let behind = 0; player.isValid && behind < LOST_TICKS; behind++) {
      const isWith = distanceTo(bot, player) < 6;
      if (isWith || bot.pathfinder.isMoving()) behind = 0;
      if (isWith && !bot.pathfinder.isMoving()) await job.eatIfHungry();
      job.alive();
      await job.ticks();
      trip.tick();
    }
  } finally {
    trip.end();
  }
  throw new Failure("LOST", `You lost ${player.username}, last seen at ${at(player.position)}.`);
}

const distanceTo = (bot: Bot, entity: Entity) => entity.position.distanceTo(bot.entity.position);
