// The date and the space in the address, as the API takes them.

import { address } from "./address.js";
import { day } from "./words.js";

export function useScope() {
  const { q, date, sense, space, personal } = address.use().params;
  const end = new Date(`${date}T23:59:59.999`);
  const moment = Number.isNaN(end.getTime()) ? undefined : end.toISOString();
  const isKnownOn = sense === "known_at";
  return {
    words: q?.trim() || undefined,
    space: personal ? "" : space,
    moment,
    dated: { [isKnownOn ? "known_at" : "as_of"]: moment },
    knownAt: isKnownOn ? moment : undefined,
    label: moment ? `${isKnownOn ? "known" : "true"} on ${day(moment)}` : "",
  };
}
