// One whole conversation.

import { act } from "../lib/acting.js";
import { address, go, linkTo } from "../lib/address.js";
import { post, send, withQuery } from "../lib/api.js";
import { forget } from "../lib/corrections.js";
import { allOf, useGet, useLoad } from "../lib/loading.js";
import { html, useLayoutEffect, useState } from "../lib/preact.js";
import { session } from "../lib/shared.js";
import { counted, minute, nameOf, number, sourceOf } from "../lib/words.js";
import { Action, Heading, Loaded, Section, Words } from "../parts/basics.js";
import { Beliefs } from "../parts/belief.js";
import { Erasing, Preview, Ticks } from "../parts/erasing.js";
import { Search, SpaceChoice } from "../parts/filters.js";
import { Markdown } from "../parts/markdown.js";
import { authorOf } from "../parts/message.js";

const pathOf = (id) => `conversations/${encodeURIComponent(id)}`;

function Removing({ conversation, beliefs }) {
  const [step, setStep] = useState(null);
  const [kept, setKept] = useState([]);
  const cancel = () => setStep(null);

  async function forgetTicked() {
    const outcome = await forget(beliefs.filter((belief) => !kept.includes(belief.id)));
    cancel();
    return outcome;
  }

  async function move(space) {
    await post("spaces/move-conversation", { conversation: conversation.id, space });
    return { text: space ? `Moved to ${space}.` : "It is personal now." };
  }

  if (step === "forget") {
    return html`<${Preview} name="Forget what this conversation taught?">
      <${Ticks} items=${beliefs} kept=${kept} onKeep=${setKept} />
      <p>These beliefs and the words that they quote are hidden. The rest of the conversation can still be searched.</p>
      <div class="row"><${Action} kind="primary" work=${forgetTicked}>Forget these<//><button onClick=${cancel}>Cancel</button></div>
    <//>`;
  }
  if (step === "erase") {
    const erase = ({ dry_run }) => send("DELETE", withQuery(pathOf(conversation.id), { dry_run }));
    return html`<${Erasing} name="Erase this conversation?" erase=${erase} onCancel=${cancel}
      onErased=${() => go(linkTo("conversations"), { replace: true })}>
      <p class="quiet">A belief that you also stated elsewhere stays.</p>
    <//>`;
  }
  return html`<div class="row">
    ${beliefs.length > 0 && html`<button onClick=${() => setStep("forget")}>Forget its beliefs…</button>`}
    <button class="danger" onClick=${() => setStep("erase")}>Erase it…</button>
    <${SpaceChoice} space=${conversation.messages[0].space} onChoose=${(space) => act(() => move(space))} />
  </div>`;
}

function Text({ message, sought }) {
  if (!sought && message.role === "assistant") return html`<${Markdown} text=${message.text} />`;
  const parts = sought ? message.text.split(sought) : [message.text];
  return html`<div class="text" dir="auto">
    ${parts.map((part, place) => (place % 2 ? html`<mark>${part}</mark>` : html`<${Words} text=${part} />`))}
  </div>`;
}

function Messages({ messages }) {
  const { find, message: chosen } = address.use().params;
  const sought = find ? new RegExp(`(${find.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i") : null;
  const shown = sought ? messages.filter((message) => sought.test(message.text)) : messages;
  useLayoutEffect(() => {
    document.querySelector(".turn.chosen")?.scrollIntoView({ block: "center" });
  }, [chosen]);

  return html`<div>
    <div class="row"><${Search} name="find" label="Find in this conversation" /></div>
    ${sought && html`<p class="quiet" role="status">In ${number(shown.length)} of ${counted(messages.length, "message")}</p>`}
    ${shown.map(
      (message) => html`<div key=${message.id} class="turn ${message.role} ${message.id === chosen ? "chosen" : ""}">
        <p class="quiet place">${authorOf(message)}, ${minute(message.at)}</p>
        <${Text} message=${message} sought=${sought} />
        ${message.attachments &&
        html`<details><summary>Attached</summary><p class="text"><${Words} text=${message.attachments} /></p></details>`}
      </div>`,
    )}
  </div>`;
}

export function Reader({ detail: id }) {
  const transcript = useGet(pathOf(id));
  const drawn = useLoad(() => allOf("beliefs", { conversation: id, include_ended: true }));

  function found(conversation) {
    const { messages, handoff } = conversation;
    const beliefs = drawn.data ?? [];
    return html`
      <${Heading} name=${nameOf(conversation)}>${counted(messages.length, "message")} from ${sourceOf(messages[0])}<//>
      ${session.mayWrite && html`<${Removing} conversation=${conversation} beliefs=${beliefs} />`}
      <div class="split">
        <${Messages} messages=${handoff ? [...messages, handoff] : messages} />
        <${Section} name="Learned from it">
          <${Loaded} from=${drawn}>
            ${() => (beliefs.length ? html`<${Beliefs} beliefs=${beliefs} />` : html`<p class="quiet">No belief rests on it.</p>`)}
          <//>
        <//>
      </div>
    `;
  }

  return html`<a class="back" href=${linkTo("conversations")}>All conversations</a>
    <${Loaded} from=${transcript}>${found}<//>`;
}
