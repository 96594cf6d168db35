// Her view as a web page. prismarine-viewer's own server listens on every interface, so this one takes its place.
import { EventEmitter, once } from "node:events";
import { readFile } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import express from "express";
import type { Bot } from "mineflayer";
import { Server } from "socket.io";

const CHUNKS_AROUND = 4;

/** Returns the page's address. */
export async function serveView(bot: Bot, { port, key }: { port: number; key: string }): Promise<string> {
  // The package's index needs a native canvas, which these parts do not.
  const { WorldView } = require("prismarine-viewer/viewer/lib/worldView");
  const { supportedVersions } = require("prismarine-viewer/viewer/lib/version");
  const drawnAs: string | undefined = supportedVersions.find(
    (version: string) => bot.registry.version[">="](version) && bot.registry.version["<="](version),
  );
  if (!drawnAs) throw new Error(`It draws Minecraft ${supportedVersions.slice(-3).join(", ")}, not ${bot.version}.`);

  const files = join(dirname(require.resolve("prismarine-viewer/package.json")), "public");
  const server = express()
    .get(`/${key}/worker.js`, async (_, response) => response.type("js").end(await mendedWorker(files)))
    .use(`/${key}/`, express.static(files))
    .listen(port, "127.0.0.1");
  await once(server, "listening");
  new Server(server, { path: `/${key}/socket.io` }).on("connection", (socket) => {
    const toPage = Object.assign(new EventEmitter(), { emit: socket.emit.bind(socket) }); // and nothing back
    const world = new WorldView(bot.world, CHUNKS_AROUND, bot.entity.position, toPage);
    const moved = () => {
      const { position, yaw, pitch } = bot.entity;
      socket.emit("position", { pos: position, yaw, pitch });
      world.updatePosition(position);
    };
    socket.emit("version", drawnAs);
    world.init(bot.entity.position);
    world.listenToBot(bot);
    bot.on("move", moved);
    moved();
    socket.on("disconnect", () => {
      bot.off("move", moved);
      world.removeListenersFromBot(bot);
    });
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/${key}/`;
}

/** It leaves out every block with "air" in its name, and so all stairs. */
async function mendedWorker(files: string): Promise<Buffer> {
  const script = await readFile(join(files, "worker.js"));
  const place = script.indexOf('.includes("air")');
  if (place >= 0) script.write('.endsWith("air")', place);
  return script;
}
