import { address } from "../lib/address.js";
import { remember } from "../lib/api.js";
import { useList } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useScope } from "../lib/scope.js";
import { counted, title } from "../lib/words.js";
import { Ask, Empty, Heading, Loaded, MoreOf } from "../parts/basics.js";
import { AddressChoice, DateFilter, Search, SpaceFilter } from "../parts/filters.js";
import { NoBeliefs } from "../parts/nothing.js";
import { Keys, Triage } from "../parts/triage.js";

const PAGE = 50;
const DIMENSIONS = ["beliefs", "projects", "preferences", "decision_patterns", "relationships", "emotional_signals"];
const KINDS = [["", "All kinds"], ...DIMENSIONS.map((each) => [each, title(each)])];
const STATES = [
  ["", "Current"],
  ["ended", "Ended"],
  ["forgotten", "Forgotten"],
];
const ORDERS = [
  ["", "Newest first"],
  ["least_certain", "Least certain first"],
];

function Listed({ list, name, moment }) {
  return html`<h2>${name}</h2>
    <${Triage} beliefs=${list.data.items} moment=${moment} />
    <${MoreOf} list=${list} />`;
}

// "Food" begins no word of a peanut allergy, and should still find it.
function Related({ filters, moment }) {
  const list = useList("beliefs", { ...filters, words: undefined, query: filters.words }, PAGE);
  const name = "No belief has those words. These are related";
  return html`<${Loaded} from=${list}>
    ${({ total }) => (total ? html`<${Listed} list=${list} name=${name} moment=${moment} />` : html`<${NoBeliefs} />`)}
  <//>`;
}

export function BeliefList() {
  const { dimension, only, order } = address.use().params;
  const { words, space, dated, moment, label } = useScope();
  const filters = { words, space, dimension, only, order, ...dated };
  const list = useList("beliefs", filters, PAGE);

  async function add(text) {
    const belief = await remember({ text, space: space || null });
    return { text: belief.mention_count > 1 ? "That was known already, and now counts as said again." : "Remembered." };
  }

  function found({ total }) {
    if (total) return html`<${Listed} list=${list} name=${`${counted(total, "belief")} ${label}`} moment=${moment} />`;
    if (words) return html`<${Related} filters=${filters} moment=${moment} />`;
    return label ? html`<${Empty} name=${`No belief was ${label}`} />` : html`<${NoBeliefs} />`;
  }

  return html`
    <${Heading} name="Beliefs">All that is held about you. Confirm what is right, and correct or forget the rest.<//>
    <div class="row"><${Search} label="Search beliefs" /><${SpaceFilter} /><${DateFilter} /></div>
    <div class="row">
      <${AddressChoice} name="only" label="State" options=${STATES} />
      <${AddressChoice} name="dimension" label="Kind" options=${KINDS} />
      <${AddressChoice} name="order" label="Order" options=${ORDERS} />
      <${Ask} draft="remember" label="A fact about you" button="Remember" work=${add} />
    </div>
    <${Keys} />
    <${Loaded} from=${list}>${found}<//>
  `;
}
