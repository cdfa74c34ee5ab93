import { linkTo } from "../lib/address.js";
import { useList } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useScope } from "../lib/scope.js";
import { counted, day, nameOf, sourceOf } from "../lib/words.js";
import { Empty, Heading, Loaded, MoreOf, Words } from "../parts/basics.js";
import { Search, SpaceFilter } from "../parts/filters.js";
import { authorOf } from "../parts/message.js";

const PAGE = 30;

function Summary({ item }) {
  const details = [day(item.last_message), sourceOf(item), counted(item.messages, "message"), item.space];
  return html`<a class="belief" href=${linkTo("conversations", item.id)}>
    <span class="words" dir="auto"><${Words} text=${nameOf(item)} /></span>
    <span class="quiet">${details.filter(Boolean).join(" · ")}</span>
  </a>`;
}

function Hit({ item: { message, snippet, ended } }) {
  const details = [authorOf(message), day(message.at), sourceOf(message), message.space];
  return html`<a class="belief" href=${linkTo("conversations", message.conversation, { message: message.id })}>
    <span class="words" dir="auto"><${Words} text=${snippet} /></span>
    <span class="quiet">${details.filter(Boolean).join(" · ")}</span>
    ${ended.map((belief) => html`<span class="tag wide" dir="auto">No longer true: ${belief.text}</span>`)}
  </a>`;
}

function Listed({ path, parameters, Item, nothing }) {
  const list = useList(path, parameters, PAGE);
  function found({ items }) {
    if (items.length === 0) return html`<${Empty} name=${nothing} />`;
    return html`<ul class="list">
        ${items.map((item) => html`<li key=${item.id ?? item.message.id}><${Item} item=${item} /></li>`)}
      </ul>
      <${MoreOf} list=${list} />`;
  }
  return html`<${Loaded} from=${list}>${found}<//>`;
}

export function Conversations() {
  const { words, space } = useScope();
  return html`
    <${Heading} name="Conversations">The record that every belief is drawn from. Search it by words or by meaning.<//>
    <div class="row"><${Search} label="Search messages" /><${SpaceFilter} /></div>
    ${words
      ? html`<${Listed} key="hits" path="search" parameters=${{ query: words, space }} Item=${Hit} nothing="No message matches" />`
      : html`<${Listed} key="all" path="conversations" parameters=${{ space }} Item=${Summary} nothing="No conversations yet" />`}
  `;
}
