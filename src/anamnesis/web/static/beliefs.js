import { get, send } from "./api.js";
import { action, ask, changed, counted, debounced, el, empty, fill, heading, painter, title } from "./dom.js";
import { beliefButton } from "./why.js";

const DIMENSIONS = ["beliefs", "projects", "preferences", "decision_patterns", "relationships", "emotional_signals"];
const FEW = 6;
const PAGE = 60;

export function nothingYet() {
  return empty(
    "Nothing is remembered yet",
    el("p", "Import an export from Claude, ChatGPT or Gemini, or simply tell it something."),
    el(
      "div.row.writes",
      el("button.primary", { onclick: () => (location.hash = "import") }, "Import a history"),
      action("Load an invented example", () => send("POST", "demo")),
    ),
    el("p.quiet.writes", "The example goes into this memory, so try it in a store of its own."),
  );
}

async function rereading() {
  const { outdated } = await get("stats");
  if (!outdated) return null;
  const advice = `An older reader read ${counted(outdated, "message")}. Reading them again gives better beliefs, and keeps your corrections.`;
  const start = action("Read them again", () => send("POST", "jobs", { kind: "reread" }));
  return el("div.card.writes", el("p", advice), start);
}

export function beliefs(main) {
  const list = el("div");
  const filters = el(
    "form.row",
    { oninput: debounced(() => draw()), onsubmit: (event) => event.preventDefault() },
    el("input.grow", { name: "query", type: "search", placeholder: "Search beliefs", "aria-label": "Search beliefs" }),
    el(
      "select",
      { name: "dimension", "aria-label": "Dimension" },
      el("option", { value: "" }, "All dimensions"),
      DIMENSIONS.map((each) => el("option", { value: each }, title(each))),
    ),
    el("label", el("input", { type: "checkbox", name: "include_ended" }), " Ended"),
    el("label", el("input", { type: "checkbox", name: "include_forgotten" }), " Forgotten"),
  );

  async function page(chosen, limit, offset = 0) {
    const found = await get("beliefs", { ...chosen, limit, offset });
    const onclick = async ({ target }) =>
      target.replaceWith(el("div", (await page(chosen, PAGE, found.next_offset)).nodes));
    const more = found.next_offset && el("button.link", { onclick }, `${found.total - found.next_offset} more`);
    return { total: found.total, nodes: [found.items.map(beliefButton), more] };
  }

  const draw = painter(list, async () => {
    const chosen = Object.fromEntries(new FormData(filters));
    chosen.query = chosen.query.trim();
    if (chosen.query || chosen.dimension) {
      const { total, nodes } = await page(chosen, PAGE);
      return total ? [el("h2", counted(total, "belief")), nodes] : empty("No belief matches");
    }
    const pages = await Promise.all(DIMENSIONS.map((dimension) => page({ ...chosen, dimension }, FEW)));
    const sections = pages.map(
      ({ total, nodes }, at) => total && el("section", el("h2", `${title(DIMENSIONS[at])} · ${total}`), nodes),
    );
    return sections.some(Boolean) ? [await rereading(), el("div.columns", sections)] : nothingYet();
  });

  async function remember(text, input) {
    await send("POST", "beliefs", { text });
    input.value = "";
    changed();
  }

  fill(
    main,
    heading("Beliefs", "What is held to be true now. Choose one to see the words that it came from."),
    filters,
    list,
    el("div.writes", el("h2", "Add one"), ask("Something true about you", "Remember", remember)),
  );
  return draw;
}
