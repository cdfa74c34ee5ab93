import { act } from "../lib/acting.js";
import { droppedFiles, packed } from "../lib/folders.js";
import { useGet, useList, useLive } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { dismiss, sendFiles, uploads } from "../lib/uploads.js";
import { Heading, Loaded, MoreOf, Section } from "../parts/basics.js";
import { Job, latestJobs } from "../parts/jobs.js";

const PAGE = 20;
const SHOWN_KINDS = ["import", "read", "reread"];
const WHERE = [
  ["Claude.ai", "Settings, Privacy, Export data."],
  ["ChatGPT", "Settings, Data controls, Export data."],
  ["Gemini", "Google Takeout, My Activity, with Gemini Apps ticked."],
  ["Claude Code and Codex", "Run “anamnesis import”, which finds their transcripts."],
];
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

function chooseFiles({ target }) {
  sendFiles([...target.files]);
  target.value = ""; // Or choosing the same file again would be no change.
}

function chooseFolder({ target }) {
  const files = [...target.files].map((file) => ({ path: file.webkitRelativePath, file }));
  if (files.length) sendFiles([packed(files[0].path.split("/")[0], files)]);
  target.value = "";
}

function DropZone({ providers }) {
  const [isOver, setOver] = useState(false);
  const reading = providers.length
    ? `The messages in it are sent to ${providers.join(" and ")}.`
    : "It is read on this server, and nothing is sent elsewhere.";

  function onDrag(event) {
    event.preventDefault();
    setOver(event.type === "dragover");
  }

  function onDrop(event) {
    onDrag(event);
    act(async () => sendFiles(await droppedFiles(event.dataTransfer)));
  }

  return html`<div class="card empty drop ${isOver ? "over" : ""}" onDragOver=${onDrag} onDragLeave=${onDrag} onDrop=${onDrop}>
    <strong>Drop an export here</strong>
    <p>The ZIP as you downloaded it, or its folder. A newer export adds only what is new.</p>
    <p>${reading}</p>
    <div class="row">
      <label class="button primary">Choose files<input type="file" multiple onChange=${chooseFiles} /></label>
      <label class="button">Choose a folder<input type="file" webkitdirectory onChange=${chooseFolder} /></label>
    </div>
  </div>`;
}

function Upload({ id, file, sent, problem }) {
  const text = `Sent ${megabytes(sent)} of ${megabytes(file.size)} MB. Keep this page open until all is sent.`;
  return html`<div class="card job">
    <p><strong dir="auto">${file.name}</strong></p>
    ${problem
      ? html`<p class="problem" role="alert">${problem} <button class="link" onClick=${() => dismiss(id)}>Dismiss</button></p>`
      : html`<progress aria-label=${text} max=${file.size} value=${sent} /><p>${text}</p>`}
  </div>`;
}

export function Importing() {
  const jobs = useList("jobs", {}, PAGE);
  useLive(latestJobs);
  return html`
    <${Heading} name="Import">Bring in your history with an assistant. The server deletes the file once it is stored.<//>
    <${Loaded} from=${useGet("stats")}>${({ providers }) => html`<${DropZone} providers=${providers} />`}<//>
    ${uploads.use().map((upload) => html`<${Upload} key=${upload.id} ...${upload} />`)}
    <${Loaded} from=${jobs}>
      ${({ items }) => html`
        ${items.filter((job) => SHOWN_KINDS.includes(job.kind)).map((job) => html`<${Job} key=${job.id} job=${job} />`)}
        <${MoreOf} list=${jobs} />
      `}
    <//>
    <${Section} name="Getting an export">${WHERE.map(([name, steps]) => html`<p><b>${name}:</b> ${steps}</p>`)}<//>
  `;
}
