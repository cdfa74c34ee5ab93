// One belief, as a link to why it is held.

import { address, linkHere } from "../lib/address.js";
import { html } from "../lib/preact.js";
import { certainty, counted, day, originOf } from "../lib/words.js";
import { Words } from "./basics.js";

function tagsOf(belief) {
  const isPast = new Date(belief.due) < new Date();
  const tags = [
    belief.forgotten && "forgotten",
    belief.retracted && "withdrawn",
    belief.due && `${isPast ? "was due" : "due"} by ${day(belief.due)}`,
    belief.disputed_by.length > 0 && "disputed",
    certainty(belief.confidence) === "unsure" && "unsure",
    belief.intimate && "intimate",
    originOf(belief),
  ];
  return tags.filter(Boolean);
}

export function Facts({ belief }) {
  const from = day(belief.valid_from);
  const facts = [
    belief.valid_to ? `${from} to ${day(belief.valid_to)}` : `Since ${from}`,
    belief.mention_count > 1 && `said ${counted(belief.mention_count, "time")}`,
    belief.space && `in ${belief.space}`,
  ];
  return html`<span class="quiet">
    ${facts.filter(Boolean).join(" · ")} ${tagsOf(belief).map((tag) => html`<span class="tag">${tag}</span> `)}
  </span>`;
}

export function useLinkToWhy() {
  address.use();
  return (id) => linkHere({ belief: id });
}

// It is struck through only if it was over at the `moment` that is being looked at.
export function Belief({ belief, moment }) {
  const linkToWhy = useLinkToWhy();
  const isEnded = belief.valid_to && (!moment || new Date(belief.valid_to) <= new Date(moment));
  return html`<a class=${isEnded || belief.forgotten ? "belief over" : "belief"} href=${linkToWhy(belief.id)}>
    <span class="words" dir="auto"><${Words} text=${belief.text} /></span>
    <${Facts} belief=${belief} />
  </a>`;
}

export function Beliefs({ beliefs }) {
  return html`<ul class="list">
    ${beliefs.map((belief) => html`<li key=${belief.id}><${Belief} belief=${belief} /></li>`)}
  </ul>`;
}
