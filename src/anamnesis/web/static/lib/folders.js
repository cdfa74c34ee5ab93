// Packs a dropped folder as one tar archive, since a history's files belong together.

const BLOCK = 512;
// The server chooses among these. Images and credentials are not sent at all.
const WANTED = /\.(jsonl?|ndjson|html?|zip|tgz|tar|gz|zst|txt|md)$/i;
const UNSENT = /^\.|^(auth|login_history)\.json$/;
const encoder = new TextEncoder();

async function* filesIn(folder) {
  const reader = folder.createReader();
  while (true) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return;
    for (const entry of entries) {
      if (entry.isDirectory) {
        yield* filesIn(entry);
      } else {
        const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
        yield { path: entry.fullPath.slice(1), file };
      }
    }
  }
}

function member(kind, content) {
  const header = new Uint8Array(BLOCK);
  const write = (offset, text) => header.set(encoder.encode(text), offset);
  write(0, "file");
  write(124, content.size.toString(8).padStart(11, "0"));
  write(148, " ".repeat(8));
  write(156, kind);
  write(257, "ustar\x0000");
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  write(148, `${checksum.toString(8).padStart(6, "0")}\0`);
  return [header, content, new Uint8Array((BLOCK - (content.size % BLOCK)) % BLOCK)];
}

// A PAX record, which holds a path of any length. It begins with its own length, digits included.
function pathRecord(path) {
  const rest = ` path=${path}\n`;
  const size = encoder.encode(rest).length;
  const digits = String(size + String(size).length).length;
  return new Blob([String(size + digits), rest]);
}

// Each of the `files` is `{ path, file }`.
export function packed(name, files) {
  const parts = [];
  for (const { path, file } of files) {
    if (!WANTED.test(file.name) || UNSENT.test(file.name)) continue;
    parts.push(...member("x", pathRecord(path)), ...member("0", file));
  }
  return new File(parts.length ? [...parts, new Uint8Array(2 * BLOCK)] : [], name);
}

export async function droppedFiles(transfer) {
  // The browser empties the transfer once the event is over, so it is read before any wait.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = [];
  for (const { entry, file } of dropped) {
    files.push(entry?.isDirectory ? packed(entry.name, await Array.fromAsync(filesIn(entry))) : file);
  }
  return files;
}
