// What a person can do to beliefs. Each gives the notice that reports it.

import { post, remember } from "./api.js";
import { counted } from "./words.js";

export const decide = (belief, verb, body) => post(`beliefs/${belief.id}/${verb}`, body);
export const isCurrent = (belief) => !belief.valid_to && !belief.forgotten && !belief.retracted;

// If one fails, those before it stay done, and the notice says so and can undo them.
async function decideEach(beliefs, verb, report, undo) {
  const done = [];
  let problem = "";
  try {
    for (const belief of beliefs) {
      await decide(belief, verb);
      done.push(belief);
    }
  } catch (error) {
    if (done.length === 0) throw error;
    problem = ` The other ${beliefs.length - done.length} failed: ${error.message}`;
  }
  return {
    text: `${report} ${counted(done.length, "belief")}.${problem}`,
    isProblem: Boolean(problem),
    undo: undo && (() => undo(done)),
  };
}

export const forget = (beliefs) => decideEach(beliefs, "forget", "Forgot", restore);
export const confirm = (beliefs) => decideEach(beliefs, "confirm", "Confirmed");

export function restore(beliefs) {
  const wereForgotten = beliefs.every((belief) => belief.forgotten);
  return decideEach(beliefs, "restore", "Restored", wereForgotten ? forget : undefined);
}

export async function correct(belief, text) {
  const successor = await remember({ text, replaces: belief.id });
  async function undo() {
    await decide(belief, "restore");
    // One that had been said before this correction is not the correction's to hide.
    if (successor.mention_count === 1) await decide(successor, "forget");
  }
  return { text: "Corrected. The old belief is kept as ended.", undo, successor };
}
