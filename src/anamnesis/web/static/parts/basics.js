// The small pieces that every view uses.

import { useAction } from "../lib/acting.js";
import { changed } from "../lib/loading.js";
import { html, useLayoutEffect, useRef } from "../lib/preact.js";
import { session, useDraft } from "../lib/shared.js";
import { number } from "../lib/words.js";

const COVERED = /(█+(?: █+)*|░+(?: ░+)*)/;

// Stored text, with a word in place of each stretch that is erased or hidden.
export function Words({ text }) {
  return text.split(COVERED).map((part, place) => {
    if (place % 2 === 0) return part;
    return html`<span class="covered">${part[0] === "█" ? "erased" : "hidden"}</span>`;
  });
}

export function Heading({ name, children }) {
  return html`<h1 dir="auto"><${Words} text=${name} /></h1>
    <p class="lead">${children}</p>`;
}

export function Empty({ name, children }) {
  return html`<div class="card empty"><strong>${name}</strong>${children}</div>`;
}

export function Section({ name, when = true, children }) {
  return Boolean(when) && html`<section><h2>${name}</h2>${children}</section>`;
}

// Draws `children(data)` once there is any, under the reason why the last load failed.
export function Loaded({ from, children }) {
  return html`
    ${from.error &&
    html`<p class="card problem" role="alert">
      ${from.error.message} <button class="link" onClick=${changed}>Try again</button>
    </p>`}
    ${from.data !== undefined && children(from.data)}
    ${from.data === undefined && !from.error && html`<p class="quiet loading">Loading…</p>`}
  `;
}

export function More({ shown, total, hasMore = shown < total, onMore }) {
  if (!hasMore) return null;
  const count = total ? `${number(shown)} of ${number(total)}` : `The first ${number(shown)}`;
  return html`<div class="row">
    <button onClick=${onMore}>Show more</button><span class="quiet">${count}</span>
  </div>`;
}

export function MoreOf({ list }) {
  const { items, total, hasMore } = list.data;
  return html`<${More} shown=${items.length} total=${total} hasMore=${hasMore} onMore=${list.showMore} />`;
}

// A button that changes the memory. It is never `disabled`, since that would drop the focus.
export function Action({ work, kind, children }) {
  const [run, isBusy] = useAction();
  // The second click of a double click would land on whatever has taken this button's place.
  const onClick = (event) => event.detail < 2 && run(work);
  if (!session.mayWrite) return null;
  return html`<button type="button" class=${kind} aria-disabled=${isBusy} onClick=${onClick}>${children}</button>`;
}

// One line of text and its button. What is typed is kept under the name `draft` until it is sent.
export function Ask({ draft, label, button, initial = "", work, onCancel }) {
  const [text, setText] = useDraft(draft, initial);
  const [run, isBusy] = useAction();
  const input = useRef(null);
  useLayoutEffect(() => {
    if (onCancel) input.current.focus();
  }, []);

  function onSubmit(event) {
    event.preventDefault();
    run(async () => {
      const outcome = await work(text.trim());
      setText(undefined);
      return outcome;
    });
  }

  function cancel() {
    setText(undefined);
    onCancel();
  }

  function onKeyDown(event) {
    if (event.key === "Escape" && onCancel) cancel();
  }

  if (!session.mayWrite) return null;
  return html`<form class="row" onSubmit=${onSubmit} onKeyDown=${onKeyDown}>
    <input ref=${input} class="grow" dir="auto" required aria-label=${label} placeholder=${label}
      value=${text} onInput=${(event) => setText(event.target.value)} />
    <button class="primary" aria-disabled=${isBusy}>${button}</button>
    ${onCancel && html`<button type="button" onClick=${cancel}>Cancel</button>`}
  </form>`;
}

// One line of text that changes nothing, and only asks.
export function Look({ label, button, onLook }) {
  function onSubmit(event) {
    event.preventDefault();
    onLook(event.target.elements.text.value.trim());
  }
  return html`<form class="row" onSubmit=${onSubmit}>
    <input name="text" class="grow" dir="auto" required aria-label=${label} placeholder=${label} />
    <button class="primary">${button}</button>
  </form>`;
}

// Each of the `options` is `[value, name]`.
export function Choice({ label, value = "", options, onChoose }) {
  return html`<select aria-label=${label} value=${value} onChange=${(event) => onChoose(event.target.value)}>
    ${options.map(([each, name]) => html`<option key=${each} value=${each}>${name}</option>`)}
  </select>`;
}
