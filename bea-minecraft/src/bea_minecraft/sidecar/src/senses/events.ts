// What happens to her, as the protocol's events.
import type { Bot, Player } from "mineflayer";
import chatLoader from "prismarine-chat";
import type { Entity } from "prismarine-entity";
import type { Vec3 } from "vec3";
import type { Send } from "../link";
import { carried } from "../world/inventory";

export const deaths: { cause: string; death_pos: Vec3; dimension: string; lost_items: string[] }[] = [];

const OWN_WHISPER = "commands.message.display.outgoing";
// Server plugins send players' words as the server's own, so these prove nothing about who spoke.
const RELAYED_WHISPER = /^(?:(\w+) whispers(?: to you)?:|\[(\w+) -> (?:me|you)\]) (.*)$/is;
const RELAYED_CHAT = /^<(\w+)> (.*)$/s;
const OWN_RELAYED_WHISPER = /^(You whisper to |\[(me|you) -> )/i;

export function plainText(bot: Bot, component: unknown): string {
  return chatLoader(bot.registry as never)
    .fromNotch(component as string)
    .toString();
}

export function relayEvents(bot: Bot, send: Send): void {
  relayChat(bot, send);
  const relayPlayer = (event: string) => (player: Player) =>
    send({ type: "player_event", event, player: { uuid: player.uuid, name: player.username } });
  bot.on("playerJoined", relayPlayer("join"));
  bot.on("playerLeft", relayPlayer("leave"));

  let [health, belongings, cause] = [bot.health, carried(bot), ""];
  let attacker: Entity | undefined;
  bot.on("entityHurt", (victim: Entity, by?: Entity) => {
    if (victim === bot.entity) [attacker, belongings] = [by, carried(bot)]; // by her death they are gone
  });
  bot.on("health", () => {
    const source = attacker ? (attacker.type === "player" ? "player" : "mob") : "environment";
    const by = attacker && { name: attacker.username ?? attacker.name, uuid: attacker.uuid };
    if (bot.health < health) send({ type: "combat", source, by, damage: health - bot.health, health: bot.health });
    [health, attacker] = [bot.health, undefined];
  });
  bot._client.on("death_combat_event", ({ message }) => {
    cause = plainText(bot, message);
  });
  bot.on("death", () => {
    const lost_items = Object.entries(belongings).map(([name, count]) => `${count} ${name}`);
    const details = {
      cause: `${cause || "You died"}.`,
      death_pos: bot.entity.position.floored(),
      dimension: bot.game.dimension,
      lost_items,
    };
    deaths.push(details);
    deaths.splice(0, deaths.length - 5);
    cause = "";
    send({ type: "death_event", status: "DIED", timestamp: Date.now(), details });
  });
}

function relayChat(bot: Bot, send: Send): void {
  const relay = (kind: string, text: string, player?: Player, verified = false) => {
    const author = player && { uuid: player.uuid, name: player.username };
    const distance = player?.entity?.position.distanceTo(bot.entity.position) ?? -1;
    send({ type: "chat", kind, text, author, distance, verified });
  };
  bot.on("message", (message, position) => {
    const format = message.translate;
    if (position !== "system" || format?.startsWith("multiplayer.player.") || format === OWN_WHISPER) return;
    const text = message.toString();
    const [, whisperer, otherWhisperer, secret] = RELAYED_WHISPER.exec(text) ?? [];
    const [, speaker = "", words] = RELAYED_CHAT.exec(text) ?? [];
    if (secret !== undefined) relay("whisper", secret, bot.players[whisperer ?? otherWhisperer ?? ""]);
    else if (words !== undefined && bot.players[speaker]) relay("player", words, bot.players[speaker]);
    else if (!OWN_RELAYED_WHISPER.test(text)) relay("system", text);
  });
  bot._client.on("playerChat", ({ sender, plainMessage, formattedMessage, type }) => {
    const { chatFormattingByName } = bot.registry as unknown as {
      chatFormattingByName: Record<string, { id: number }>;
    };
    const id = (type as { chatType?: number }).chatType ?? type;
    const kind = Object.entries(chatFormattingByName).find(([, format]) => format.id === id)?.[0] ?? "";
    if (kind.endsWith("_outgoing")) return;
    const player = Object.values(bot.players).find(({ uuid }) => uuid === sender);
    const text = plainMessage ?? plainText(bot, formattedMessage);
    const isPrivate = kind.endsWith("_incoming"); // a team's chat too
    const from = player ? "player" : "system";
    relay(isPrivate ? "whisper" : from, text, player, true);
  });
}
