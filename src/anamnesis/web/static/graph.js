import { get } from "./api.js";
import { ask, el, empty, fill, heading, painter } from "./dom.js";
import { showWhy } from "./why.js";

const [WIDTH, HEIGHT, SPOKES] = [860, 560, 14];
const PERSON = "user";
const link = (entity) => `#graph/${encodeURIComponent(entity)}`;

function dot(entity, x, y, radius, above) {
  const name = entity === PERSON ? "You" : entity;
  const short = name.length > 22 ? `${name.slice(0, 21)}…` : name;
  const label = el("text", { x, y: above ? y - radius - 8 : y + radius + 20 }, short);
  return [el("title", name), el("circle", { cx: x, cy: y, r: radius }), label];
}

function spoke(triple, entity, angle) {
  const isOutward = triple.subject.toLowerCase() === entity.toLowerCase();
  const other = isOutward ? triple.object : triple.subject;
  const at = (share) => [
    WIDTH / 2 + share * (WIDTH / 2 - 130) * Math.cos(angle),
    HEIGHT / 2 + share * (HEIGHT / 2 - 55) * Math.sin(angle),
  ];
  const [[x1, y1], [x2, y2]] = isOutward ? [at(0.1), at(0.94)] : [at(0.94), at(0.1)];
  const onclick = (event) => (event.preventDefault(), showWhy(triple.belief_ids[0]));
  const [x, y] = at(0.6);
  return [
    el("line", { x1, y1, x2, y2, "marker-end": "url(#arrow)" }),
    el("svg:a.relation", { href: link(entity), onclick }, el("text", { x, y: y + 4 }, triple.relation.replaceAll("_", " "))),
    el("svg:a", { href: link(other) }, dot(other, ...at(1), 9, Math.sin(angle) < -0.01)),
  ];
}

export function graph(main, chosen) {
  const [picture, entity] = [el("div"), chosen || PERSON];
  let offset = 0;

  const draw = painter(picture, async () => {
    const found = await get("triples", { entity, limit: SPOKES, offset });
    const back = entity !== PERSON && el("a", { href: "#graph" }, "Back to you");
    if (!found.total) {
      return empty(chosen ? `Nothing is connected to “${entity}”` : "No connections yet", el("p", "They appear when beliefs name people, places and projects."), back);
    }
    const arrow = el(
      "marker",
      { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
      el("path", { d: "M0 0 8 4 0 8z" }),
    );
    const angle = (place) => (2 * Math.PI * place) / found.items.length;
    const turn = () => ((offset = found.next_offset ?? 0), draw());
    return [
      el(
        "div.card",
        el(
          "svg.graph",
          { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": `Connections of ${entity}` },
          arrow,
          found.items.map((triple, place) => spoke(triple, entity, angle(place))),
          el("g.centre", dot(entity, WIDTH / 2, HEIGHT / 2, 16, false)),
        ),
      ),
      el(
        "div.row",
        back,
        found.total > SPOKES && [
          el("span.quiet", `${offset + 1} to ${offset + found.items.length} of ${found.total}`),
          el("button", { onclick: turn }, "Next"),
        ],
      ),
    ];
  });

  fill(
    main,
    heading("Graph", "Choose a name to look around it, or a relation to see why it is held."),
    ask("A person, place or project", "Look", (name) => (location.hash = link(name.trim()))),
    picture,
  );
  return draw;
}
