// Says how the last change went, until it is closed or the next is made.

import { notice, undo } from "../lib/acting.js";
import { html } from "../lib/preact.js";

export function Notice() {
  const shown = notice.use();
  return html`<div class="notice" role="status">
    ${shown &&
    html`<div class=${shown.isProblem ? "card problem" : "card"} role=${shown.isProblem ? "alert" : undefined}>
      <span>${shown.text}</span>
      ${shown.undo && html`<button onClick=${undo}>Undo</button>`}
      <button class="link" onClick=${() => notice.set(null)}>Dismiss</button>
    </div>`}
  </div>`;
}
