// The panel that says why a belief is held, and lets the person mend it.

import { act } from "../lib/acting.js";
import { go, linkHere } from "../lib/address.js";
import { get, send, withQuery } from "../lib/api.js";
import { confirm, correct, decide, forget, isCurrent, restore } from "../lib/corrections.js";
import { useLoad, useShown } from "../lib/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { session } from "../lib/shared.js";
import { certainty, title } from "../lib/words.js";
import { Action, Ask, Loaded, More, Section, Words } from "./basics.js";
import { Beliefs, Facts } from "./belief.js";
import { Erasing } from "./erasing.js";
import { SpaceChoice } from "./filters.js";
import { Audit, verdictInWords } from "./history.js";
import { Excerpt, Place } from "./message.js";
import { Notice } from "./notice.js";

const QUOTES = 5;
const close = () => go(linkHere({ belief: "" }));

function Corrections({ belief }) {
  const [isErasing, setErasing] = useState(false);
  const erase = (options) => send("DELETE", withQuery(`beliefs/${belief.id}`, options));

  async function save(text) {
    const outcome = await correct(belief, text);
    go(linkHere({ belief: outcome.successor.id }), { replace: true });
    return outcome;
  }

  async function mark() {
    await decide(belief, "mark", { intimate: !belief.intimate });
    return { text: belief.intimate ? "It is recalled like any other." : "It is recalled only when a request needs it." };
  }

  async function move(space) {
    await decide(belief, "move", { space });
    return { text: space ? `Moved to ${space}.` : "It is personal now." };
  }

  return html`
    ${isCurrent(belief) && html`<${Ask} draft=${`correct ${belief.id}`} label="What is true now?" button="Correct" work=${save} />`}
    <div class="row">
      ${isCurrent(belief)
        ? html`<${Action} work=${() => confirm([belief])}>Still true<//>`
        : html`<${Action} work=${() => restore([belief])}>Restore<//>`}
      ${!belief.forgotten && html`<${Action} work=${() => forget([belief])}>Forget<//>`}
      <${Action} work=${mark}>${belief.intimate ? "Mark as ordinary" : "Mark as intimate"}<//>
      <button class="danger" onClick=${() => setErasing(true)}>Erase…</button>
      <${SpaceChoice} space=${belief.space} onChoose=${(space) => act(() => move(space))} />
    </div>
    ${isErasing &&
    html`<${Erasing} name="Erase this belief?" erase=${erase} onErased=${close} onCancel=${() => setErasing(false)} />`}
  `;
}

function Quotes({ name, quotes }) {
  const [shown, showMore] = useShown(QUOTES);
  return html`<${Section} name=${name} when=${quotes.length}>
    ${quotes.slice(0, shown).map((quote) => html`<${Place} message=${quote.message} /><${Excerpt} ...${quote} />`)}
    <${More} shown=${shown} total=${quotes.length} onMore=${showMore} />
  <//>`;
}

function Related({ name, beliefs }) {
  return html`<${Section} name=${name} when=${beliefs.length}><${Beliefs} beliefs=${beliefs} /><//>`;
}

function Reasons({ why, scene }) {
  const { belief } = why;
  const first = scene.evidence;
  const repeats = why.evidence.filter((quote) => !quote.is_context).slice(1);
  const verdicts = [...new Set(why.verdicts.map(verdictInWords))];
  return html`
    <h1 dir="auto"><${Words} text=${belief.text} /></h1>
    <p>
      <${Facts} belief=${belief} /><br />
      <span class="quiet">Filed under ${title(belief.dimension)}. The memory is ${certainty(belief.confidence)} of it.</span>
    </p>
    ${session.mayWrite && html`<${Corrections} belief=${belief} />`}
    <${Section} name="Said">
      <${Place} message=${first.message} name=${scene.title} />
      ${scene.messages.map((message) => html`<${Excerpt} ...${message.id === first.message.id ? first : { message }} />`)}
    <//>
    <${Quotes} name="Leans on" quotes=${why.evidence.filter((quote) => quote.is_context)} />
    <${Quotes} name="Said again" quotes=${repeats.toReversed()} />
    <${Related} name="Replaced" beliefs=${why.replaced} />
    <${Related} name="Replaced by" beliefs=${why.replaced_by ? [why.replaced_by] : []} />
    <${Related} name="Disputed by" beliefs=${why.disputed_by} />
    <${Related} name="Puts in doubt" beliefs=${why.disputes} />
    <${Section} name="How it was decided" when=${verdicts.length}>${verdicts.map((each) => html`<p>${each}</p>`)}<//>
    <details><summary>Its history</summary><${Audit} entries=${why.audit} /></details>
  `;
}

function Explained({ id }) {
  const load = () => Promise.all([get(`beliefs/${id}/why`), get(`beliefs/${id}/scene`, { turns: 1 })]);
  return html`<${Loaded} from=${useLoad(load)}>${([why, scene]) => html`<${Reasons} why=${why} scene=${scene} />`}<//>`;
}

export function Why({ id }) {
  const dialog = useRef(null);
  useLayoutEffect(() => {
    if (!id) dialog.current.close();
    else if (!dialog.current.open) dialog.current.showModal();
    else dialog.current.querySelector("button").focus();
  }, [id]);

  const onClick = (event) => event.target === dialog.current && close();
  return html`<dialog ref=${dialog} aria-label="Why this is believed" onCancel=${close} onClick=${onClick}>
    ${id &&
    html`<div>
      <button class="close" onClick=${close}>Close</button>
      <${Explained} key=${id} id=${encodeURIComponent(id)} />
      <${Notice} />
    </div>`}
  </dialog>`;
}
