import { post, send } from "../lib/api.js";
import { useGet, useList, useShown } from "../lib/loading.js";
import { html, useLayoutEffect, useRef } from "../lib/preact.js";
import { session, useDraft } from "../lib/shared.js";
import { counted, minute, number, title } from "../lib/words.js";
import { Action, Heading, Loaded, More, MoreOf, Section, Words } from "../parts/basics.js";
import { Markdown } from "../parts/markdown.js";

const PAGE = 20;
const FILES = [
  { target: "soul", key: "soul", hint: "Who the assistant is.", limit: 100_000 },
  { target: "self-state", key: "self_state", hint: "Where it is now. Each reflection adds to this.", limit: 100_000 },
  { target: "anchors", key: "anchors", hint: "What has become part of it.", limit: 50_000 },
];

// A draft is `{ base, text, isInConflict }`, where `base` is what was stored when the edit began.
function Editor({ file, stored, draft, setDraft }) {
  const area = useRef(null);
  const length = [...draft.text].length;
  useLayoutEffect(() => {
    if (draft.text === draft.base) area.current.focus();
  }, []);

  async function save() {
    const base = draft.isInConflict ? stored : draft.base;
    try {
      await send("PUT", `identity/${file.target}`, { text: draft.text, base });
    } catch (error) {
      if (error.status === 409) setDraft({ ...draft, isInConflict: true });
      throw error;
    }
    setDraft(undefined);
    return { text: `Saved the ${file.target}.` };
  }

  return html`
    <textarea ref=${area} rows="10" dir="auto" aria-label=${title(file.target)} value=${draft.text}
      onInput=${(event) => setDraft({ ...draft, text: event.target.value })}></textarea>
    ${draft.isInConflict &&
    html`<p class="problem">Your draft is above, and is not saved. Meanwhile the same lines were changed to this:</p>
      <p class="card text" dir="auto"><${Words} text=${stored} /></p>`}
    <div class="row">
      <${Action} kind="primary" work=${save}>${draft.isInConflict ? "Save mine in its place" : "Save"}<//>
      <button onClick=${() => setDraft(undefined)}>Cancel</button>
      <span class=${length > file.limit ? "problem" : "quiet"}>${number(length)} of ${counted(file.limit, "character")}</span>
    </div>
  `;
}

function File({ file, stored }) {
  const [draft, setDraft] = useDraft(`identity ${file.target}`);
  const edit = () => setDraft({ base: stored, text: stored });
  const shown = html`
    ${stored ? html`<${Markdown} text=${stored} />` : html`<p class="quiet">${file.hint} Nothing is written yet.</p>`}
    ${session.mayWrite && html`<button class="link" onClick=${edit}>Edit ${file.target}</button>`}
  `;
  return html`<${Section} name=${title(file.target)}>
    <div class="card">${draft ? html`<${Editor} file=${file} stored=${stored} draft=${draft} setDraft=${setDraft} />` : shown}</div>
  <//>`;
}

function Patterns({ concepts }) {
  const [shown, showMore] = useShown(PAGE);
  const pattern = (concept) => html`<details key=${concept.name}>
    <summary>${concept.name} ${concept.promoted && html`<span class="tag">anchor</span>`}</summary>
    <p class="quiet">
      Seen ${counted(concept.total_recalls, "time")} on ${counted(concept.distinct_days, "day")}: ${concept.contexts.join("; ")}
    </p>
  </details>`;
  return html`<${Section} name="Observed patterns" when=${concepts.length}>
    ${concepts.slice(0, shown).map(pattern)}
    <${More} shown=${shown} total=${concepts.length} onMore=${showMore} />
  <//>`;
}

function Version({ version }) {
  async function restore() {
    await post(`identity/history/${version.version}/restore`);
    return { text: `Restored the ${version.target}.` };
  }
  return html`<details>
    <summary>${title(version.target)} <span class="quiet">${minute(version.at)}</span></summary>
    <p class="text quiet" dir="auto"><${Words} text=${version.text || "(empty)"} /></p>
    <${Action} work=${restore}>Restore<//>
  </details>`;
}

function History() {
  const list = useList("identity/history", {}, PAGE);
  return html`<${Loaded} from=${list}>
    ${({ items }) => html`<${Section} name="History" when=${items.length}>
      ${items.map((version) => html`<${Version} key=${version.version} version=${version} />`)}
      <${MoreOf} list=${list} />
    <//>`}
  <//>`;
}

export function Identity() {
  return html`
    <${Heading} name="Identity">Of the assistant named “${session.assistant}”, and not of you. Every version is kept.<//>
    <${Loaded} from=${useGet("self")}>
      ${(portrait) => html`<div class="split">
        <div>${FILES.map((file) => html`<${File} key=${file.key} file=${file} stored=${portrait[file.key]} />`)}</div>
        <div><${Patterns} concepts=${portrait.concepts} /><${History} /></div>
      </div>`}
    <//>
  `;
}
