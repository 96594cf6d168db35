import type { Job } from "../job";
import { deaths } from "../senses/events";
import { picture } from "../senses/picture";
import { playerCalled } from "../senses/state";
import { blockNames, cell, feet, findBlocks, isExposed, middle, nameAt, type Point } from "../world/blocks";
import { at } from "../world/names";

export function scan(
  { bot }: Job,
  { block, radius = 32, count = 5 }: { block: string; radius?: number; count?: number },
) {
  const found = findBlocks(bot, blockNames(bot, block), radius, count).map((position) => {
    const distance = Math.round(position.distanceTo(feet(bot)));
    return `${nameAt(bot, position)} at ${at(position)} (${distance} away${isExposed(bot, position) ? "" : ", buried"})`;
  });
  return found.join("; ") || `There is no ${block} within ${radius} blocks.`;
}

export async function look_at(job: Job, order: Point & { player?: string }) {
  const { bot } = job;
  await bot.lookAt(
    order.player ? playerCalled(bot, order.player).position.offset(0, 1.6, 0) : middle(cell(order)),
    true,
  );
  return `You look at ${order.player ?? `the ${nameAt(bot, cell(order))} at ${at(order)}`}.`;
}

/** Not a tool: the skill `sight` asks for it. */
export async function see({ bot }: Job, { columns, rows }: { columns: number; rows: number }) {
  return (await picture(bot, columns, rows)).toString("base64");
}

export function check_death_log() {
  const lines = deaths.map(
    ({ cause, death_pos, lost_items }) => `${cause} At ${at(death_pos)}, with ${lost_items.join(", ") || "nothing"}.`,
  );
  return lines.join("\n") || "You have not died since you joined.";
}
