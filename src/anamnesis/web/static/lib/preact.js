// Every string in a template becomes a text node, so markup in a message stays text.

import htm from "../vendor/htm/htm.mjs";
import { h } from "../vendor/preact/preact.mjs";

export { render } from "../vendor/preact/preact.mjs";
export { useEffect, useLayoutEffect, useRef, useState } from "../vendor/preact/hooks.mjs";
export const html = htm.bind(h);
