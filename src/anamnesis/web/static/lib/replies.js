// Replies that are on their way. Once one is stored, the page shows the store's copy and keeps none.

import { stream } from "./api.js";
import { changed } from "./loading.js";
import { Shared } from "./shared.js";

// By conversation: `{ said, before, reply, problem, stop }`. `before` counts the earlier messages.
export const replies = new Shared({});

function update(conversation, changes) {
  const turn = { ...replies.value[conversation], ...changes };
  replies.set({ ...replies.value, [conversation]: turn });
}

export function discard(conversation) {
  if (!replies.value[conversation]?.stop) replies.set({ ...replies.value, [conversation]: undefined });
}

// Returns false if it failed before any answer began, so that the words can be sent again.
export async function say(conversation, text, before) {
  const controller = new AbortController();
  let reply = "";
  let problem = "The connection broke before the reply was whole.";
  let isAnswered = false;
  update(conversation, { said: text, before, reply, problem: null, stop: () => controller.abort() });
  try {
    for await (const event of stream("chat/stream", { text, conversation }, controller.signal)) {
      isAnswered = true;
      if (event.turn) {
        problem = event.turn.problem;
      } else {
        reply += event.text;
        update(conversation, { reply });
      }
    }
  } catch (error) {
    problem = controller.signal.aborted ? "You stopped the reply." : error.message;
  }
  const isSent = isAnswered || controller.signal.aborted;
  update(conversation, { problem, stop: null, said: isSent ? text : "" });
  changed();
  return isSent;
}

// Called when the store has caught up, so that what is erased later is gone from here too.
export function dropCopy(conversation) {
  update(conversation, { said: "", reply: "" });
}
