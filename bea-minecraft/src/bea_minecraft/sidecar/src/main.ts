// The headless body. Its parent writes the options as one line on stdin, and reads reports, a line each, on stdout.
import { createInterface } from "node:readline";
import { Hands } from "./hands";
import { join, type Options, Refusal, versionToSpeak } from "./join";
import { Link } from "./link";
import { watchForReflexes } from "./reflexes";
import { relayEvents } from "./senses/events";
import { recipeBook } from "./senses/recipes";
import { gameState } from "./senses/state";

function report(news: object, then?: () => void): void {
  process.stdout.write(`${JSON.stringify(news)}\n`, then);
}

function fail(error: Error): void {
  report({ fault: error.message, final: error instanceof Refusal }, () => process.exit(1));
}

async function play(options: Options): Promise<void> {
  const { bot, online } = await join(options, report, fail);
  const link = new Link(options.secret);
  const hands = new Hands(bot, link.send);
  const state = () => gameState(bot, hands.doing, online);
  hands.beforeAnswer = () => link.send(state());
  relayEvents(bot, link.send);
  watchForReflexes(hands);
  setInterval(hands.beforeAnswer, 1000);
  if (options.view) {
    const { serveView } = require("./view") as typeof import("./view"); // its libraries are installed only for this
    await serveView(bot, options.view).then(
      (view) => report({ view }),
      (error) => report({ warning: `Her view cannot be shown. ${error.message}` }),
    );
  }
  const greeting = () => [hands.handshake(), recipeBook(bot.version), state()];
  report({ port: await link.listen(greeting, (request) => hands.take(request)) });
}

/** With a question as its argument, it answers that and joins nothing. */
async function answer({ recipes, ping }: { recipes: string; ping?: Options }): Promise<void> {
  report(ping ? { version: await versionToSpeak(ping) } : recipeBook(recipes), () => process.exit(0));
}

const [question] = process.argv.slice(2);
if (question) {
  answer(JSON.parse(question)).catch(fail);
} else {
  process.on("uncaughtException", fail);
  // mineflayer leaves promises behind when an action is cut short, and they time out later.
  process.on("unhandledRejection", (reason) => console.error(reason));
  createInterface({ input: process.stdin })
    .once("line", (line) => play(JSON.parse(line)).catch(fail))
    .once("close", () => process.exit(0)); // however the parent ended, this process ends with it
}
