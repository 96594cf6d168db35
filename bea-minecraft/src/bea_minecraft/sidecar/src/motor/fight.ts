// Fighting and running.
import type { Bot } from "mineflayer";
import { goals } from "mineflayer-pathfinder";
import type { Entity } from "prismarine-entity";
import type { Item } from "prismarine-item";
import type { Vec3 } from "vec3";
import { Failure, type Job } from "../job";
import { feet } from "../world/blocks";
import { hold } from "../world/inventory";
import { Spot, startWalking, walk } from "./walk";

const MATERIALS = ["golden", "wooden", "stone", "copper", "iron", "diamond", "netherite"];
const STRIKING_RANGE = 3;
const GIVE_UP_TICKS = 200;
const DIES = 3; // an entity's status

export const nameOf = (entity: Entity) => entity.username ?? entity.name ?? "something";

export function bestWeapon(bot: Bot): Item | undefined {
  const worth = ({ name }: Item) => MATERIALS.indexOf(name.split("_")[0] ?? "") + (name.endsWith("sword") ? 2.5 : 0);
  const weapons = bot.inventory.items().filter(({ name }) => /_(sword|axe)$/.test(name));
  return weapons.sort((a, b) => worth(b) - worth(a))[0];
}

/** Until it is dead or gone, or she has struck `blows` times. */
export async function fight(job: Job, foe: Entity, blows = Number.POSITIVE_INFINITY): Promise<string> {
  const { bot } = job;
  const weapon = bestWeapon(bot);
  if (weapon) await hold(job, weapon);
  const cooldown = weapon?.name.endsWith("axe") ? 22 : 13; // a blow before that is weak
  let [dead, struck, sinceBlow] = [false, 0, cooldown];
  const onStatus = ({ entityId, entityStatus }: { entityId: number; entityStatus: number }) => {
    dead ||= entityId === foe.id && entityStatus === DIES;
  };
  bot._client.on("entity_status", onStatus);
  const trip = startWalking(
    bot,
    new goals.GoalFollow(foe, 2),
    { mining: false, pillaring: false, bridging: false },
    true,
  );
  try {
    while (!dead && foe.isValid && struck < blows) {
      if (++sinceBlow > GIVE_UP_TICKS) throw new Failure("UNREACHABLE", `You cannot get at the ${nameOf(foe)}.`);
      const strikes = sinceBlow > cooldown && foe.position.distanceTo(bot.entity.position) <= STRIKING_RANGE;
      if (strikes) await bot.lookAt(foe.position.offset(0, foe.height * 0.8, 0), true);
      await job.ticks();
      trip.tick();
      if (strikes && foe.isValid && !dead) {
        bot.attack(foe);
        [struck, sinceBlow] = [struck + 1, 0];
        job.alive();
      }
    }
  } finally {
    trip.end();
    bot._client.off("entity_status", onStatus);
  }
  if (dead) return `You killed ${nameOf(foe)}.`;
  if (foe.isValid) return `You hit ${nameOf(foe)} ${struck} times.`;
  throw new Failure("LOST", `${nameOf(foe)} got away.`);
}

class Away extends Spot {
  constructor(
    from: Vec3,
    private readonly distance: number,
  ) {
    super(from, 0, (spot) => spot.xzDistanceTo(from) >= distance);
  }

  override heuristic({ x, z }: Vec3): number {
    return Math.max(0, this.distance - Math.hypot(x - this.target.x, z - this.target.z));
  }
}

export async function getAway(job: Job, from: Vec3, distance: number): Promise<void> {
  const failure = await job.attempt(walk(job, new Away(from.floored(), distance)));
  const gone = Math.round(feet(job.bot).xzDistanceTo(from));
  if (failure) throw new Failure("BLOCKED", `Stuck after ${gone} of ${distance} blocks: there is no way further.`);
}
