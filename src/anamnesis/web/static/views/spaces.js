import { go, linkTo } from "../lib/address.js";
import { post, send, withQuery } from "../lib/api.js";
import { useGet } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { session } from "../lib/shared.js";
import { counted, day } from "../lib/words.js";
import { Ask, Empty, Heading, Loaded, Section } from "../parts/basics.js";
import { Erasing } from "../parts/erasing.js";
import { Markdown } from "../parts/markdown.js";
import { Place } from "../parts/message.js";
import { Triage } from "../parts/triage.js";

function Tile({ space }) {
  return html`<a class="card tile" href=${linkTo("spaces", space.name)}>
    <strong dir="auto">${space.name}</strong>
    <span class="quiet">${counted(space.beliefs, "belief")} · ${counted(space.conversations, "conversation")}</span>
    ${space.last_message && html`<span class="quiet">Last used ${day(space.last_message)}</span>`}
  </a>`;
}

export function Spaces() {
  function found(spaces) {
    if (spaces.length === 0) {
      return html`<${Empty} name="No spaces yet"><p>Each repository in which a coding agent works becomes one.</p><//>`;
    }
    return html`<div class="tiles">${spaces.map((space) => html`<${Tile} key=${space.name} space=${space} />`)}</div>`;
  }
  return html`
    <${Heading} name="Spaces">A space is a repository or a project. What is said in one stays there.<//>
    <${Loaded} from=${useGet("spaces")}>${found}<//>
  `;
}

function Brief({ brief }) {
  if (!brief.text) return html`<${Empty} name="This space has no brief yet" />`;
  return html`
    <${Section} name="Rules" when=${brief.rules.length}><${Triage} beliefs=${brief.rules} /><//>
    <${Section} name="Decisions" when=${brief.decisions.length}><${Triage} beliefs=${brief.decisions} /><//>
    <${Section} name="Where the last sessions left off" when=${brief.handoffs.length}>
      ${brief.handoffs.map(
        (message) => html`<div class="card"><${Place} message=${message} /><${Markdown} text=${message.text} /></div>`,
      )}
    <//>
    <details><summary>The brief as an agent gets it</summary><p class="text quiet">${brief.text}</p></details>
  `;
}

function Managing({ space }) {
  const [isErasing, setErasing] = useState(false);
  const erase = ({ dry_run }) => send("DELETE", withQuery("spaces", { space, dry_run }));
  const leaveFor = (name) => go(linkTo("spaces", name, { space: "" }), { replace: true });

  async function rename(to) {
    await post("spaces/rename", { space, to });
    leaveFor(to);
    return { text: `Renamed to ${to}.` };
  }

  async function merge(into) {
    await post("spaces/merge", { space, into });
    leaveFor(into);
    return { text: `Merged into ${into}.` };
  }

  return html`<${Section} name="Change this space">
    <${Ask} draft=${`rename ${space}`} label="A new name" button="Rename" work=${rename} />
    <${Ask} draft=${`merge ${space}`} label="Merge it into" button="Merge" work=${merge} />
    ${isErasing
      ? html`<${Erasing} name=${`Erase ${space}?`} erase=${erase} onErased=${() => leaveFor("")}
          onCancel=${() => setErasing(false)} />`
      : html`<button class="danger" onClick=${() => setErasing(true)}>Erase this space…</button>`}
  <//>`;
}

export function Space({ detail: space }) {
  const within = { space, personal: "", q: "" };
  return html`
    <a class="back" href=${linkTo("spaces")}>All spaces</a>
    <${Heading} name=${space}>
      The brief that an agent starts from here. See also its <a href=${linkTo("beliefs", "", within)}>beliefs</a> and
      its <a href=${linkTo("conversations", "", within)}>conversations</a>.
    <//>
    <div class="split">
      <div><${Loaded} from=${useGet("brief", { space })}>${(brief) => html`<${Brief} brief=${brief} />`}<//></div>
      ${session.mayWrite && html`<${Managing} space=${space} />`}
    </div>
  `;
}
