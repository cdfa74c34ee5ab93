import { get, send } from "./api.js";
import { action, day, el, empty, fill, heading, painter, section } from "./dom.js";
import { beliefButton, showWhy } from "./why.js";

const SHOWN = 10;
const decide = (belief, verb, body) => () => send("POST", `beliefs/${belief.id}/${verb}`, body);

async function dispute(earlier) {
  const later = await get(`beliefs/${earlier.disputed_by[0]}`);
  return el(
    "div.card",
    el("div.columns", beliefButton(earlier), beliefButton(later)),
    el(
      "div.row",
      el("span.quiet", "Which is true now?"),
      action("Both", decide(earlier, "restore")),
      action("Only the later", decide(earlier, "replace", { by: later.id })),
      action("Only the earlier", decide(later, "forget")),
    ),
  );
}

function stale(belief) {
  return el(
    "div.card",
    beliefButton(belief),
    el(
      "div.row",
      el("span.quiet", `Last said ${day(belief.last_seen)}.`),
      action("Still true", () => send("POST", "beliefs", { text: belief.text })),
      el("button.writes", { onclick: () => showWhy(belief.id) }, "It changed"),
      action("Forget", decide(belief, "forget")),
    ),
  );
}

export function review(main) {
  const list = el("div");
  fill(main, heading("Review", "Where the memory is unsure, you have the last word."), list);
  return painter(list, async () => {
    const pending = await get("review", { limit: SHOWN });
    const parts = [
      section(`Disputed · ${pending.disputed.length}`, await Promise.all(pending.disputed.slice(0, SHOWN).map(dispute))),
      section("Not mentioned for a long time", pending.stale.map(stale)),
    ];
    return parts.some(Boolean) ? parts : empty("Nothing to settle", el("p", "No belief is disputed or stale."));
  });
}
