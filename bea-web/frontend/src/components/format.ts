import type { Tokens } from "../engine/types";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const count = (value: number) => compact.format(value);
export const percent = (share: number) => `${Math.round(share * 100)}%`;
export const dollars = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
export const duration = (seconds: number) =>
  seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;
export const date = (ts: number) => calendar.format(ts * 1000);
export const time = (ts: number) => (Date.now() / 1000 - ts < 86400 ? clock.format(ts * 1000) : date(ts));
export const several = (number: number, thing: string) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;
export const titled = (name: string) =>
  name.replaceAll("_", " ").replace(/\b(api|id|llm|mcp|obs|url|usd|vad|vrm)\b|^./g, (start) => start.toUpperCase());
export const cacheShare = (used: Tokens) => used.cached_tokens / (used.input_tokens || 1);
