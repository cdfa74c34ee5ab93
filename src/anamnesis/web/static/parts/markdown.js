// The Markdown that models write, as elements. HTML stays text, and no image is ever fetched.

import { html } from "../lib/preact.js";
import { Words } from "./basics.js";
import { useLinkToWhy } from "./belief.js";

const FENCE = /^\s*```/;
const HEADING = /^#{1,6} +/;
const QUOTE = /^> ?/;
const ITEM = /^(\s*)(?:[-*+]|(\d{1,9})[.)]) +/;
const TABLE_ROW = /^\s*\|.*\|\s*$/;
const RULE = /^\s*(?:-{3,}|\*{3,})\s*$/;
const INLINE = new RegExp(
  [
    /`(?<code>[^`\n]+)`/,
    /\*\*(?<strong>[^\n]{1,500}?)\*\*/,
    /(?<![\w*])(?<sign>[*_])(?<emphasis>[^\s*_][^*_\n]*)(?<!\s)\k<sign>(?!\w)/,
    /!?\[(?<label>[^[\]\n]+)\]\((?<url>https?:\/\/[^\s()]+)\)/,
    /\[(?<belief>[a-z2-7]{10})\]/,
    /(?<=(?:ended|disputed) by )(?<other>[a-z2-7]{10})\b/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

function Citation({ id, children }) {
  return html`<a class="citation" href=${useLinkToWhy()(id)}>${children}</a>`;
}

function marked({ code, strong, emphasis, label, url, belief, other }) {
  if (code) return html`<code>${code}</code>`;
  if (strong) return html`<strong>${inline(strong)}</strong>`;
  if (emphasis) return html`<em>${inline(emphasis)}</em>`;
  if (url) return html`<a href=${url} title=${url} target="_blank" rel="noopener noreferrer">${label}</a>`;
  return html`<${Citation} id=${belief ?? other}>${belief ? "source" : "another"}<//>`;
}

function inline(text) {
  const parts = [];
  let place = 0;
  for (const match of text.matchAll(INLINE)) {
    parts.push(html`<${Words} text=${text.slice(place, match.index)} />`, marked(match.groups));
    place = match.index + match[0].length;
  }
  return [...parts, html`<${Words} text=${text.slice(place)} />`];
}

function takeWhile(lines, belongs) {
  const end = lines.findIndex((line) => !belongs(line));
  return lines.splice(0, end === -1 ? lines.length : end);
}

function fenced(lines) {
  lines.shift();
  const code = takeWhile(lines, (line) => !FENCE.test(line));
  lines.shift();
  return html`<pre><code>${code.join("\n")}</code></pre>`;
}

function list(lines) {
  const [, indent, start] = ITEM.exec(lines[0]);
  const isInner = (line) => line.search(/\S/) > indent.length;
  const items = [];
  while (ITEM.exec(lines[0] ?? "")?.[1] === indent) {
    const first = lines.shift().replace(ITEM, "");
    items.push(html`<li>${inline(first)}${blocks(takeWhile(lines, isInner))}</li>`);
  }
  return start ? html`<ol start=${start}>${items}</ol>` : html`<ul>${items}</ul>`;
}

function table(lines) {
  const written = takeWhile(lines, (line) => TABLE_ROW.test(line)).filter((line) => /[^\s|:-]/.test(line));
  const [head = [], ...rows] = written.map((line) => line.trim().slice(1, -1).split("|"));
  return html`<table>
    <tr>${head.map((cell) => html`<th>${inline(cell)}</th>`)}</tr>
    ${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${inline(cell)}</td>`)}</tr>`)}
  </table>`;
}

function isProse(line) {
  return line.trim() !== "" && ![FENCE, HEADING, QUOTE, ITEM, TABLE_ROW, RULE].some((start) => start.test(line));
}

// Takes one block from the start of the lines.
function block(lines) {
  const [first] = lines;
  if (isProse(first)) return html`<p class="text">${inline(takeWhile(lines, isProse).join("\n"))}</p>`;
  if (FENCE.test(first)) return fenced(lines);
  if (ITEM.test(first)) return list(lines);
  if (TABLE_ROW.test(first)) return table(lines);
  if (QUOTE.test(first)) {
    const quoted = takeWhile(lines, (line) => QUOTE.test(line)).map((line) => line.replace(/^[> ]+/, ""));
    return html`<blockquote>${blocks(quoted)}</blockquote>`;
  }
  lines.shift();
  if (HEADING.test(first)) return html`<p><strong>${inline(first.replace(HEADING, ""))}</strong></p>`;
  return RULE.test(first) ? html`<hr />` : null;
}

function blocks(lines) {
  const found = [];
  while (lines.length > 0) found.push(block(lines));
  return found;
}

export function Markdown({ text }) {
  return html`<div class="markdown" dir="auto">${blocks(text.split(/\r?\n/))}</div>`;
}
