/** An address is `#/page/part?query`, so the pages take no path from the API. */

import { store } from "../engine/store";

function parse() {
  const url = new URL(`${location.origin}/${location.hash.slice(2)}`);
  const [page = "", ...rest] = url.pathname.slice(1).split("/");
  return { page, part: rest.join("/"), query: url.searchParams };
}

const route = store(parse());
addEventListener("hashchange", () => route.set(parse()));

export const useRoute = route.useValue;
export const go = (to: string) => location.assign(to);

/** This page, with no turn open. */
export const here = () => location.hash.split("?")[0] || "#/";
export const turnLink = (id: string) => `${here()}?turn=${id}`;
