// State that outlives a view.

import { useLayoutEffect, useState } from "./preact.js";

export const session = JSON.parse(document.body.dataset.session);

export class Shared {
  #listeners = new Set();

  constructor(value) {
    this.value = value;
  }

  set(value) {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  // A hook: the component is drawn again whenever the value is set.
  use() {
    const [, setCount] = useState(0);
    useLayoutEffect(() => {
      const listener = () => setCount((count) => count + 1);
      this.#listeners.add(listener);
      return () => this.#listeners.delete(listener);
    }, []);
    return this.value;
  }
}

// Drafts are kept in memory alone, since the browser's storage would outlast an erasure.
export const drafts = new Shared({});

export function useDraft(name, initial) {
  const draft = drafts.use()[name] ?? initial;
  return [draft, (value) => drafts.set({ ...drafts.value, [name]: value })];
}
