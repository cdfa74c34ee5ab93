import { get, stream } from "./api.js";
import { ask, el, fill, heading, painter } from "./dom.js";
import { auditList, beliefButton, showWhy } from "./why.js";

const POLL_MILLISECONDS = 1000;
const SHOWN = 6;
// Kept while other views are open.
const log = el("div.card.log", { role: "log", tabindex: 0, "aria-label": "Conversation" });
let conversation;

function withCitations({ reply, cited }) {
  const citation = (id) => el("button.link", { onclick: () => showWhy(id) }, `[${id}]`);
  return reply.split(/\[([a-z2-7]{10})\]/).map((part, at) => {
    if (at % 2 === 0) return part;
    return cited.includes(part) ? citation(part) : `[${part}]`;
  });
}

async function say(text, input) {
  const [button, reply] = [input.form.querySelector("button"), el("div.turn.assistant", { dir: "auto" }, "…")];
  log.append(el("div.turn.user", { dir: "auto" }, text), reply);
  [input.value, button.disabled] = ["", true];
  let written = "";
  try {
    for await (const { text: piece, turn } of stream("chat/stream", { text, conversation })) {
      if (turn) conversation = turn.conversation;
      fill(reply, turn ? [withCitations(turn), turn.problem && el("div.problem", turn.problem)] : (written += piece));
      log.scrollTop = log.scrollHeight;
    }
  } catch (error) {
    fill(reply, written, el("div.problem", error.message));
    input.value ||= text;
  } finally {
    button.disabled = false;
  }
}

export function chat(main) {
  const panel = el("aside.panel", { "aria-label": "Live memory" });
  let seen;

  const draw = painter(panel, async () => {
    const [audit, latest] = await Promise.all([get("audit", { limit: 12 }), get("beliefs", { limit: SHOWN })]);
    seen = audit.items[0]?.at;
    const touched = audit.items.filter((each) => each.action === "supersession").map((each) => each.target);
    // One of them may have been erased since.
    const ended = await Promise.allSettled([...new Set(touched)].map((id) => get(`beliefs/${id}`)));
    const over = ended.map((each) => each.value).filter((each) => each?.valid_to && !each.forgotten);
    return [
      el("h2", `Live memory · ${latest.total}`),
      latest.total ? [...over, ...latest.items].slice(0, SHOWN).map(beliefButton) : el("p.quiet", "What it learns appears here."),
      el("h2", "Audit"),
      auditList(audit.items),
    ];
  });

  // Asking the store also shows what other processes write.
  const timer = setInterval(async () => {
    if (!panel.isConnected) clearInterval(timer);
    else if (!document.hidden && (await get("audit", { limit: 1 })).items[0]?.at !== seen) await draw();
  }, POLL_MILLISECONDS);

  const { model } = document.body.dataset;
  const lead = model
    ? `${model} answers, and is sent your messages with what is recalled for them.`
    : "No model is answering. It still learns, and shows what it recalls.";
  fill(main, heading("Chat", lead), el("div.split", el("div", log, ask("Say something, such as “I moved to Porto”", "Send", say)), panel));
  main.querySelector("input").focus();
  return draw;
}
