// Shows what an erasure would destroy, and only then offers it.

import { useLoad } from "../lib/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { counted } from "../lib/words.js";
import { Action, Loaded, Words } from "./basics.js";

const amounts = (erased) => `${counted(erased.beliefs, "belief")} and words in ${counted(erased.messages, "message")}`;

export function Preview({ name, children }) {
  const card = useRef(null);
  useLayoutEffect(() => card.current.focus(), []);
  return html`<div class="card preview" ref=${card} role="group" aria-label=${name} tabindex="-1">
    <strong>${name}</strong>${children}
  </div>`;
}

function Option({ isOn, onChange, items, children }) {
  if (!isOn && items.length === 0) return null;
  return html`<label class="check">
      <input type="checkbox" checked=${isOn} onChange=${() => onChange(!isOn)} /> <span>${children}</span>
    </label>
    <ul class="quiet">
      ${items.map((item) => html`<li dir="auto"><${Words} text=${item.text} /></li>`)}
    </ul>`;
}

// `erase` takes `dry_run`, `echoes` and `keep_ended`. The preview is made anew when `inputs` change.
export function Erasing({ name, erase, inputs, onErased, onCancel, children }) {
  const [echoes, setEchoes] = useState(false);
  const [keepEnded, setKeepEnded] = useState(false);
  const options = { echoes, keep_ended: keepEnded };
  const preview = useLoad(() => erase({ ...options, dry_run: true }), [options, inputs]);

  async function work() {
    const erased = await erase({ ...options, dry_run: false });
    onErased();
    return { text: `Erased ${amounts(erased)}. ${erased.pending ?? ""}` };
  }

  return html`<${Preview} name=${name}>
    ${children}
    <${Loaded} from=${preview}>
      ${(found) => html`
        <p>This destroys ${amounts(found)}. It cannot be undone.</p>
        <${Option} isOn=${echoes} onChange=${setEchoes} items=${found.echoes}>Also erase what repeats it in other words<//>
        <${Option} isOn=${keepEnded} onChange=${setKeepEnded} items=${found.revived}>
          Keep what it replaced ended, instead of true again
        <//>
      `}
    <//>
    <div class="row">
      ${preview.data && html`<${Action} kind="danger" work=${work}>Erase for good<//>`}
      <button onClick=${onCancel}>Cancel</button>
    </div>
  <//>`;
}

// Each of the `items` has an `id` and a `text`. Those that the person unticks are `kept`.
export function Ticks({ items, kept, onKeep }) {
  const toggle = (id) => onKeep(kept.includes(id) ? kept.filter((each) => each !== id) : [...kept, id]);
  return html`<div class="ticks">
    ${items.map(
      ({ id, text }) => html`<label class="check" key=${id}>
        <input type="checkbox" checked=${!kept.includes(id)} onChange=${() => toggle(id)} />
        <span dir="auto"><${Words} text=${text} /></span>
      </label>`,
    )}
  </div>`;
}
