import { go, linkTo } from "../lib/address.js";
import { useList } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { counted } from "../lib/words.js";
import { Empty, Heading, Loaded, Look, MoreOf } from "../parts/basics.js";

const PAGE = 60;

function Entity({ entity }) {
  const details = [entity.names.length > 0 && entity.role, counted(entity.belief_ids.length, "belief")];
  return html`<a class="card tile" href=${linkTo("people", entity.id)}>
    <strong dir="auto">${entity.name}</strong><span class="quiet">${details.filter(Boolean).join(" · ")}</span>
  </a>`;
}

export function People() {
  const list = useList("entities", {}, PAGE);
  function found({ items }) {
    if (items.length === 0) return html`<${Empty} name="Nobody is known yet"><p>They appear when beliefs name them.</p><//>`;
    return html`<div class="tiles">${items.map((entity) => html`<${Entity} key=${entity.id} entity=${entity} />`)}</div>
      <${MoreOf} list=${list} />`;
  }
  return html`
    <${Heading} name="People">
      The people, pets, organisations and projects in your life. Open one, or any topic, to see or forget all of it.
    <//>
    <${Look} label="A name or a topic" button="Open" onLook=${(name) => go(linkTo("people", name))} />
    <${Loaded} from=${list}>${found}<//>
  `;
}
