// Runs what changes the memory: once at a time, with a word on how it went and a way back.

import { changed } from "./loading.js";
import { useRef, useState } from "./preact.js";
import { Shared } from "./shared.js";

// `{ text, undo, isProblem }`, or null.
export const notice = new Shared(null);

// The work may return a notice. Whatever it returns clears an earlier error.
export async function act(work) {
  try {
    const outcome = await work();
    notice.set(outcome?.text ? outcome : null);
  } catch (error) {
    notice.set({ text: error.message, isProblem: true });
  }
  changed();
}

export async function undo() {
  const work = notice.value?.undo;
  if (!work) return;
  notice.set(null);
  await act(async () => (await work()) ?? { text: "Undone." });
}

export function useAction() {
  const running = useRef(false);
  const [isBusy, setBusy] = useState(false);
  async function run(work) {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    await act(work);
    running.current = false;
    setBusy(false);
  }
  return [run, isBusy];
}
