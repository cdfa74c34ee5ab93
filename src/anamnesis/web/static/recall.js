import { send } from "./api.js";
import { ask, el, empty, fill, heading, painter, section, title } from "./dom.js";
import { beliefButton } from "./why.js";

// Each factor's meaning, and the most that it can be.
const FACTORS = {
  bearing: ["How likely it is to change the answer", 1],
  stakes: ["How bad it is to miss", 2],
  confidence: ["How sure the reader was", 1],
  freshness: ["How likely it is to hold still", 1],
  salience: ["Lower once it has faded from disuse", 1],
  novelty: ["How much it adds to the request and to those above", 1],
};

function explained(belief, factors) {
  const bar = ([name, [meaning, max]]) =>
    el("label", { title: meaning }, `${title(name)} `, el("b", factors[name].toFixed(2)), el("progress", { max, value: factors[name] }));
  return el(
    "div.card",
    beliefButton(belief),
    el("span.quiet", `Cost of leaving it out: ${factors.cost.toFixed(2)}`),
    factors.stale && el("span.tag", "stale"),
    el("div.factors", Object.entries(FACTORS).map(bar)),
  );
}

export function recall(main) {
  const result = el("div", { "aria-live": "polite" });
  let request = "";
  const draw = painter(result, async () => {
    if (!request) return empty("Try a request", el("p", "“Book a Thai dinner” needs an allergy. A question on syntax needs nothing."));
    const found = await send("POST", "recall", { request });
    return [
      section("Recalled", found.beliefs.map((each, at) => explained(each, found.factors[at]))) ||
        empty("Nothing in the memory matters for this request"),
      found.unknown.length > 0 && section("Not known, so worth asking", [el("p", found.unknown.join(", "))]),
      found.text && section("What the assistant is given", [el("div.card.text.quiet", found.text)]),
    ];
  });
  fill(
    main,
    heading("Recall", "What would be recalled for this request, and why."),
    ask("A request to an assistant", "Recall", (text) => ((request = text), draw())),
    result,
  );
  return draw;
}
