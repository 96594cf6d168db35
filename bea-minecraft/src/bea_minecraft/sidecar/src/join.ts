// Getting onto the server.
import { once } from "node:events";
import minecraftData from "minecraft-data";
import { ping } from "minecraft-protocol";
import { type Bot, createBot, latestSupportedVersion } from "mineflayer";
import { pathfinder } from "mineflayer-pathfinder";
import { standsIn } from "./motor/place";
import { plainText } from "./senses/events";

export interface Options {
  host: string;
  port: number;
  username: string;
  auth: "offline" | "microsoft";
  version: string;
  /** The folder for Microsoft's tokens. */
  accounts: string;
  secret: string;
  view?: { port: number; key: string };
}

/** Trying again cannot help. */
export class Refusal extends Error {}

const OLDEST = "1.20"; // older servers do not say who hit her

export async function join(options: Options, report: (news: object) => void, fail: (error: Error) => void) {
  const { host, port, username, auth } = options;
  const bot = createBot({
    ...{ host, port, username, auth },
    version: await versionToSpeak(options),
    profilesFolder: options.accounts,
    onMsaCode: (code) => report({ sign_in: { url: code.verification_uri, code: code.user_code } }),
    viewDistance: "short",
    respawn: false,
    hideErrors: true,
    defaultChatPatterns: false,
  });
  let online = false;
  bot._client.once("encryption_begin", (packet) => {
    online = packet.shouldAuthenticate !== false;
    if (online && auth === "offline") {
      fail(new Refusal("This server wants a Microsoft account. Set skills.minecraft.auth to microsoft."));
    }
  });
  bot.on("error", fail);
  bot.on("kicked", (reason) => {
    const why = `The server sent her away: ${plainText(bot, reason)}`;
    // Coming back would throw out whoever has just signed in with her account.
    const isFinal = /banned|another location/i.test(why);
    fail(isFinal ? new Refusal(`${why} Switch the skill off and on to try again.`) : new Error(why));
  });
  bot.on("resourcePack", () => bot.acceptResourcePack());
  bot.on("end", () => fail(new Error("The server closed the connection.")));
  bot.loadPlugin(pathfinder);
  const respawn = () => bot.respawn(); // she may have left the game dead
  bot.on("death", respawn);
  await once(bot, "spawn");
  bot.off("death", respawn);
  mendMaterials(bot);
  mendTowers(bot);
  await once(bot, "physicsTick"); // there is ground under her
  return { bot, online };
}

export async function versionToSpeak({ host, port, version }: Options): Promise<string> {
  let wanted: string | number = version;
  let name = version;
  if (!version) {
    const status = await ping({ host, port, closeTimeout: 10_000 }).catch((error) => {
      throw new Error(`No Minecraft server answers at ${host}:${port} (${error.code ?? error.message}).`);
    });
    [wanted, name] =
      typeof status.version === "string"
        ? [status.version, status.version]
        : [status.version.protocol, status.version.name];
  }
  const known = minecraftData(wanted)?.version;
  if (known?.minecraftVersion && known[">="](OLDEST) && known["<="](latestSupportedVersion)) {
    return known.minecraftVersion;
  }
  throw new Refusal(
    `The headless body plays Minecraft ${OLDEST} to ${latestSupportedVersion}, not ${name}. Use the BeaCraft mod, ` +
      "or put ViaVersion on the server and set skills.minecraft.version to one of those.",
  );
}

/** minecraft-data files ores under the tools that are wrong for them, so she would mine them at the speed of a hand. */
function mendMaterials(bot: Bot): void {
  for (const block of bot.registry.blocksArray) {
    if (block.material?.startsWith("incorrect_for")) block.material = "mineable/pickaxe";
  }
}

/** The pathfinder places the block under her as her jump begins, when she is still in its way. */
function mendTowers(bot: Bot): void {
  const { placeBlock } = bot;
  bot.placeBlock = async (against, face) => {
    for (let tick = 0; tick < 15 && standsIn(bot, against.position.plus(face)); tick++) await bot.waitForTicks(1);
    if (face.y > 0) bot.setControlState("jump", false);
    await placeBlock(against, face);
  };
}
