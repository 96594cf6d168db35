// Who has her body: one action or one reflex at a time, each with a deadline.
import type { Bot } from "mineflayer";
import { ACTIONS, BUDGETS, CONCURRENT, type Outcome } from "./actions";
import { Failure, Job, Stop } from "./job";
import type { Request, Send } from "./link";

export interface Reaction {
  message: string;
  run(job: Job): Promise<string>;
}

const STALL_SECONDS = 25;
const REFLEX_SECONDS = 30;
const PROGRESS_MS = 1000;

export class Hands {
  action?: Job;
  reflex?: Job;
  /** Sends the state, so that the mind never reads an answer beside an older inventory. */
  beforeAnswer = () => {};
  /** What she does in a pause of long work. */
  eatIfHungry = async (_job: Job) => {};

  constructor(
    readonly bot: Bot,
    private readonly send: Send,
  ) {}

  get doing(): string {
    return (this.reflex ?? this.action)?.name ?? "";
  }

  handshake(): object {
    const actions = ["stop_moving", ...Object.keys(ACTIONS)];
    const body = { protocol: 2, mc_version: this.bot.version, planner: "mineflayer" };
    return { status: "CONNECTED", ...body, actions, concurrent: CONCURRENT, budgets: BUDGETS };
  }

  async take({ id, action, parameters = {} }: Request): Promise<void> {
    const answer = ({ result, message, details }: Ending) => {
      if (!CONCURRENT.includes(action)) this.beforeAnswer();
      const reason = result === "INTERRUPTED" ? message : undefined;
      this.send({ status: "FINISHED", id, action, result, message, details, reason });
    };
    if (action === "stop_moving") {
      this.action?.stop(new Stop("INTERRUPTED", "Stopped on request."));
      return answer({ result: "SUCCESS", message: "You stopped." });
    }
    const run = Object.hasOwn(ACTIONS, action) ? ACTIONS[action] : undefined;
    if (!run) return answer({ result: "FAILURE_EXCEPTION", message: `There is no action ${action}.` });
    const job = new Job(this.bot, action, id);
    if (CONCURRENT.includes(action)) return answer(await ending(job, async () => run(job, parameters as never)));

    this.action?.stop(new Stop("INTERRUPTED", `Replaced by ${action}.`));
    this.action = job;
    this.reportProgress(job);
    job.eatIfHungry = () => this.eatIfHungry(job);
    let answered = false;
    const end = await this.supervise(job, BUDGETS[action] ?? BUDGETS.default, async () => {
      job.hasBody = false;
      while (this.reflex) await job.wait(new Promise((resolve) => setTimeout(resolve, 50)));
      job.hasBody = true;
      this.bot.clearControlStates();
      if (this.bot.isSleeping) await job.wait(this.bot.wake());
      const outcome = await run(job, parameters as never);
      if (typeof outcome === "string" || !outcome.goOn) return outcome;
      answered = true;
      answer({ result: "SUCCESS", message: outcome.message });
      return outcome.goOn();
    });
    if (answered) this.send({ type: "activity", id, action, ...end });
    else answer(end);
  }

  /** Takes the body from whoever has it. An action that was waiting for another reflex goes too. */
  async react(reflex: string, { message, run }: Reaction): Promise<void> {
    const why = new Stop("INTERRUPTED", `${reflex === "defend" ? "self_defence" : reflex}: ${message}`);
    this.send({ type: "reflex", reflex, event: "started", message, interrupted_id: this.action?.id });
    this.action?.stop(why);
    this.reflex?.stop(why);
    const job = new Job(this.bot, reflex);
    this.reflex = job;
    const end = await this.supervise(job, REFLEX_SECONDS, () => run(job));
    this.send({ type: "reflex", reflex, event: "finished", message: end.message });
  }

  /** A reflex inside an action, which then goes on. */
  async reactWithin(job: Job, reflex: string, { message, run }: Reaction): Promise<void> {
    this.send({ type: "reflex", reflex, event: "started", message });
    this.send({ type: "reflex", reflex, event: "finished", message: (await ending(job, () => run(job))).message });
  }

  private reportProgress(job: Job): void {
    let last = 0;
    job.onProgress = (done, total) => {
      if (Date.now() - last < PROGRESS_MS) return;
      last = Date.now();
      this.send({ type: "progress", id: job.id, action: job.name, done, total, message: job.soFar });
    };
  }

  private async supervise(job: Job, seconds: number, work: () => Promise<Outcome>): Promise<Ending> {
    const began = Date.now();
    const watchdog = setInterval(() => {
      if (this.reflex) job.alive();
      if (seconds && Date.now() - began > seconds * 1000) {
        job.stop(new Stop("FAILURE_TIMEOUT", `It took more than ${seconds} s.`));
      } else if (job.stalledSeconds > STALL_SECONDS) {
        job.stop(new Stop("FAILURE_STALLED", `Stuck: nothing has changed for ${STALL_SECONDS} s.`));
      }
    }, 500);
    const end = await ending(job, work);
    clearInterval(watchdog);
    job.stop(new Stop("INTERRUPTED", "It is over."));
    if (this.action === job) this.action = undefined;
    if (this.reflex === job) this.reflex = undefined;
    return end;
  }
}

interface Ending {
  result: string;
  message: string;
  details?: object;
}

async function ending(job: Job, work: () => Promise<Outcome>): Promise<Ending> {
  try {
    const outcome = await job.wait(work());
    return { result: "SUCCESS", ...(typeof outcome === "string" ? { message: outcome } : outcome) };
  } catch (error) {
    if (error instanceof Failure)
      return { result: `FAILURE_${error.code}`, message: error.message, details: error.details };
    const message = `${error instanceof Error ? error.message : error} ${job.soFar}`.trim();
    return { result: error instanceof Stop ? error.result : "FAILURE_EXCEPTION", message };
  }
}
