/** What the owner can do from several places. */

import { toast } from "../components/toasts";
import { post, refresh, send } from "./api";
import type { Probe, Saved } from "./types";

export async function interrupt() {
  await post("/interrupt");
  toast("Interrupted.");
}

export const setPaused = (paused: boolean) => post(paused ? "/pause" : "/resume");

export async function signOut() {
  await post("/signout");
  location.assign("/signin");
}

export async function saveSettings(changes: Record<string, unknown>) {
  const { held } = await send<Saved>("PATCH", "/settings", changes);
  if (held.length) toast(`Saved, but a flag or variable holds ${held.join(", ")}. Restart her without it.`, "fault");
  await Promise.all(["/settings", "/status", "/skills"].map(refresh));
  return !held.length;
}

/** Saves them only if that skill, or else her model, works with them. */
export async function trySettings(changes: Record<string, unknown>, skill?: string) {
  const probe = await post<Probe>("/setup/try", { changes, skill });
  await Promise.all(["/settings", "/status", "/skills"].map(refresh));
  return probe;
}

export const switchSkill = (name: string, on: boolean) => saveSettings({ [`skills.${name}.enabled`]: on });
