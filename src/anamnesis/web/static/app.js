// The frame around the views, and the keys that work everywhere.

import { notice, undo } from "./lib/acting.js";
import { address, linkTo } from "./lib/address.js";
import { signedOut } from "./lib/api.js";
import { changed } from "./lib/loading.js";
import { html, render, useLayoutEffect, useRef } from "./lib/preact.js";
import { drafts, session } from "./lib/shared.js";
import { uploads } from "./lib/uploads.js";
import { title } from "./lib/words.js";
import { Empty, Heading } from "./parts/basics.js";
import { Notice } from "./parts/notice.js";
import { Why } from "./parts/why.js";
import { BeliefList } from "./views/beliefs.js";
import { Chat } from "./views/chat.js";
import { Conversations } from "./views/conversations.js";
import { Graph } from "./views/graph.js";
import { Home } from "./views/home.js";
import { Identity } from "./views/identity.js";
import { Importing } from "./views/importing.js";
import { People } from "./views/people.js";
import { Reader } from "./views/reader.js";
import { Recall } from "./views/recall.js";
import { Review } from "./views/review.js";
import { Space, Spaces } from "./views/spaces.js";
import { Subject } from "./views/subject.js";
import { Timeline } from "./views/timeline.js";

// `One` is shown in place of `All` when the address names something, as `#people/Ana` does.
const VIEWS = [
  { name: "home", All: Home },
  { name: "beliefs", All: BeliefList },
  { name: "review", All: Review },
  { name: "timeline", All: Timeline },
  { name: "graph", All: Graph },
  { name: "people", All: People, One: Subject },
  { name: "spaces", All: Spaces, One: Space },
  { name: "conversations", All: Conversations, One: Reader },
  { name: "recall", All: Recall },
  { name: "chat", All: Chat, writes: true },
  { name: "identity", All: Identity },
  { name: "import", All: Importing, writes: true },
];
const isAllowed = (view) => session.mayWrite || !view.writes;

function Header({ current }) {
  const link = (view) =>
    html`<a href=${linkTo(view.name)} aria-current=${view === current ? "page" : undefined}>${title(view.name)}</a>`;
  return html`<header>
    <a class="brand" href=${linkTo("home")}>Anamnesis</a>
    <nav aria-label="Views">${VIEWS.filter(isAllowed).map(link)}</nav>
    <form method="post" action="/sign-out">
      <span class="quiet">${session.user}${!session.mayWrite && ", read-only"}</span>
      <button class="link">Sign out</button>
    </form>
  </header>`;
}

// The page is not reloaded, since that would lose every draft.
function SignedOut() {
  if (!signedOut.use()) return null;
  return html`<p class="card problem">
    This browser has signed out, or signed in as someone else. <a href="/sign-in" target="_blank">Sign in</a> as
    ${" "}${session.user} in a new tab to go on here, or <a href="/">start afresh</a>.
  </p>`;
}

function ReadOnly({ name }) {
  return html`<${Heading} name=${title(name)} /><${Empty} name="This sign-in may only read" />`;
}

function App() {
  const { view: name, detail, params } = address.use();
  const view = VIEWS.find((each) => each.name === name) ?? VIEWS[0];
  const View = isAllowed(view) ? (detail && view.One) || view.All : ReadOnly;
  const main = useRef(null);

  useLayoutEffect(() => {
    document.title = `${title(view.name)} · Anamnesis`;
    if (notice.value?.isProblem) notice.set(null);
    scrollTo(0, 0);
    if (!main.current.contains(document.activeElement)) main.current.focus({ preventScroll: true });
  }, [view, detail]);

  return html`
    <${Header} current=${view} />
    <main ref=${main} tabindex="-1">
      <${SignedOut} />
      <${View} key=${`${view.name}/${detail}`} name=${view.name} detail=${detail} />
    </main>
    <${Why} id=${params.belief} />
    ${!params.belief && html`<${Notice} />`}
  `;
}

function onKeyDown(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "u") undo();
  else if (event.key === "/") document.querySelector("main :is(input.grow, textarea)")?.focus();
  else if (event.key === "j") document.querySelector(".triage .belief")?.focus();
  else return;
  event.preventDefault();
}

function wouldLoseWork() {
  const isEdited = (draft) => draft?.base !== undefined && draft.text !== draft.base;
  return Object.values(drafts.value).some(isEdited) || uploads.value.some((upload) => !upload.problem);
}

addEventListener("keydown", onKeyDown);
addEventListener("beforeunload", (event) => wouldLoseWork() && event.preventDefault());
document.addEventListener("visibilitychange", () => document.hidden || changed());
render(html`<${App} />`, document.querySelector("#app"));
