// A message, or the part of one around a quote.

import { linkTo } from "../lib/address.js";
import { html } from "../lib/preact.js";
import { minute, sourceOf } from "../lib/words.js";
import { Words } from "./basics.js";

const AROUND = 240;

export function authorOf(message) {
  if (message.source === "handoff") return "The agent's report";
  if (message.origin === "person") return message.speaker ?? "You";
  return message.origin === "assistant" ? (message.speaker ?? "Assistant") : "A note";
}

export function Place({ message, name }) {
  const link = linkTo("conversations", message.conversation, { message: message.id });
  return html`<p class="quiet place">
    ${authorOf(message)}, ${minute(message.at)}, in <a href=${link}><${Words} text=${name || sourceOf(message)} /></a>
  </p>`;
}

export function Excerpt({ message, start = 0, end = 0 }) {
  // The server counts characters, where JavaScript's strings count UTF-16 units.
  const letters = [...(message.text || "(an attachment)")];
  const part = (from, to) => html`<${Words} text=${letters.slice(Math.max(from, 0), to).join("")} />`;
  return html`<div class="turn text ${message.role}" dir="auto">
    ${start > AROUND && "…"}${part(start - AROUND, start)}${end > 0 && html`<mark>${part(start, end)}</mark>`}
    ${part(end, end + AROUND)}${letters.length > end + AROUND && "…"}
  </div>`;
}
