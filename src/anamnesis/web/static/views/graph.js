// Drawn with boxes that wrap, so that no label can cover another at any width.

import { go, linkTo } from "../lib/address.js";
import { useList } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useScope } from "../lib/scope.js";
import { Empty, Heading, Loaded, Look, MoreOf } from "../parts/basics.js";
import { useLinkToWhy } from "../parts/belief.js";
import { DateFilter, SpaceFilter } from "../parts/filters.js";

const PAGE = 40;
const PERSON = "user";
const shown = (name) => (name === PERSON ? "You" : name);

function Branch({ relation, triples, entity }) {
  const linkToWhy = useLinkToWhy();
  const isEntity = (name) => name.toLowerCase() === entity.toLowerCase();
  function node({ subject, object, belief_ids: [id] }) {
    const other = isEntity(object) ? subject : object;
    return html`<span class="node" key=${`${subject} ${object}`}>
      <a href=${linkTo("graph", other)} dir="auto">${shown(other)}</a>
      <a class="quiet" href=${linkToWhy(id)} aria-label=${`Why: ${shown(subject)} ${relation} ${object}`}>why</a>
    </span>`;
  }
  const ways = Map.groupBy(triples, (triple) => (isEntity(triple.object) ? `←\u00a0${relation}` : `${relation}\u00a0→`));
  return [...ways].map(
    ([label, some]) => html`<li key=${label}><span class="relation">${label}</span><div>${some.map(node)}</div></li>`,
  );
}

export function Graph({ detail }) {
  const entity = detail || PERSON;
  const { space, dated, label } = useScope();
  const list = useList("triples", { entity, space, ...dated }, PAGE);

  function found({ items }) {
    if (items.length === 0) {
      return html`<${Empty} name=${entity === PERSON ? "No connections" : `Nothing is connected to “${entity}”`}>
        <p>They appear when beliefs ${label} name people, places and projects.</p>
      <//>`;
    }
    const relations = Map.groupBy(items, (triple) => triple.relation.replaceAll("_", " "));
    return html`<div class="card graph">
        <strong class="hub" dir="auto">${shown(entity)}</strong>
        <ul>
          ${[...relations].map(
            ([relation, triples]) => html`<${Branch} key=${relation} relation=${relation} triples=${triples} entity=${entity} />`,
          )}
        </ul>
      </div>
      <${MoreOf} list=${list} />`;
  }

  return html`
    <${Heading} name="Graph">Choose a name to look around it.<//>
    <div class="row">
      <${Look} label="A person, place or project" button="Look" onLook=${(name) => go(linkTo("graph", name))} />
      <${SpaceFilter} /><${DateFilter} />
    </div>
    ${entity !== PERSON &&
    html`<p class="row">
      <a href=${linkTo("graph")}>Back to you</a><a href=${linkTo("people", entity)}>All about ${entity}</a>
    </p>`}
    <${Loaded} from=${list}>${found}<//>
  `;
}
