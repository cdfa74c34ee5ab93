import { linkTo } from "../lib/address.js";
import { useGet, useList } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useScope } from "../lib/scope.js";
import { counted, day, isoDay } from "../lib/words.js";
import { Empty, Heading, Loaded, MoreOf, Words } from "../parts/basics.js";
import { useLinkToWhy } from "../parts/belief.js";
import { DateFilter, Search, SpaceFilter, useSettling } from "../parts/filters.js";
import { NoBeliefs } from "../parts/nothing.js";

const PAGE = 40;
const DAY = 86_400_000;
const dayNumber = (date) => Date.parse(date) / DAY;
const dateOf = (days) => new Date(days * DAY).toISOString().slice(0, 10);

function Interval({ belief, isSuccessor, isLit, share }) {
  const from = share(isoDay(belief.valid_from));
  const to = belief.valid_to ? share(isoDay(belief.valid_to)) : 100;
  const style = { marginLeft: `min(${from}%, 100% - 7px)`, width: `${to - from}%` };
  const dates = belief.valid_to ? `${day(belief.valid_from)} to ${day(belief.valid_to)}` : `since ${day(belief.valid_from)}`;
  return html`<a class=${isLit ? "interval" : "interval off"} href=${useLinkToWhy()(belief.id)}>
    <span dir="auto">${isSuccessor && "↳ "}<${Words} text=${belief.text} /></span>
    <span class="quiet"> ${dates}</span>
    <i style=${style}></i>
  </a>`;
}

function Chart({ chains, isLit }) {
  const [date, setDate] = useSettling("date");
  const today = dayNumber(isoDay(Date.now()));
  const first = Math.min(today - 7, ...chains.map(([belief]) => dayNumber(isoDay(belief.valid_from)) - 1));
  const share = (each) => Math.min(Math.max((100 * (dayNumber(each) - first)) / (today - first), 0), 100);
  const chosen = date || dateOf(today);
  return html`<div class="card">
    <div class="axis quiet"><span>${day(`${dateOf(first)}T00:00:00Z`)}</span><span>Today</span></div>
    <input class="slider" type="range" aria-label="Day" aria-valuetext=${chosen} min=${first} max=${today}
      value=${dayNumber(chosen)} onInput=${(event) => setDate(dateOf(event.target.valueAsNumber))} />
    <div class="lanes">
      ${chains.map(
        (chain) => html`<div class="lane" key=${chain[0].id}>
          ${chain.map(
            (belief, place) =>
              html`<${Interval} belief=${belief} isSuccessor=${place > 0} isLit=${isLit(belief)} share=${share} />`,
          )}
        </div>`,
      )}
      <div class="cursor" style=${{ left: `${share(chosen)}%` }}></div>
    </div>
  </div>`;
}

export function Timeline() {
  const { words, space, dated, moment, knownAt, label } = useScope();
  const list = useList("lineages", { words, space, known_at: knownAt }, PAGE);
  const total = useGet("beliefs", { words, space, ...dated, limit: 1 }).data?.total;

  // For "known on", the chart is itself the memory as it stood then.
  function isLit(belief) {
    if (!moment || knownAt) return !belief.valid_to;
    const at = new Date(moment);
    return new Date(belief.valid_from) <= at && !(belief.valid_to && new Date(belief.valid_to) <= at);
  }

  function found({ items }) {
    if (items.length === 0 && knownAt) {
      return html`<${Empty} name=${`No belief was ${label}`}>
        <p>The memory knows a thing from the day it was told or imported. “True on” shows what held then.</p>
      <//>`;
    }
    if (items.length === 0) return html`<${NoBeliefs} />`;
    return html`
      <h2>${total !== undefined && html`<a href=${linkTo("beliefs")}>${counted(total, "belief")}</a> `}${label || "true now"}</h2>
      <${Chart} chains=${items} isLit=${isLit} />
      <${MoreOf} list=${list} />
    `;
  }

  return html`
    <${Heading} name="Timeline">Nothing is overwritten. Move the date to see any day. What has changed comes first.<//>
    <div class="row"><${Search} label="Search beliefs" /><${SpaceFilter} /><${DateFilter} /></div>
    <${Loaded} from=${list}>${found}<//>
  `;
}
