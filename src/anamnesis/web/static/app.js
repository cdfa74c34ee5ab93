// Each view fills `main`, and returns the function that draws it again after a change.

import { beliefs } from "./beliefs.js";
import { chat } from "./chat.js";
import { fill } from "./dom.js";
import { graph } from "./graph.js";
import { identity } from "./identity.js";
import { importing } from "./importing.js";
import { recall } from "./recall.js";
import { review } from "./review.js";
import { timeline } from "./timeline.js";

const views = { beliefs, timeline, graph, review, recall, chat, identity, import: importing };
const main = document.querySelector("main");
let redraw;

async function show() {
  const [typed, detail = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(views, typed) ? typed : "beliefs";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  document.querySelector("dialog").close();
  main.ariaBusy = "true";
  fill(main).focus({ preventScroll: true });
  redraw = views[name](main, decodeURIComponent(detail));
  await redraw();
  main.ariaBusy = "false";
}

addEventListener("hashchange", show);
document.addEventListener("changed", () => redraw());
addEventListener("unhandledrejection", ({ reason }) => {
  const message = reason instanceof TypeError ? "The server did not answer." : reason.message;
  fill(document.querySelector("#notice"), message).showPopover();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea")) {
    event.preventDefault();
    main.querySelector("input")?.focus();
  }
});
show();
