// The address holds all that says what is shown, as in `#graph/Ana?date=2025-06-01`.

import { Shared } from "./shared.js";

// These follow the person from one view to another.
const CARRIED = ["q", "date", "sense", "space", "personal"];

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function parsed() {
  const [path, query] = location.hash.slice(1).split("?");
  const [view, ...rest] = path.split("/");
  const params = Object.fromEntries(new URLSearchParams(query));
  return { view: view || "home", detail: decoded(rest.join("/")), params };
}

export const address = new Shared(parsed());
addEventListener("hashchange", () => address.set(parsed()));

function written(view, detail, params) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value));
  const path = detail ? `${view}/${encodeURIComponent(detail)}` : view;
  return query.size ? `#${path}?${query}` : `#${path}`;
}

export function linkTo(view, detail = "", params = {}) {
  const carried = CARRIED.map((name) => [name, address.value.params[name]]);
  return written(view, detail, { ...Object.fromEntries(carried), ...params });
}

export function linkHere(changes) {
  const { view, detail, params } = address.value;
  return written(view, detail, { ...params, ...changes });
}

export function go(link, { replace = false } = {}) {
  if (replace) history.replaceState(null, "", link);
  else if (link !== location.hash) history.pushState(null, "", link);
  address.set(parsed());
}

// Typing or dragging makes one step for Back, and not one for each letter or day.
export function adjust(name, value) {
  go(linkHere({ [name]: value }), { replace: Boolean(address.value.params[name] && value) });
}
