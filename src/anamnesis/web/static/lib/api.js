// The page reaches the memory through the public REST API, and no other way.

import { Shared, session } from "./shared.js";

const NO_ANSWER = "The server did not answer. Check that it is running, then try again.";
// Another tab may sign in as someone else. The server then refuses this one.
const NAMED = { "Anamnesis-User": encodeURIComponent(session.user) };

export const signedOut = new Shared(false);

function failure(status, text) {
  let message = `The server could not be reached (error ${status}). Try again in a moment.`;
  try {
    message = JSON.parse(text).error.message;
  } catch {
    // A proxy has answered in the server's place.
  }
  if (status === 401 || (status === 403 && message.includes("another user's"))) {
    signedOut.set(true);
    message = `This tab is no longer signed in as ${session.user}.`;
  }
  return Object.assign(new Error(message), { status });
}

async function reaching(promise) {
  try {
    return await promise;
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error(NO_ANSWER);
  }
}

async function request(method, path, body, { signal, headers } = {}) {
  const response = await reaching(
    fetch(`/api/v1/${path}`, {
      method,
      signal,
      headers: { ...NAMED, ...headers, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    }),
  );
  if (!response.ok) throw failure(response.status, await reaching(response.text()));
  signedOut.set(false);
  return response;
}

export async function send(method, path, body, options) {
  const response = await request(method, path, body, options);
  return reaching(response.json());
}

export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return `${path}?${new URLSearchParams(given)}`;
}

export const get = (path, parameters = {}) => send("GET", withQuery(path, parameters));
export const post = (path, body) => send("POST", path, body);

export function freshId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// The keys of statements that may have been stored though no reply came.
const unanswered = new Map();

export async function remember(statement) {
  const name = JSON.stringify(statement);
  if (!unanswered.has(name)) unanswered.set(name, freshId());
  const headers = { "Idempotency-Key": unanswered.get(name) };
  try {
    const belief = await send("POST", "beliefs", statement, { headers });
    unanswered.delete(name);
    return belief;
  } catch (error) {
    if (error.status < 500) unanswered.delete(name);
    throw error;
  }
}

export async function* stream(path, body, signal) {
  const response = await request("POST", path, body, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const { value, done } = await reaching(reader.read());
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      const event = JSON.parse(line);
      if (event.error) throw new Error(event.error.message);
      yield event;
    }
  }
}

// Gives the job's id as soon as the server has the file. `fetch` cannot tell how much is sent.
export function upload(file, onProgress) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", "/api/v1/imports");
    for (const [name, value] of Object.entries(NAMED)) sending.setRequestHeader(name, value);
    sending.upload.onprogress = (event) => onProgress(event.loaded);
    sending.onreadystatechange = () => {
      if (sending.readyState !== sending.HEADERS_RECEIVED || sending.status !== 200) return;
      resolve(sending.getResponseHeader("Location").split("/").at(-1));
      sending.abort();
    };
    sending.onload = () => reject(failure(sending.status, sending.responseText));
    sending.onerror = () => reject(new Error(NO_ANSWER));
    sending.send(file);
  });
}
