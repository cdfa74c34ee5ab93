import { get, send } from "./api.js";
import { action, counted, day, el, fill, heading, painter, section } from "./dom.js";

const FILES = [
  ["soul", "soul", "Soul", "Who the assistant is."],
  ["self-state", "self_state", "Self-state", "Where it is now. Each reflection adds to this."],
  ["anchors", "anchors", "Anchors", "What has become part of it."],
];

function file([target, key, name, hint], portrait) {
  const card = el("div.card");
  const edit = () => {
    const area = el("textarea", { rows: 10, "aria-label": name }, portrait[key]);
    const save = action("Save", () => send("PUT", `identity/${target}`, { text: area.value }), "primary");
    fill(card, area, el("div.row", save, el("button", { onclick: show }, "Cancel")));
    area.focus();
  };
  const show = () =>
    fill(
      card,
      portrait[key] ? el("p.text", portrait[key].trim()) : el("p.quiet", `${hint} Nothing is written yet.`),
      el("button.link.writes", { onclick: edit }, `Edit ${name.toLowerCase()}`),
    );
  return [el("h2", name), show()];
}

function pattern(concept) {
  const counts = `${counted(concept.total_recalls, "time")} on ${counted(concept.distinct_days, "day")}`;
  return el(
    "details",
    el("summary", `${concept.name} `, el("span.quiet", concept.score.toFixed(1)), concept.promoted && el("span.tag", "anchor")),
    el("p.quiet", `${counts}: ${concept.contexts.join("; ")}`),
  );
}

function version(each) {
  return el(
    "details",
    el("summary", `${each.target} `, el("span.quiet", `version ${each.version}, ${day(each.at)}`)),
    el("p.text.quiet", each.text),
    action("Restore", () => send("POST", `identity/history/${each.version}/restore`)),
  );
}

export function identity(main) {
  const content = el("div.split");
  fill(main, heading("Identity", "The assistant's own. Every version is kept."), content);
  return painter(content, async () => {
    const [portrait, history] = await Promise.all([get("self"), get("identity/history")]);
    return [
      el("div", FILES.map((each) => file(each, portrait))),
      el("div", section("Observed patterns", portrait.concepts.slice(0, 20).map(pattern)), section("History", history.items.map(version))),
    ];
  });
}
