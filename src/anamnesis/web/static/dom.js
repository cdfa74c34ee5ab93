// Every string becomes a text node, so markup in a message stays text.

const SVG = new Set(["svg", "g", "line", "circle", "text", "marker", "path", "title"]);

export function el(selector, ...parts) {
  const [tag, ...classes] = selector.replace(/^svg:/, "").split(".");
  const node =
    SVG.has(tag) || selector.startsWith("svg:")
      ? document.createElementNS("http://www.w3.org/2000/svg", tag)
      : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  return fill(node, parts);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const day = (moment) => moment.slice(0, 10);
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const title = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const heading = (text, lead) => [el("h1", text), el("p.quiet", lead)];
export const section = (name, items) => items.length > 0 && [el("h2", name), items];
export const empty = (name, ...more) => el("div.card.empty", el("strong", name), more);
export const changed = () => document.dispatchEvent(new Event("changed"));

// A button that changes the memory. It cannot be pressed again while it works.
export function action(label, work, kind = "") {
  const onclick = async ({ currentTarget: button }) => {
    button.disabled = true;
    try {
      await work();
      changed();
    } finally {
      button.disabled = false;
    }
  };
  return el(`button.writes.${kind}`, { type: "button", onclick }, label);
}

// One line of text, and a button that submits it.
export function ask(label, button, submit, value = "") {
  const input = el("input.grow", { "aria-label": label, placeholder: label, required: "", value });
  const onsubmit = (event) => {
    event.preventDefault();
    return submit(input.value, input);
  };
  return el("form.row", { onsubmit }, input, el("button.primary", button));
}

// Draws into `node` on each call. An answer that a later call has overtaken is dropped.
export function painter(node, draw) {
  let latest = 0;
  return async () => {
    const turn = ++latest;
    const content = await draw();
    if (turn === latest) fill(node, content);
  };
}

export function debounced(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, 200);
  };
}
