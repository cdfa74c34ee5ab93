import { address, go, linkHere } from "../lib/address.js";
import { post } from "../lib/api.js";
import { useLoad } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { Empty, Heading, Loaded, Look, Section, Words } from "../parts/basics.js";
import { Belief } from "../parts/belief.js";
import { SpaceChoice } from "../parts/filters.js";

// Each factor's name, its meaning, and the most that it can be.
const FACTORS = [
  ["bearing", "Changes the answer", 1],
  ["stakes", "Bad to miss", 2],
  ["confidence", "Certain", 1],
  ["freshness", "Likely still true", 1],
  ["salience", "In use", 1],
  ["novelty", "Adds something", 1],
];

function Explained({ belief, factors }) {
  return html`<div class="card">
    <${Belief} belief=${belief} />
    ${factors.stale && html`<span class="tag">not mentioned for a long time</span>`}
    <div class="factors">
      ${FACTORS.map(([name, meaning, most]) => html`<label>${meaning}<progress max=${most} value=${factors[name]} /></label>`)}
    </div>
  </div>`;
}

function Recalled({ request, space }) {
  // Looking is no use of a belief, so it must not keep one from fading.
  const loaded = useLoad(() => post("recall", { request, space, renew: false }), [request, space]);
  return html`<${Loaded} from=${loaded}>
    ${({ beliefs, factors, unknown, text }) => html`
      <${Section} name=${`Recalled for “${request}”`}>
        ${beliefs.map((belief, place) =>
          factors[place]
            ? html`<${Explained} key=${belief.id} belief=${belief} factors=${factors[place]} />`
            : html`<div class="card" key=${belief.id}><${Belief} belief=${belief} /></div>`,
        )}
        ${beliefs.length === 0 && html`<${Empty} name="No belief matters for this request" />`}
      <//>
      <${Section} name="Not known, so worth asking" when=${unknown.length}><p>${unknown.join(", ")}</p><//>
      ${text && html`<details><summary>What the assistant is given</summary><p class="text quiet"><${Words} text=${text} /></p></details>`}
    `}
  <//>`;
}

export function Recall() {
  const { request, space } = address.use().params;
  return html`
    <${Heading} name="Recall">What an assistant would be told for a request, and why.<//>
    <div class="row">
      <${Look} label="A request to an assistant" button="Recall" onLook=${(text) => go(linkHere({ request: text }))} />
      <${SpaceChoice} space=${space} onChoose=${(name) => go(linkHere({ space: name, personal: "" }))} />
    </div>
    ${request
      ? html`<${Recalled} request=${request} space=${space} />`
      : html`<${Empty} name="Try a request"><p>“Book a Thai dinner” needs an allergy. A question on syntax needs nothing.</p><//>`}
  `;
}
