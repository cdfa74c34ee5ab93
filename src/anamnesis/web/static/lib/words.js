// Numbers, dates and the product's terms, as a person would say them.

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const DAY_IN_UTC = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const MINUTE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
// A date that was given with no time is stored as its first or last instant in UTC.
const WHOLE_DAY = /T(00:00:00|23:59:59\.999999)(Z|\+00:00)$/;
const SOURCES = {
  live: "a chat",
  remember: "a statement",
  handoff: "an agent's report",
  "claude-ai": "Claude.ai",
  "claude-code": "Claude Code",
  chatgpt: "ChatGPT",
  codex: "Codex",
  gemini: "Gemini",
};
const ORIGINS = {
  assistant: "from an assistant",
  vendor: "from an assistant's own notes",
  imported: "from another tool",
  system: "inferred",
};

export const day = (moment) => (WHOLE_DAY.test(moment) ? DAY_IN_UTC : DAY).format(new Date(moment));
export const minute = (moment) => (WHOLE_DAY.test(moment) ? day(moment) : MINUTE.format(new Date(moment)));
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const title = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const sourceOf = (item) => SOURCES[item.source] ?? item.source;
export const originOf = (belief) => ORIGINS[belief.origin];

// As a date field writes it, in the viewer's zone.
export function isoDay(moment) {
  const date = new Date(moment);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export function certainty(confidence) {
  if (confidence >= 0.9) return "sure";
  return confidence >= 0.7 ? "fairly sure" : "unsure";
}

export function nameOf(conversation) {
  const began = conversation.first_message ?? conversation.messages[0]?.at;
  return conversation.title || (began ? `Conversation of ${minute(began)}` : "Conversation");
}
