import { linkTo } from "../lib/address.js";
import { get } from "../lib/api.js";
import { useGet, useLive } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { counted, number } from "../lib/words.js";
import { Action, Heading, Loaded, Section } from "../parts/basics.js";
import { Job, isUnderWay, latestJobs, start } from "../parts/jobs.js";
import { NoBeliefs } from "../parts/nothing.js";
import { Triage } from "../parts/triage.js";

const UNFILTERED = { q: "", date: "", space: "", personal: "" };

function Attention({ stats, jobs }) {
  const running = jobs.filter(isUnderWay);
  const lastImport = jobs.find((job) => job.kind === "import");
  const isIdle = running.length === 0;
  const cards = [
    ...running.map((job) => html`<${Job} key=${job.id} job=${job} />`),
    lastImport?.state === "failed" && html`<${Job} job=${lastImport} />`,
    stats.disputed > 0 &&
      html`<div class="card">
        <p>${counted(stats.disputed, "belief")} in dispute: something said later may have changed it.</p>
        <a class="button primary" href=${linkTo("review")}>Settle them</a>
      </div>`,
    isIdle && stats.unread > 0 &&
      html`<div class="card">
        <p>${counted(stats.unread, "message")} stored but not read yet.</p>
        <${Action} work=${() => start("read")}>Read them<//>
      </div>`,
    isIdle && stats.outdated > 0 &&
      html`<div class="card">
        <p>
          An older reader read ${counted(stats.outdated, "message")}. Reading them again gives better beliefs, and keeps
          your corrections.
        </p>
        <${Action} work=${() => start("reread")}>Read them again<//>
      </div>`,
  ].filter(Boolean);
  return html`<${Section} name="Needs attention">${cards.length ? cards : html`<p class="quiet">Nothing does.</p>`}<//>`;
}

function Counts({ stats }) {
  const counts = [
    [stats.current, "true now", linkTo("beliefs", "", UNFILTERED)],
    [stats.ended, "ended", linkTo("beliefs", "", { ...UNFILTERED, only: "ended" })],
    [stats.forgotten, "forgotten", linkTo("beliefs", "", { ...UNFILTERED, only: "forgotten" })],
    [stats.messages, "messages", linkTo("conversations", "", UNFILTERED)],
  ];
  return html`<${Section} name="In the memory">
    <div class="counts">
      ${counts.map(([count, name, link]) => html`<a class="card" href=${link}><b>${number(count)}</b> ${name}</a>`)}
    </div>
  <//>`;
}

function Profile() {
  return html`<${Loaded} from=${useGet("profile")}>
    ${({ beliefs }) =>
      beliefs.length ? html`<${Triage} beliefs=${beliefs} />` : html`<p class="quiet">No belief says who you are yet.</p>`}
  <//>`;
}

export function Home() {
  const stats = useGet("stats");
  const jobs = useGet("jobs").data?.items ?? [];
  useLive(() => Promise.all([get("audit", { limit: 1 }), latestJobs()]));
  return html`
    <${Heading} name="Home">Who an assistant takes you to be. Choose a belief to see the words that it came from.<//>
    <${Loaded} from=${stats}>
      ${(found) => html`<div class="split aside-first">
        <${Section} name="Your profile">${found.current ? html`<${Profile} />` : html`<${NoBeliefs} />`}<//>
        <div><${Attention} stats=${found} jobs=${jobs} /><${Counts} stats=${found} /></div>
      </div>`}
    <//>
  `;
}
