// All that is held on one entity or topic.

import { go, linkTo } from "../lib/address.js";
import { post } from "../lib/api.js";
import { useLoad, useShown } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { session } from "../lib/shared.js";
import { counted } from "../lib/words.js";
import { Action, Ask, Empty, Heading, Loaded, More, Section } from "../parts/basics.js";
import { Erasing, Preview, Ticks } from "../parts/erasing.js";
import { Excerpt, Place } from "../parts/message.js";
import { Triage } from "../parts/triage.js";

const PAGE = 20;
const AROUND = 80;
const amounts = ({ beliefs, messages }) => `${counted(beliefs.length, "belief")} and ${counted(messages.length, "message")}`;

// The part of a long message in which the subject comes up.
function around(text, name) {
  const start = Math.max(text.toLowerCase().indexOf(name.toLowerCase()) - AROUND, 0);
  const end = start + 2 * AROUND + name.length;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

async function restore(subject) {
  const { beliefs } = await post("about/restore", { subject });
  return { text: beliefs.length ? `Restored ${counted(beliefs.length, "belief")}.` : "No belief on this was forgotten." };
}

function Removing({ about, name }) {
  const { subject } = about;
  const [step, setStep] = useState(null);
  const [keep, setKeep] = useState([]);
  const cancel = () => setStep(null);
  const said = about.messages.map(({ id, text }) => ({ id, text: `Message: ${around(text, name)}` }));
  const ticks = html`<p class="quiet">Untick what should stay.</p>
    <${Ticks} items=${[...about.beliefs, ...said]} kept=${keep} onKeep=${setKeep} />`;

  async function forget() {
    const forgotten = await post("about/forget", { subject, keep });
    cancel();
    return { text: `Forgot ${amounts(forgotten)}.`, undo: () => restore(subject) };
  }

  if (step === "forget") {
    return html`<${Preview} name=${`Forget ${name}?`}>
      ${ticks}
      <p>No assistant will be shown these beliefs, or these words in the messages. You can restore them.</p>
      <div class="row"><${Action} kind="primary" work=${forget}>Forget these<//><button onClick=${cancel}>Cancel</button></div>
    <//>`;
  }
  if (step === "erase") {
    const erase = ({ dry_run, keep_ended }) => post("about/erase", { subject, keep, dry_run, keep_ended });
    return html`<${Erasing} name=${`Erase ${name}?`} erase=${erase} inputs=${keep} onCancel=${cancel}
      onErased=${() => go(linkTo("people"), { replace: true })}>${ticks}<//>`;
  }
  return html`<div class="row">
    <button onClick=${() => setStep("forget")}>Forget all of this…</button>
    <${Action} work=${() => restore(subject)}>Restore what was forgotten<//>
    <button class="danger" onClick=${() => setStep("erase")}>Erase all of this…</button>
  </div>`;
}

function Names({ entity }) {
  // An entity's id follows from its names, so the page goes on under a name.
  async function merge(other) {
    await post("entities/merge", { first: entity.id, second: other });
    go(linkTo("people", entity.name), { replace: true });
    return { text: `${entity.name} and ${other} are one now.` };
  }

  async function split(name) {
    await post("entities/split", { entity: entity.id, name });
    go(linkTo("people", entity.name), { replace: true });
    return { text: `${name} is someone else now.` };
  }

  return html`<${Section} name="Who is who">
    <${Ask} draft=${`merge ${entity.id}`} label="Also known as" button="Merge" work=${merge} />
    <div class="row">
      ${entity.names.slice(1).map((name) => html`<${Action} work=${() => split(name)}>${name} is someone else<//>`)}
    </div>
  <//>`;
}

function About({ about, known }) {
  const [beliefsShown, showMoreBeliefs] = useShown(PAGE);
  const [messagesShown, showMoreMessages] = useShown(PAGE);
  const entity = about.entities.length === 1 ? about.entities[0] : null;
  const name = entity?.name ?? known ?? about.subject;
  const details = [entity?.role, ...(entity?.names.slice(1) ?? []).map((each) => `also ${each}`), amounts(about)];
  const [beliefs, messages] = [about.beliefs.toReversed(), about.messages.toReversed()];
  return html`
    <${Heading} name=${name}>${details.filter(Boolean).join(" · ")}<//>
    ${session.mayWrite && html`<${Removing} about=${about} name=${name} />`}
    ${beliefs.length + messages.length === 0 && html`<${Empty} name="Nothing is known of this, or it is forgotten" />`}
    <div class="split">
      <div>
        <${Section} name="Beliefs" when=${beliefs.length}>
          <${Triage} beliefs=${beliefs.slice(0, beliefsShown)} />
          <${More} shown=${beliefsShown} total=${beliefs.length} onMore=${showMoreBeliefs} />
        <//>
        ${entity && session.mayWrite && html`<${Names} entity=${entity} />`}
      </div>
      <${Section} name="Messages" when=${messages.length}>
        ${messages.slice(0, messagesShown).map((message) => html`<${Place} message=${message} /><${Excerpt} message=${message} />`)}
        <${More} shown=${messagesShown} total=${messages.length} onMore=${showMoreMessages} />
      <//>
    </div>
  `;
}

export function Subject({ detail }) {
  const [name, setName] = useState(null);
  const loaded = useLoad(async () => {
    const about = await post("about", { subject: detail });
    if (about.entities.length === 1) setName(about.entities[0].name);
    return about;
  });
  // Once an entity is forgotten, the server no longer tells its name for its id.
  const named = (about) => html`<${About} about=${about} known=${name} />`;
  return html`<a class="back" href=${linkTo("people")}>All people</a><${Loaded} from=${loaded}>${named}<//>`;
}
