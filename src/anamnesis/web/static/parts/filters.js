// The search, the date and the space. They live in the address, and so are the same in every view.

import { address, adjust, go, linkHere } from "../lib/address.js";
import { useGet } from "../lib/loading.js";
import { html, useEffect, useLayoutEffect, useState } from "../lib/preact.js";
import { Choice } from "./basics.js";

const TYPING_MILLISECONDS = 200;
const SENSES = [
  ["", "True on"],
  ["known_at", "Known on"],
];

// A control's own value, which reaches the address once it has stopped changing.
export function useSettling(name) {
  const settled = address.use().params[name] ?? "";
  const [value, setValue] = useState(settled);
  useLayoutEffect(() => setValue(settled), [settled]);
  useEffect(() => {
    if (value === settled) return undefined;
    const timer = setTimeout(() => adjust(name, value), TYPING_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [value]);
  return [value, setValue];
}

export function Search({ label, name = "q" }) {
  const [text, setText] = useSettling(name);
  return html`<input type="search" class="grow" aria-label=${label} placeholder=${label}
    value=${text} onInput=${(event) => setText(event.target.value)} />`;
}

export function AddressChoice({ name, ...rest }) {
  const choose = (value) => go(linkHere({ [name]: value }));
  return html`<${Choice} ...${rest} value=${address.use().params[name]} onChoose=${choose} />`;
}

export function DateFilter() {
  const [date, setDate] = useSettling("date");
  return html`<span class="joined">
    <${AddressChoice} name="sense" label="Meaning of the date" options=${SENSES} />
    <input type="date" aria-label="Date" value=${date} onInput=${(event) => setDate(event.target.value)} />
    ${date && html`<a href=${linkHere({ date: "" })}>Today</a>`}
  </span>`;
}

export function SpaceFilter() {
  const { space, personal } = address.use().params;
  const known = useGet("spaces").data?.map((each) => each.name) ?? [];
  const names = [...new Set(space ? [...known, space] : known)];
  if (names.length === 0 && !personal) return null;
  // A space may have any name, so theirs are told from the other two choices by a prefix.
  const options = [["", "All spaces"], ["personal", "Personal"], ...names.map((name) => [`in ${name}`, name])];
  function choose(value) {
    go(linkHere({ personal: value === "personal" ? "1" : "", space: value.startsWith("in ") ? value.slice(3) : "" }));
  }
  const chosen = space ? `in ${space}` : "";
  return html`<${Choice} label="Space" options=${options} value=${personal ? "personal" : chosen} onChoose=${choose} />`;
}

export function SpaceChoice({ space, onChoose }) {
  const names = useGet("spaces").data?.map((each) => each.name) ?? [];
  if (names.length === 0) return null;
  const options = [["", "In no space"], ...names.map((name) => [name, `In ${name}`])];
  return html`<${Choice} label="Space" options=${options} value=${space ?? ""}
    onChoose=${(name) => onChoose(name || null)} />`;
}
