import { stream } from "./api.js";
import { counted, el, fill, heading, section, title } from "./dom.js";

const WHERE = {
  "Claude.ai": "Settings, Privacy, Export data.",
  ChatGPT: "Settings, Data controls, Export data.",
  Gemini: "Google Takeout, My Activity, with Gemini Apps ticked.",
  "Claude Code and Codex": "Run “anamnesis import”, which finds their transcripts.",
};
const BETTER_READER =
  "Your own assistant reads better than the local model, in any language. Once it is connected, ask it to “read my history”.";
// Kept while other views are open.
const results = el("div", { "aria-live": "polite" });

function summary(report) {
  return [
    el(
      "p",
      `Found ${counted(report.found, "conversation")}: ${report.conversations} with text, ${report.empty} empty, ${report.failed} failed. `,
      `Stored ${counted(report.new_messages, "new message")} and drew ${counted(report.new_beliefs, "new belief")}. `,
      report.not_english > 0 && `The local reader drew nothing from ${counted(report.not_english, "message")} not in English.`,
    ),
    report.problems.map((each) => el("p.quiet", each)),
    report.read + report.not_english > 0 && !report.usage && el("p.quiet", BETTER_READER),
    el("a", { href: "#beliefs" }, "See the beliefs"),
  ];
}

async function upload(files) {
  for (const file of [...files]) {
    const status = el("div", "Uploading", el("progress.wide"));
    results.prepend(el("div.card", el("strong", file.name), status));
    try {
      for await (const { progress, report } of stream("imports", file)) {
        const amount = progress?.total ? { max: progress.total, value: progress.done } : {};
        fill(status, report ? summary(report) : [`${title(progress.stage)}: ${progress.done}`, el("progress.wide", amount)]);
      }
    } catch (error) {
      fill(status, el("p.problem", error.message));
    }
  }
}

export function importing(main) {
  const hover = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
  };
  const zone = el(
    "label.card.empty.drop",
    { ondragover: hover, ondragleave: hover, ondrop: (event) => (hover(event), upload(event.dataTransfer.files)) },
    el("strong", "Drop an export here"),
    el("p", "The ZIP as you downloaded it. A newer export adds only what is new."),
    el("input", { type: "file", multiple: "", onchange: ({ target }) => upload(target.files) }),
  );
  const where = Object.entries(WHERE).map(([name, steps]) => el("p", el("strong", `${name}: `), steps));
  fill(main, heading("Import", "The file is read on this server, and is not kept."), zone, el("p"), results, section("Getting an export", where));
  return () => {};
}
