import { get } from "../lib/api.js";
import { decide, forget } from "../lib/corrections.js";
import { useLoad, useShown } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { session } from "../lib/shared.js";
import { day, number } from "../lib/words.js";
import { Action, Empty, Heading, Loaded, More, Section } from "../parts/basics.js";
import { Belief } from "../parts/belief.js";
import { Keys, Triage } from "../parts/triage.js";

const PAGE = 10;

// Either side may be the one that was said last, and only that one can replace the other.
async function sidesOf(doubted) {
  const rival = await get(`beliefs/${doubted.disputed_by[0]}`);
  const isRivalLater = new Date(rival.last_seen) >= new Date(doubted.last_seen);
  return isRivalLater ? { earlier: doubted, later: rival } : { earlier: rival, later: doubted };
}

// Two beliefs that each dispute the other are one question.
function distinct(disputed) {
  const pairOf = (belief) => [belief.id, belief.disputed_by[0]].sort().join();
  return [...new Map(disputed.map((belief) => [pairOf(belief), belief])).values()];
}

function Side({ name, belief }) {
  return html`<div>
    <p class="quiet place"><b>${name}</b>, last said ${day(belief.last_seen)}</p>
    <${Belief} belief=${belief} />
  </div>`;
}

function Dispute({ earlier, later }) {
  async function keepBoth() {
    for (const belief of [earlier, later]) {
      const other = belief === earlier ? later : earlier;
      if (belief.disputed_by.includes(other.id)) await decide(belief, "restore");
    }
    return { text: "Both are kept as true." };
  }

  async function undoReplacing() {
    await decide(earlier, "restore");
    return { text: "Undone. Both are held as true." };
  }

  async function keepLater() {
    await decide(earlier, "replace", { by: later.id });
    return { text: "The earlier one has ended.", undo: undoReplacing };
  }

  const keepEarlier = async () => ({ ...(await forget([later])), text: "The later one is forgotten." });
  return html`<div class="card dispute">
    <div class="columns"><${Side} name="Earlier" belief=${earlier} /><${Side} name="Later" belief=${later} /></div>
    ${session.mayWrite &&
    html`<div class="row">
      <span>Which is true now?</span>
      <${Action} work=${keepEarlier}>Only the earlier<//>
      <${Action} work=${keepLater}>Only the later<//>
      <${Action} work=${keepBoth}>Both<//>
    </div>`}
  </div>`;
}

export function Review() {
  const [disputesShown, showMoreDisputes] = useShown(PAGE);
  const [staleShown, showMoreStale] = useShown(PAGE);
  const pending = useLoad(async () => {
    const review = await get("review", { limit: staleShown + 1 });
    const [disputed, stale] = [distinct(review.disputed), review.stale];
    const disputes = await Promise.all(disputed.slice(0, disputesShown).map(sidesOf));
    return { disputes, total: disputed.length, stale: stale.slice(0, staleShown), hasMore: stale.length > staleShown };
  }, [disputesShown, staleShown]);

  return html`
    <${Heading} name="Review">Where the memory is unsure, you have the last word.<//>
    <${Loaded} from=${pending}>
      ${({ disputes, total, stale, hasMore }) => html`
        <${Section} name=${`Disputed · ${number(total)}`} when=${total}>
          ${disputes.map((sides) => html`<${Dispute} key=${sides.earlier.id + sides.later.id} ...${sides} />`)}
          <${More} shown=${disputes.length} total=${total} onMore=${showMoreDisputes} />
        <//>
        <${Section} name="Not mentioned for a long time" when=${stale.length}>
          <${Keys} /><${Triage} beliefs=${stale} />
          <${More} shown=${stale.length} hasMore=${hasMore} onMore=${showMoreStale} />
        <//>
        ${total + stale.length === 0 && html`<${Empty} name="Nothing to settle"><p>No belief is disputed or stale.</p><//>`}
      `}
    <//>
  `;
}
