// The protocol's actions, by name.
import type { Job } from "../job";
import * as building from "./building";
import * as crafting from "./crafting";
import * as items from "./items";
import * as looking from "./looking";
import * as mining from "./mining";
import * as moving from "./moving";
import * as people from "./people";
import * as placing from "./placing";

/** With `goOn`, the message is the answer, and the end of the rest is reported as an activity. */
export type Outcome = string | { message: string; details?: object; goOn?: () => Promise<string> };
type Action = (job: Job, parameters: never) => Outcome | Promise<Outcome>;

export const ACTIONS: Record<string, Action> = {
  ...{ ...building, ...crafting, ...items, ...looking },
  ...{ ...mining, ...moving, ...people, ...placing },
};

/** These run beside whatever she is doing. */
export const CONCURRENT = ["chat", "whisper", "check_death_log", "look_at", "scan", "see"];

/** In seconds. 0 is no limit. */
export const BUDGETS: Record<string, number> & { default: number } = {
  default: 45,
  move_to: 90,
  move_away: 60,
  go_to_surface: 120,
  mine_block: 60,
  mine_down: 120,
  find_block: 180,
  bridge: 90,
  build: 600,
  smelt_item: 150,
  goto_player: 90,
  give_item: 90,
  follow_player: 0,
};
