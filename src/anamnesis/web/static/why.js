// A belief in a list, and the panel that says why it is held.

import { get, send } from "./api.js";
import { action, ask, changed, counted, day, el, fill, section, title } from "./dom.js";

const AROUND = 240;
const dialog = document.querySelector("dialog");
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
dialog.addEventListener("close", () => dialog.open || fill(dialog));

function facts(belief) {
  const from = day(belief.valid_from);
  const tags = [
    belief.forgotten && "forgotten",
    belief.retracted && "retracted",
    belief.due && `${new Date(belief.due) < new Date() ? "past: was due" : "due"} by ${day(belief.due)}`,
    belief.disputed_by.length > 0 && "disputed",
    belief.origin !== "person" && `from ${belief.origin}`,
  ];
  return [
    belief.valid_to ? `${from} to ${day(belief.valid_to)}` : `since ${from}`,
    belief.mention_count > 1 && `, said ${counted(belief.mention_count, "time")}`,
    tags.filter(Boolean).map((tag) => el("span.tag", tag)),
  ];
}

export function beliefButton(belief) {
  return el(
    `button.belief.${belief.valid_to || belief.forgotten ? "over" : ""}`,
    { onclick: () => showWhy(belief.id) },
    el("span.words", { dir: "auto" }, belief.text),
    el("span.quiet", facts(belief)),
  );
}

export function auditList(entries) {
  const line = ({ at, action, target, other }) =>
    el("li", `${day(at)} ${at.slice(11, 19)} `, el("b", action), ` ${[target, other].filter(Boolean).join(" by ")}`);
  return el("ol.audit", entries.map(line));
}

function turn(message, evidence) {
  // The server counts characters, where JavaScript's strings count UTF-16 units.
  const letters = [...(message.text || "(an attachment)")];
  const { start, end } = message.id === evidence.message.id ? evidence : { start: 0, end: 0 };
  const part = (from, to) => letters.slice(Math.max(from, 0), to).join("");
  return el(
    `div.turn.${message.role}`,
    { dir: "auto" },
    start > AROUND && "…",
    part(start - AROUND, start),
    end > 0 && el("mark", part(start, end)),
    part(end, end + AROUND),
    letters.length > end + AROUND && "…",
  );
}

function corrections(belief) {
  const path = `beliefs/${belief.id}`;
  const decide = (label, verb) =>
    action(label, () => send("POST", `${path}/${verb}`).then(() => showWhy(belief.id)));
  const correct = async (text) => {
    await showWhy((await send("POST", "beliefs", { text, replaces: belief.id })).id);
    changed();
  };
  const erase = async () => {
    if (!confirm("Erase this belief and the words that it quotes? This cannot be undone.")) return;
    await send("DELETE", path);
    dialog.close();
  };
  return el(
    "div.writes",
    !belief.valid_to && !belief.forgotten && ask("What is true now?", "Correct", correct),
    el(
      "div.row",
      (belief.valid_to || belief.forgotten || belief.retracted) && decide("Restore", "restore"),
      !belief.forgotten && decide("Forget", "forget"),
      action("Erase", erase, "danger"),
    ),
  );
}

export async function showWhy(id) {
  const [why, scene] = await Promise.all([get(`beliefs/${id}/why`), get(`beliefs/${id}/scene`, { turns: 1 })]);
  const { belief } = why;
  const place = ({ message }, name) =>
    el("p.quiet", [day(message.at), message.source, name].filter(Boolean).join(" · "));
  const again = why.evidence.filter((each) => !each.is_context).slice(1).slice(-10);
  const context = why.evidence.filter((each) => each.is_context).slice(0, 10);
  const verdict = (each) => el("p.quiet", `Ruled “${each.ruling}” by ${each.judge}, at ${each.confidence.toFixed(2)}`);
  const content = el(
    "div",
    el("button.close", { onclick: () => dialog.close() }, "Close"),
    el("h1", { dir: "auto" }, belief.text),
    el("p.quiet", `${title(belief.dimension)}, confidence ${belief.confidence.toFixed(2)}, `, facts(belief)),
    corrections(belief),
    section("Said", [place(scene.evidence, scene.title), scene.messages.map((each) => turn(each, scene.evidence))]),
    section("Leans on", context.map((each) => turn(each.message, each))),
    section("Said again", again.map((each) => [place(each), turn(each.message, each)])),
    section("Replaced", why.replaced.map(beliefButton)),
    section("Replaced by", why.replaced_by ? [beliefButton(why.replaced_by)] : []),
    section("Disputed by", why.disputed_by.map(beliefButton)),
    section("Verdicts", why.verdicts.slice(0, 10).map(verdict)),
    section("Audit", [auditList(why.audit)]),
  );
  fill(dialog, content).showModal();
  content.querySelector("button").focus();
}
