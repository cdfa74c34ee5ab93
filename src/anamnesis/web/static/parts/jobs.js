// A job's progress, and then its report.

import { linkTo } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { html } from "../lib/preact.js";
import { fileNameOf } from "../lib/uploads.js";
import { counted, minute, number, title } from "../lib/words.js";
import { Action } from "./basics.js";

const KINDS = {
  import: "An import",
  read: "Reading messages",
  reread: "Reading messages again",
  consolidate: "Upkeep",
  reindex: "A new index",
  scrub: "Finishing an erasure",
};
const STAGES = { indexing: "Stored", reading: "Read" };
const BETTER_READER =
  "Your own assistant reads better than the built-in model. Once it is connected, ask it to “read my history”.";

// Upkeep is queued long before it is due, and is no news until it runs.
export const isUnderWay = (job) => job.state === "running" || (job.state === "queued" && job.kind !== "consolidate");
export const latestJobs = () => get("jobs");

export async function start(kind) {
  await post("jobs", { kind });
  return { text: "Started. It goes on if you close this page." };
}

function Progress({ job }) {
  const verb = STAGES[job.stage?.split(":")[0]];
  let text = job.state === "queued" ? "Waiting for its turn" : "Working";
  if (verb && job.total) text = `${verb} ${number(job.done)} of ${counted(job.total, "message")}`;
  else if (verb) text = `${verb} ${counted(job.done, "message")} so far`;

  async function cancel() {
    await post(`jobs/${job.id}/cancel`);
    return { text: "Stopped. What it has done is kept." };
  }

  const amount = job.total ? { max: job.total, value: job.done } : {};
  return html`<progress key=${Boolean(job.total)} aria-label=${text} ...${amount} />
    <div class="row">
      <span class="grow">${text}</span>
      ${job.kind !== "scrub" && html`<${Action} work=${cancel}>Stop<//>`}
    </div>`;
}

function Report({ report }) {
  const sentences = [
    report.found && `Found ${counted(report.found, "conversation")}.`,
    report.empty && `${number(report.empty)} had no text.`,
    report.failed && `${number(report.failed)} could not be read.`,
    `Stored ${counted(report.new_messages, "new message")} and drew ${counted(report.new_beliefs, "new belief")}.`,
    report.secrets && `Blanked ${counted(report.secrets, "secret")}, such as passwords.`,
    report.not_english && `Drew nothing from ${counted(report.not_english, "message")} in a language that it does not know.`,
    report.unread && `${counted(report.unread, "message")} still to be read.`,
  ];
  return html`<p>${sentences.filter(Boolean).join(" ")} <a href=${linkTo("beliefs")}>See the beliefs</a></p>
    ${report.problems.map((problem) => html`<p class="quiet">${problem}</p>`)}
    ${report.read > 0 && !report.usage && html`<p class="quiet">${BETTER_READER}</p>`}`;
}

export function Job({ job }) {
  const isOver = !isUnderWay(job);
  return html`<div class="card job">
    <p>
      <strong dir="auto">${fileNameOf(job) ?? KINDS[job.kind]}</strong>
      <span class="quiet"> ${minute(job.created_at)}${isOver && ` · ${title(job.state)}`}</span>
    </p>
    ${!isOver && html`<${Progress} job=${job} />`}
    ${job.error && html`<p class="problem">${job.error}</p>`}
    ${isOver && job.report && html`<${Report} report=${job.report} />`}
  </div>`;
}
