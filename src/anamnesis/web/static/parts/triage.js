// A list of beliefs to work through, by mouse or by keyboard, one at a time or many.

import { useAction } from "../lib/acting.js";
import { confirm, correct, forget, isCurrent, restore } from "../lib/corrections.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { session } from "../lib/shared.js";
import { number } from "../lib/words.js";
import { Action, Ask } from "./basics.js";
import { Belief } from "./belief.js";

const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const VERBS = [
  { key: "c", name: "Still true", work: confirm, suits: isCurrent },
  { key: "r", name: "Restore", work: restore, suits: (belief) => !isCurrent(belief) },
  { key: "f", name: "Forget", work: forget, suits: (belief) => !belief.forgotten },
];

function Verbs({ beliefs, onDone }) {
  return VERBS.map(({ name, work, suits }) => {
    const suited = beliefs.filter(suits);
    async function apply() {
      const outcome = await work(suited);
      onDone?.();
      return outcome;
    }
    return suited.length > 0 && html`<${Action} key=${name} work=${apply}>${name}<//>`;
  });
}

function Row({ belief, moment, isSelected, onSelect, isEditing, onEdit }) {
  async function save(text) {
    const outcome = text === belief.text ? await confirm([belief]) : await correct(belief, text);
    onEdit(null);
    return outcome;
  }
  if (!session.mayWrite) return html`<${Belief} belief=${belief} moment=${moment} />`;
  return html`
    <input type="checkbox" aria-label=${`Select: ${belief.text}`} checked=${isSelected} onChange=${onSelect} />
    <${Belief} belief=${belief} moment=${moment} />
    <div class="verbs">
      ${isCurrent(belief) && html`<button onClick=${() => onEdit(belief.id)}>Correct</button>`}
      <${Verbs} beliefs=${[belief]} />
    </div>
    ${isEditing &&
    html`<${Ask} draft=${`correct ${belief.id}`} label="What is true now?" button="Save" initial=${belief.text}
      work=${save} onCancel=${() => onEdit(null)} />`}
  `;
}

export function Triage({ beliefs, moment }) {
  const [selectedIds, setSelectedIds] = useState(new Set());
  const [editedId, setEditedId] = useState(null);
  const [run] = useAction();
  const list = useRef(null);
  const place = useRef(null);
  const selected = beliefs.filter((belief) => selectedIds.has(belief.id));
  const isAll = selected.length === beliefs.length;
  const clear = () => setSelectedIds(new Set());

  function focusRow(wanted, options) {
    const rows = list.current.children;
    const row = rows[Math.max(0, Math.min(wanted, rows.length - 1))];
    row?.querySelector(".belief").focus(options);
  }

  // When the row that had the focus goes, the one that takes its place gets it.
  useLayoutEffect(() => {
    const isLost = document.activeElement === document.body;
    if (isLost && place.current !== null) focusRow(place.current, { preventScroll: true });
  }, [beliefs, editedId, selectedIds]);

  function toggle(belief) {
    const ids = new Set(selectedIds);
    if (!ids.delete(belief.id)) ids.add(belief.id);
    setSelectedIds(ids);
  }

  function applyTo(belief, verb) {
    const suited = (selected.length ? selected : [belief]).filter(verb.suits);
    if (suited.length === 0) return;
    run(async () => {
      const outcome = await verb.work(suited);
      clear();
      return outcome;
    });
  }

  function onKeyDown(event, belief, index) {
    if (event.target.closest("form") || event.ctrlKey || event.metaKey || event.altKey) return;
    const verb = VERBS.find((each) => each.key === event.key);
    if (event.key in STEPS) focusRow(index + STEPS[event.key]);
    else if (!session.mayWrite || event.repeat) return;
    else if (event.key === "x") toggle(belief);
    else if (event.key === "e" && isCurrent(belief)) setEditedId(belief.id);
    else if (verb) applyTo(belief, verb);
    else return;
    event.preventDefault();
  }

  const selectAll = () => setSelectedIds(new Set(isAll ? [] : beliefs.map((belief) => belief.id)));
  return html`
    ${session.mayWrite &&
    html`<div class="selection" role="group" aria-label="Selection" onFocusIn=${() => (place.current ??= 0)}>
      <label>
        <input type="checkbox" checked=${isAll} onChange=${selectAll} />
        ${selected.length ? `${number(selected.length)} selected` : "Select all shown"}
      </label>
      <div class="verbs"><${Verbs} beliefs=${selected} onDone=${clear} /></div>
    </div>`}
    <ul class="list triage" ref=${list}>
      ${beliefs.map(
        (belief, index) => html`<li key=${belief.id} onFocusIn=${() => (place.current = index)}
          onKeyDown=${(event) => onKeyDown(event, belief, index)}>
          <${Row} belief=${belief} moment=${moment} isSelected=${selectedIds.has(belief.id)}
            onSelect=${() => toggle(belief)} isEditing=${editedId === belief.id} onEdit=${setEditedId} />
        </li>`,
      )}
    </ul>
  `;
}

export function Keys() {
  if (!session.mayWrite) return null;
  return html`<p class="quiet keys">
    <kbd>j</kbd> <kbd>k</kbd> move · <kbd>Enter</kbd> why · <kbd>x</kbd> select · <kbd>c</kbd> still true ·
    ${" "}<kbd>e</kbd> correct · <kbd>f</kbd> forget · <kbd>r</kbd> restore · <kbd>u</kbd> undo · <kbd>/</kbd> search
  </p>`;
}
