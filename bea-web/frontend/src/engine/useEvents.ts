import { useEffect, useMemo, useState } from "react";
import { useApi } from "./api";
import { subscribe } from "./live";
import type { JournalEvent } from "./types";

export interface Filter {
  types: string[];
  q?: string;
  /** Stand still at the events before this id. */
  before?: number;
  limit: number;
}

const CALM_MS = 30;
const FLOOD_MS = 250; // nobody reads faster, and the page stays light
const FLOOD_EVENTS = 10;

/** The journal's latest matching events, newest first, kept up to date. */
export function useEvents({ types, q = "", before, limit }: Filter) {
  const query = new URLSearchParams([["limit", `${limit}`], ["q", q], ...types.map((type) => ["types", type])]);
  if (before) query.set("before", `${before}`);
  const path = `/events?${query}`;
  const { data, error } = useApi<JournalEvent[]>(path, { keepPreviousData: true, dedupingInterval: 0 });
  const [live, setLive] = useState({ path, events: [] as JournalEvent[], amendments: [] as JournalEvent[] });

  useEffect(() => {
    const sought = q.toLowerCase();
    let events: JournalEvent[] = [];
    let amendments: JournalEvent[] = [];
    let unshown = 0;
    let timer = 0;
    const show = () => {
      timer = 0;
      if (!unshown) return;
      [events, amendments] = [events.slice(-limit), amendments.slice(-1000)];
      setLive({ path, events: [...events], amendments: [...amendments] });
      timer = setTimeout(show, unshown > FLOOD_EVENTS ? FLOOD_MS : CALM_MS);
      unshown = 0;
    };
    const matches = (event: JournalEvent) =>
      (!types.length || types.includes(event.type)) &&
      [event.message, event.author?.name ?? ""].some((text) => text.toLowerCase().includes(sought));
    const stop = subscribe((event) => {
      if (event.type === "forgotten") events = [];
      else if (event.type === "amendment") amendments.push(event);
      else if (event.id && !before && matches(event)) events.push(event);
      else return;
      unshown += 1;
      timer ||= setTimeout(show);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [path, types, q, before, limit]);

  const events = useMemo(() => {
    if (!data) return undefined;
    const fresh = live.path === path ? live : { events: [], amendments: [] };
    const byId = new Map([...fresh.events, ...data].map((event) => [event.id, event]));
    for (const { target, message, metadata } of fresh.amendments) {
      const old = byId.get(target ?? 0);
      if (old) byId.set(old.id, { ...old, message, metadata: { ...old.metadata, amended: metadata.how } });
    }
    return [...byId.values()].sort((a, b) => b.id - a.id).slice(0, limit);
  }, [data, live, path, limit]);
  return { data: events, error };
}
