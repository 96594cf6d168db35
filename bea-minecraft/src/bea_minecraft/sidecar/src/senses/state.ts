// The protocol's game_state.
import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import type { Item } from "prismarine-item";
import { Failure } from "../job";
import { feet, findBlocks, nameAt } from "../world/blocks";
import { isAir, meaning } from "../world/names";

const MAP_RADIUS = 12;
const RESOURCE_RADIUS = 20;
const RESOURCES = "log stone coal_ore iron_ore diamond_ore sand water lava crafting_table furnace chest bed".split(" ");
const LIVING = ["player", "mob", "hostile", "animal", "passive", "water_creature"];
const SURVEY_MS = 3000;
let survey = { time: 0, lidar: {}, resources: {} };

export function playerCalled(bot: Bot, name: string): Entity {
  const player = Object.values(bot.players).find(
    ({ username }) => username.toLowerCase() === name.trim().toLowerCase(),
  );
  if (!player || player.uuid === bot.player?.uuid)
    throw new Failure("NOT_FOUND", `No other player called ${name} is online.`);
  if (!player.entity) throw new Failure("TARGET_TOO_FAR", `${name} is too far away to see. Ask for coordinates.`);
  return player.entity;
}

export function gameState(bot: Bot, doing: string, online: boolean): object {
  const { position } = bot.entity;
  const { slots } = bot.inventory;
  if (Date.now() - survey.time > SURVEY_MS) survey = { time: Date.now(), lidar: lidar(bot), resources: resources(bot) };
  const entities = Object.values(bot.entities)
    .filter((entity) => entity !== bot.entity && LIVING.includes(entity.type))
    .map((entity) => ({
      name: entity.username ?? entity.name,
      type: entity.name,
      is_player: entity.type === "player",
      distance: entity.position.distanceTo(position),
      position: entity.position,
    }))
    .filter(({ distance }) => distance <= 32)
    .sort((a, b) => a.distance - b.distance);
  return {
    type: "game_state",
    timestamp: Date.now(),
    is_busy: doing !== "",
    current_action: doing,
    player: {
      name: bot.username,
      uuid: bot._client.uuid,
      health: bot.health,
      food: bot.food,
      is_alive: bot.isAlive,
      position,
    },
    inventory: {
      hand_main: slot(bot.heldItem),
      hand_off: slot(slots[45]),
      hotbar: slots.slice(36, 45).map(slot),
      main: slots.slice(9, 36).map(slot),
      armor: slots.slice(5, 9).map(slot),
    },
    lidar: survey.lidar,
    resources: survey.resources,
    world: {
      is_night: !bot.time.isDay,
      raining: bot.isRaining,
      dimension: bot.game.dimension,
      game_mode: bot.game.gameMode,
      online_mode: online,
    },
    entities: entities.slice(0, 40),
    players_online: Object.values(bot.players).map(({ uuid, username }) => ({ uuid, name: username })),
  };
}

const slot = (item?: Item | null) => ({ item: `minecraft:${item?.name ?? "air"}`, count: item?.count ?? 0 });

/** In each column the first block at or below her head, so that the map also works indoors. */
function lidar(bot: Bot): object {
  const here = feet(bot);
  const blocks = [];
  for (let x = -MAP_RADIUS; x <= MAP_RADIUS; x++) {
    for (let z = -MAP_RADIUS; z <= MAP_RADIUS; z++) {
      const probe = here.offset(x, 1, z);
      while (probe.y > here.y - 10 && isAir(nameAt(bot, probe))) probe.y--;
      blocks.push({ ...probe, name: nameAt(bot, probe) });
    }
  }
  return { radius: MAP_RADIUS, blocks, standing_on: nameAt(bot, here.offset(0, -1, 0)) };
}

const families = new Map<string, string[]>();

function resources(bot: Bot): object {
  const entries = RESOURCES.flatMap((word) => {
    const names = families.get(word) ?? meaning(word, bot.registry.blocksByName);
    families.set(word, names);
    const [nearest] = findBlocks(bot, names, RESOURCE_RADIUS, 1);
    return nearest
      ? [[nameAt(bot, nearest), { nearest: { ...nearest, distance: nearest.distanceTo(feet(bot)) } }]]
      : [];
  });
  return Object.fromEntries(entries);
}
