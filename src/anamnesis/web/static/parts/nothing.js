// Says why there is no belief to show, since each reason has its own remedy.

import { linkTo } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { useLoad } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { session } from "../lib/shared.js";
import { counted } from "../lib/words.js";
import { Action, Empty, Loaded } from "./basics.js";
import { isUnderWay, latestJobs } from "./jobs.js";

async function loadExample() {
  await post("demo");
  return { text: "The example is loaded." };
}

function Reason({ stats, jobs }) {
  if (stats.current) return html`<${Empty} name="No belief matches" />`;
  if (jobs.some(isUnderWay)) {
    return html`<${Empty} name="Your history is being read"><p>Beliefs appear as they are found.</p><//>`;
  }
  if (stats.forgotten) {
    return html`<${Empty} name="Every belief is forgotten or has ended">
      <a href=${linkTo("beliefs", "", { only: "forgotten" })}>See ${counted(stats.forgotten, "forgotten belief")}</a>
    <//>`;
  }
  if (stats.messages) {
    return html`<${Empty} name="No belief is held">
      <p>The memory has ${counted(stats.messages, "message")}, which you can search under Conversations.</p>
    <//>`;
  }
  return html`<${Empty} name="Nothing is remembered yet">
    ${session.mayWrite &&
    html`<p>Import an export from Claude, ChatGPT or Gemini, or simply tell it something.</p>
      <div class="row">
        <a class="button primary" href=${linkTo("import")}>Import a history</a>
        <${Action} work=${loadExample}>Load an invented example<//>
      </div>
      <p class="quiet">The example goes into this memory, so try it in a store of its own.</p>`}
  <//>`;
}

export function NoBeliefs() {
  const loaded = useLoad(() => Promise.all([get("stats"), latestJobs()]));
  return html`<${Loaded} from=${loaded}>${([stats, jobs]) => html`<${Reason} stats=${stats} jobs=${jobs.items} />`}<//>`;
}
