// Hooks that read from the server, and read again when the memory changes.

import { get } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./preact.js";
import { Shared } from "./shared.js";

const POLL_MILLISECONDS = 1000;
const LARGEST_PAGE = 1000;
const revision = new Shared(0);
let loads = 0;

export const changed = () => revision.set(revision.value + 1);

function countLoads(step) {
  loads += step;
  document.querySelector("main")?.setAttribute("aria-busy", loads > 0);
}

// The last result stays until the next has come, so that a list keeps its scroll and focus.
export function useLoad(load, inputs = []) {
  const key = JSON.stringify([revision.use(), inputs]);
  const [result, setResult] = useState({});
  const isLoading = result.key !== key;

  useLayoutEffect(() => {
    let isWanted = true;
    load().then(
      (data) => isWanted && setResult({ key, data }),
      (error) => isWanted && setResult({ key, error, data: error.status === 404 ? undefined : result.data }),
    );
    return () => (isWanted = false);
  }, [key]);

  useLayoutEffect(() => {
    if (!isLoading) return undefined;
    countLoads(1);
    return () => countLoads(-1);
  }, [isLoading]);

  return { data: result.data, error: result.error, isLoading };
}

export const useGet = (path, parameters) => useLoad(() => get(path, parameters), [path, parameters]);

// How many to show. It starts anew when the `inputs` change.
export function useShown(step, inputs = []) {
  const key = JSON.stringify(inputs);
  const [grown, setGrown] = useState({});
  const shown = grown.key === key ? grown.shown : step;
  return [shown, () => setGrown({ key, shown: shown + step })];
}

async function firstOf(path, parameters, count) {
  const items = [];
  let page = { next_offset: 0 };
  while (page.next_offset !== null && items.length < count) {
    const limit = Math.min(count - items.length, LARGEST_PAGE);
    page = await get(path, { ...parameters, limit, offset: page.next_offset });
    items.push(...page.items);
  }
  return { items, total: page.total, hasMore: page.next_offset !== null };
}

export const allOf = async (path, parameters) => (await firstOf(path, parameters, Infinity)).items;

export function useList(path, parameters, step) {
  const [shown, showMore] = useShown(step, [path, parameters]);
  const loaded = useLoad(() => firstOf(path, parameters, shown), [path, parameters, shown]);
  return { ...loaded, showMore };
}

// Follows what jobs and other processes do, for as long as the component is shown.
export function useLive(probe = () => get("audit", { limit: 1 })) {
  const seen = useRef(undefined);
  useEffect(() => {
    let isProbing = false;
    const timer = setInterval(async () => {
      if (document.hidden || isProbing || loads > 0) return;
      isProbing = true;
      // A failure counts as a change, so that the view shows it and later recovers.
      const now = JSON.stringify(await probe().catch((error) => error.message));
      isProbing = false;
      if (now !== seen.current) changed();
      seen.current = now;
    }, POLL_MILLISECONDS);
    return () => clearInterval(timer);
  }, []);
}
