// Sends files one after another. Once the server has one, it is a job and needs no page.

import { freshId, upload } from "./api.js";
import { changed } from "./loading.js";
import { Shared } from "./shared.js";

// Each is `{ id, file, sent, problem }`.
export const uploads = new Shared([]);
let queue = Promise.resolve();

// The server is not told a file's name, so only the tab that sent it knows it.
export const fileNameOf = (job) => sessionStorage.getItem(`file of ${job.id}`);
export const dismiss = (id) => uploads.set(uploads.value.filter((each) => each.id !== id));

function update(id, changes) {
  uploads.set(uploads.value.map((each) => (each.id === id ? { ...each, ...changes } : each)));
}

async function sendOne(id, file) {
  try {
    const jobId = await upload(file, (sent) => update(id, { sent }));
    sessionStorage.setItem(`file of ${jobId}`, file.name);
    dismiss(id);
    changed();
  } catch (error) {
    update(id, { problem: error.message });
  }
}

export function sendFiles(files) {
  uploads.set(uploads.value.filter((each) => !each.problem));
  for (const file of files) {
    const id = freshId();
    uploads.set([...uploads.value, { id, file, sent: 0 }]);
    queue = queue.then(() => sendOne(id, file));
  }
}
