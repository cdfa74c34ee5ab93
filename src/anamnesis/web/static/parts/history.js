// The audit and the judge's verdicts, in plain words.

import { html } from "../lib/preact.js";
import { certainty, minute } from "../lib/words.js";

const ACTIONS = {
  anchor: "The assistant's identity changed",
  confirm: "You said it is still true",
  consolidation: "Upkeep ran",
  dispute: "A later statement put a belief in doubt",
  erase: "Something was erased",
  forget: "A belief was forgotten",
  grant: "Access was given",
  insert: "A belief was learned",
  mark: "Its privacy was set",
  merge: "A belief was said again",
  message: "A message was stored",
  move: "Moved to another space",
  read: "A message was read",
  replace: "You replaced a belief",
  restore: "A belief was restored",
  retract: "A better reader withdrew a belief",
  revoke: "Access was ended",
  supersession: "A newer belief replaced an older one",
  unlink: "An earlier ruling was undone",
  update: "A belief was updated",
};
const RULINGS = {
  same: "two statements say the same",
  replaces: "the later statement replaces the earlier",
  unsure: "the two statements may not both be true",
  independent: "both statements can be true",
};

export function Audit({ entries }) {
  const wordsFor = (action) => ACTIONS[action] ?? `The memory did this: ${action.replaceAll("_", " ")}`;
  return html`<ol class="audit">
    ${entries.map((entry) => html`<li>${wordsFor(entry.action)} <span class="quiet">${minute(entry.at)}</span></li>`)}
  </ol>`;
}

export function verdictInWords({ judge, ruling, confidence }) {
  if (judge === "explicit") return "It was told that the later statement replaces the earlier.";
  const who = judge.startsWith("local") ? "The built-in model" : judge;
  if (ruling === "unsure") return `${who} found that ${RULINGS.unsure}.`;
  return `${who} found that ${RULINGS[ruling]}, and was ${certainty(confidence)} of it.`;
}
