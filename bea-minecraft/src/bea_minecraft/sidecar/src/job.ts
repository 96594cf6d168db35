// One piece of work with her body, which can be stopped at any await.
import type { Bot } from "mineflayer";

/** `code` is the protocol's: the answer's result is FAILURE_<code>. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly details?: object,
  ) {
    super(message);
  }
}

/** The job is over, whatever it was trying. */
export class Stop extends Error {
  constructor(
    readonly result: string,
    message: string,
  ) {
    super(message);
  }
}

export class Job {
  /** How far it got, for an answer that is cut short. */
  soFar = "";
  /** False while it waits for a reflex to end. */
  hasBody = true;
  onProgress = (_done: number, _total: number) => {};
  /** Long work awaits this where she could take a bite. */
  eatIfHungry = async () => {};
  private lastAlive = Date.now();
  private readonly ending = new AbortController();

  constructor(
    readonly bot: Bot,
    readonly name: string,
    readonly id = "",
  ) {}

  get stopped(): boolean {
    return this.ending.signal.aborted;
  }

  get stalledSeconds(): number {
    return (Date.now() - this.lastAlive) / 1000;
  }

  alive(): void {
    this.lastAlive = Date.now();
  }

  progress(done: number, total: number, message: string): void {
    this.alive();
    this.soFar = message;
    this.onProgress(done, total);
  }

  /** Lets go of every key, tool and window at once, so that the next job finds her hands free. */
  stop(why: Stop): void {
    if (this.stopped) return;
    this.ending.abort(why);
    if (!this.hasBody) return;
    const { bot } = this;
    bot.pathfinder.setGoal(null);
    bot.stopDigging();
    if (bot.usingHeldItem) bot.deactivateItem();
    if (bot.currentWindow) bot.closeWindow(bot.currentWindow);
  }

  /** Every wait goes through here. */
  wait<T>(promise: Promise<T>): Promise<T> {
    const { signal } = this.ending;
    return new Promise((resolve, reject) => {
      const abort = () => reject(signal.reason);
      if (signal.aborted) abort();
      signal.addEventListener("abort", abort);
      promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    });
  }

  async ticks(count = 1): Promise<void> {
    for (let tick = 0; tick < count; tick++) {
      await this.wait(new Promise<void>((resolve) => this.bot.once("physicsTick", resolve)));
    }
  }

  /** Whether it came true within that many ticks. */
  async until(condition: () => unknown, ticks: number): Promise<boolean> {
    for (let tick = 0; tick < ticks && !condition(); tick++) await this.ticks();
    return Boolean(condition());
  }

  /** A round trip. After it, she has the server's word on all that she did before. */
  async confirm(): Promise<void> {
    await this.wait(this.bot._syncWindow(this.bot.currentWindow ?? this.bot.inventory));
  }

  /** For a step that may fail without ending the job. */
  async attempt(step: Promise<unknown>): Promise<Failure | undefined> {
    try {
      await step;
    } catch (error) {
      if (error instanceof Failure) return error;
      throw error;
    }
  }
}
