import { get } from "./api.js";
import { nothingYet } from "./beliefs.js";
import { counted, day, debounced, el, empty, fill, heading, painter } from "./dom.js";
import { beliefButton, showWhy } from "./why.js";

const DAY = 86_400_000;
const SHOWN = 40;
const number = (moment) => Math.floor(Date.parse(moment) / DAY);
const dateOf = (days) => day(new Date(days * DAY).toISOString());

export function timeline(main) {
  const today = Math.floor(Date.now() / DAY);
  const [chart, held] = [el("div"), el("div")];
  const search = el("input.grow", { type: "search", placeholder: "Narrow to a subject", "aria-label": "Subject" });
  const date = el("input", { type: "date", "aria-label": "Date", value: dateOf(today) });
  const sense = el(
    "select",
    { "aria-label": "Meaning of the date" },
    el("option", { value: "as_of" }, "True on"),
    el("option", { value: "known_at" }, "Known on"),
  );
  let move = () => {};

  const drawHeld = painter(held, async () => {
    const found = await get("beliefs", { [sense.value]: date.value, query: search.value.trim(), limit: SHOWN });
    const name = `${sense.selectedOptions[0].text} ${date.value}: ${counted(found.total, "belief")}`;
    return [el("h2", name), found.items.map(beliefButton)];
  });
  const drawHeldSoon = debounced(drawHeld);

  const drawChart = painter(chart, async () => {
    const found = await get("lineages", { query: search.value.trim(), limit: SHOWN });
    if (!found.total) return search.value ? empty("No belief matches") : nothingYet();
    const first = Math.min(today - 7, ...found.items.map(([each]) => number(each.valid_from) - 1));
    const share = (days) => `${Math.min(Math.max((100 * days) / (today - first), 0), 100)}%`;
    const intervals = [];

    function interval(belief, place) {
      const [from, to] = [number(belief.valid_from), belief.valid_to ? number(belief.valid_to) : Infinity];
      const style = { marginLeft: `min(${share(from - first)}, 100% - 7px)`, width: share(Math.min(to, today) - from) };
      const node = el("button.interval", { onclick: () => showWhy(belief.id) }, place > 0 && "↳ ", belief.text, el("i", { style }));
      intervals.push({ node, from, to });
      return node;
    }

    function slide() {
      date.value = dateOf(slider.valueAsNumber);
      move();
      drawHeldSoon();
    }

    const slider = el("input.slider", { type: "range", min: first, max: today, "aria-label": "Day", oninput: slide });
    const cursor = el("div.cursor");
    const lanes = el("div.lanes", found.items.map((chain) => el("div.lane", chain.map(interval))), cursor);
    move = () => {
      const at = date.value ? number(date.value) : today;
      slider.value = at;
      slider.ariaValueText = date.value;
      cursor.style.left = share(at - first);
      for (const { node, from, to } of intervals) node.classList.toggle("off", at < from || at >= to);
    };
    move();
    return [
      el("h2", found.next_offset ? `${SHOWN} of ${found.total}, those that changed first` : "When each held"),
      el("div.card", el("div.axis.quiet", el("span", dateOf(first)), el("span", "today")), slider, lanes),
    ];
  });

  const draw = () => Promise.all([drawChart(), drawHeld()]);
  search.addEventListener("input", debounced(draw));
  for (const control of [date, sense]) control.addEventListener("input", () => (move(), drawHeldSoon()));
  fill(
    main,
    heading("Timeline", "Nothing is overwritten. Move the date to see the memory as of any day."),
    el("div.row", search, sense, date),
    el("div.split", chart, held),
  );
  return draw;
}
