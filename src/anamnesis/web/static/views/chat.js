import { go, linkTo } from "../lib/address.js";
import { freshId, get } from "../lib/api.js";
import { useGet, useList, useLive, useLoad } from "../lib/loading.js";
import { html, useLayoutEffect, useRef } from "../lib/preact.js";
import { discard, dropCopy, replies, say } from "../lib/replies.js";
import { session, useDraft } from "../lib/shared.js";
import { nameOf } from "../lib/words.js";
import { Heading, Loaded, MoreOf, Section, Words } from "../parts/basics.js";
import { Beliefs } from "../parts/belief.js";
import { Markdown } from "../parts/markdown.js";

const SHOWN = 6;
const AUDITED = 20;
const NEAR_THE_END = 80;
const PREFIX = "chat-";
const newChat = () => linkTo("chat", PREFIX + freshId());

async function messagesOf(conversation) {
  try {
    return (await get(`conversations/${encodeURIComponent(conversation)}`)).messages;
  } catch (error) {
    if (error.status === 404) return []; // Nothing has been said in it yet.
    throw error;
  }
}

function Turn({ role, text }) {
  if (role === "assistant") return html`<div class="turn assistant"><${Markdown} text=${text} /></div>`;
  return html`<div class="turn text user" dir="auto"><${Words} text=${text} /></div>`;
}

function Log({ messages, turn }) {
  const log = useRef(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) log.current.scrollTop = log.current.scrollHeight;
  });

  function onScroll({ target }) {
    isFollowing.current = target.scrollHeight - target.scrollTop - target.clientHeight < NEAR_THE_END;
  }

  const stored = turn ? messages.length - turn.before : 0;
  return html`<div class="card log" ref=${log} role="log" tabindex="0" aria-label="Conversation" onScroll=${onScroll}>
    ${messages.length === 0 && !turn && html`<p class="quiet">Tell it something, or ask “What do you know about me?”</p>`}
    ${messages.map((message) => html`<${Turn} key=${message.id} role=${message.role} text=${message.text} />`)}
    ${turn?.said && stored < 1 && html`<${Turn} role="user" text=${turn.said} />`}
    ${(turn?.reply || turn?.stop) && stored < 2 && html`<${Turn} role="assistant" text=${turn.reply || "…"} />`}
    ${turn?.problem && html`<p class="problem" role="alert">${turn.problem}</p>`}
  </div>`;
}

function Composer({ conversation, before, stop }) {
  const [text, setText] = useDraft("chat", "");
  const box = useRef(null);
  useLayoutEffect(() => box.current.focus({ preventScroll: true }), []);

  async function onSubmit(event) {
    event.preventDefault();
    if (replies.value[conversation]?.stop || !text.trim()) return;
    setText("");
    const isSent = await say(conversation, text, before);
    if (!isSent && !box.current?.value) setText(text);
  }

  function onKeyDown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) onSubmit(event);
  }

  return html`<form class="row composer" onSubmit=${onSubmit}>
    <textarea ref=${box} class="grow" rows="2" dir="auto" aria-label="Say something"
      placeholder="Say something. Shift+Enter begins a new line." value=${text}
      onInput=${(event) => setText(event.target.value)} onKeyDown=${onKeyDown}></textarea>
    ${stop
      ? html`<button key="stop" type="button" onClick=${(event) => event.detail < 2 && stop()}>Stop</button>`
      : html`<button key="send" class="primary">Send</button>`}
  </form>`;
}

function Conversation({ conversation }) {
  const turn = replies.use()[conversation];
  const loaded = useLoad(() => messagesOf(conversation));
  const messages = loaded.data ?? [];
  const isStored = turn && !turn.stop && messages.length >= turn.before + (turn.reply ? 2 : 1);
  useLayoutEffect(() => {
    if (isStored) dropCopy(conversation);
  }, [isStored]);
  useLayoutEffect(() => {
    discard(conversation);
    return () => discard(conversation);
  }, []);

  return html`<${Loaded} from=${loaded}>
    ${() => html`<${Log} messages=${messages} turn=${turn} />
      <${Composer} conversation=${conversation} before=${messages.length} stop=${turn?.stop} />`}
  <//>`;
}

async function latestBeliefs() {
  const [audit, latest] = await Promise.all([get("audit", { limit: AUDITED }), get("beliefs", { limit: SHOWN })]);
  const replaced = audit.items.filter((entry) => entry.action === "supersession").map((entry) => entry.target);
  // One of them may have been erased since.
  const found = await Promise.allSettled([...new Set(replaced)].map((id) => get(`beliefs/${id}`)));
  const ended = found.map((each) => each.value).filter((belief) => belief?.valid_to && !belief.forgotten);
  return [...ended.slice(0, SHOWN / 2), ...latest.items].slice(0, SHOWN);
}

function Aside({ conversation }) {
  const chats = useList("conversations", { source: "live" }, SHOWN);
  const link = (chat) => html`<li key=${chat.id}>
    <a href=${linkTo("chat", chat.id)} aria-current=${chat.id === conversation}><${Words} text=${nameOf(chat)} /></a>
  </li>`;
  return html`<div>
    <section aria-label="Live memory">
      <h2>Latest in the memory</h2>
      <${Loaded} from=${useLoad(latestBeliefs)}>
        ${(beliefs) => (beliefs.length ? html`<${Beliefs} beliefs=${beliefs} />` : html`<p class="quiet">What it learns appears here.</p>`)}
      <//>
    </section>
    <${Section} name="Chats">
      <button onClick=${() => go(newChat())}>New chat</button>
      <${Loaded} from=${chats}>${({ items }) => html`<ul class="chats">${items.map(link)}</ul><${MoreOf} list=${chats} />`}<//>
    <//>
  </div>`;
}

// With none in the address, it goes on with the last chat. Other programs' are left to be chosen.
function Resuming() {
  const latest = useGet("conversations", { source: "live" });
  useLayoutEffect(() => {
    if (!latest.data) return;
    const last = latest.data.items.find((chat) => chat.id.startsWith(PREFIX));
    go(last ? linkTo("chat", last.id) : newChat(), { replace: true });
  }, [latest.data]);
  return html`<${Loaded} from=${latest}>${() => null}<//>`;
}

export function Chat({ detail: conversation }) {
  useLive();
  const lead = session.model
    ? `${session.model} answers. It is sent your messages, and what it recalls or looks up for them.`
    : "No model is answering. It still learns, shows what it recalls, and can say what it believed and why.";
  if (!conversation) return html`<${Resuming} />`;
  return html`
    <${Heading} name="Chat">${lead}<//>
    <div class="split"><div><${Conversation} conversation=${conversation} /></div><${Aside} conversation=${conversation} /></div>
  `;
}
