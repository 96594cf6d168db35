import type { Bot } from "mineflayer";
import type { Item } from "prismarine-item";
import { Failure, type Job } from "../job";
import { dig } from "../motor/dig";
import { centre, place, placeAgainst } from "../motor/place";
import { approach, near, walk } from "../motor/walk";
import { blockAt, cell, DIRECTIONS, type Direction, feet, isSolid, middle, nameAt, type Point } from "../world/blocks";
import { hold, itemCalled, spareBlock, tally } from "../world/inventory";
import { at, isAir, isPrecious, isReplaceable, listed } from "../world/names";

export async function place_block(job: Job, order: Point & { block?: string; facing?: string; replace?: boolean }) {
  const { bot } = job;
  const position = cell(order);
  const item = order.block ? itemCalled(bot, order.block) : filler(bot);
  const { name } = blockAt(bot, position);
  if (name === item.name) return `There is ${name} at ${at(position)} already.`;
  if (!isReplaceable(name)) {
    if (isPrecious(name)) throw new Failure("PROTECTED", `You do not break the ${name} at ${at(position)}.`);
    if (!order.replace) throw new Failure("OCCUPIED", `There is ${name} at ${at(position)}. Set replace to break it.`);
    await dig(job, position);
  }
  await place(job, position, item, { facing: order.facing?.toLowerCase() });
  return `You placed ${nameAt(bot, position)} at ${at(position)}.`;
}

export async function pillar_up(job: Job, { height, block }: { height: number; block?: string }) {
  const { bot } = job;
  await job.until(() => bot.entity.onGround, 40);
  await centre(job);
  for (let risen = 0; risen < height; risen++) {
    const spot = feet(bot);
    const above = spot.offset(0, 2, 0);
    if (isPrecious(nameAt(bot, above))) throw new Failure("BLOCKED", `There is a ${nameAt(bot, above)} above you.`);
    if (isSolid(bot, above)) await dig(job, above);
    await hold(job, block ? itemCalled(bot, block) : filler(bot, job.soFar));
    await bot.look(bot.entity.yaw, -Math.PI / 2, true);
    bot.setControlState("jump", true);
    await job.until(() => bot.entity.position.y > spot.y + 1, 20);
    bot.setControlState("jump", false);
    const failure = await job.attempt(placeAgainst(job, spot, DIRECTIONS.down));
    await job.until(() => bot.entity.onGround, 40);
    if (failure) throw new Failure(failure.code, `${failure.message} ${job.soFar}`);
    job.progress(risen + 1, height, `You rose ${risen + 1} of ${height}.`);
  }
  return `You are at ${at(feet(bot))}.`;
}

export async function bridge(job: Job, { direction, count }: { direction: string; count: number }) {
  const { bot } = job;
  const ahead = DIRECTIONS[direction.toLowerCase() as Direction];
  await job.until(() => bot.entity.onGround, 40);
  const start = feet(bot);
  for (let step = 1; step <= count; step++) {
    const next = start.plus(ahead.scaled(step));
    const wall = [next, next.offset(0, 1, 0)].find((each) => isSolid(bot, each));
    if (wall) throw new Failure("BLOCKED", `There is ${nameAt(bot, wall)} in the way at ${at(wall)}. ${job.soFar}`);
    const deck = next.offset(0, -1, 0);
    if (!isSolid(bot, deck)) await place(job, deck, filler(bot, job.soFar));
    await walk(job, near(next, 0), { mining: false, pillaring: false, bridging: false });
    job.progress(step, count, `You bridged ${step} of ${count}.`);
  }
  return `You are at ${at(feet(bot))}.`;
}

export async function use_block(job: Job, point: Point) {
  const { bot } = job;
  const position = cell(point);
  if (isAir(blockAt(bot, position).name)) throw new Failure("NOTHING_THERE", `There is only air at ${at(point)}.`);
  await approach(job, position);
  const before = blockAt(bot, position);
  await bot.lookAt(middle(position), true);
  await job.wait(bot.activateBlock(before));
  const changed = () => blockAt(bot, position).stateId !== before.stateId;
  await job.until(() => changed() || bot.currentWindow || bot.isSleeping, 20);
  if (bot.isSleeping) return "You are in bed.";
  if (bot.currentWindow)
    return `You opened the ${before.name}. In it: ${listed(tally(bot.currentWindow.containerItems()))}.`;
  if (!changed()) return `You used the ${before.name}, and saw no change.`;
  const { open, powered } = blockAt(bot, position).getProperties();
  if (open !== undefined) return `You used the ${before.name}. It is ${open ? "open" : "shut"}.`;
  return `You used the ${before.name}. It is ${powered ? "on" : "changed"}.`;
}

function filler(bot: Bot, soFar = ""): Item {
  const item = spareBlock(bot);
  if (!item) throw new Failure("NO_BLOCKS", `You have no dirt, cobblestone or planks to place. ${soFar}`.trim());
  return item;
}
