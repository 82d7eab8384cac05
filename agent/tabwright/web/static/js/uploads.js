// What was chosen is sent to the server: a file as it is, and a folder as one body.

import { upload } from "./api.js";
import { t } from "./language.js";

// More loose files than this go as one folder, since a request for each would take minutes.
const MOST_LOOSE = 200;
const FILES_AT_A_TIME = 25;

const isHidden = (name) => name.startsWith(".");

/** Not with a timer, which a tab in the background may hold back for a second or more. */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = resolve)).then(() => port1.close());
}

async function folderBody(folder, server, show, signal) {
  const onCount = (n) => {
    signal.throwIfAborted();
    show(t("Found {n|file|files}", { n }));
  };
  const enter = (name) => !isHidden(name) && !server.unread_folders.includes(name);
  // The server knows a folder by its bytes, so their order must not depend on the browser.
  const found = (await folder.list(enter, onCount)).sort(([a], [b]) => (a < b ? -1 : 1));
  const pieces = [];
  for (let start = 0; start < found.length; start += FILES_AT_A_TIME) {
    const parts = found.slice(start, start + FILES_AT_A_TIME).flatMap(([path, file]) => {
      // What will not be read is sent by name alone, so that it is listed as skipped.
      if (!file || isHidden(file.name)) return `${JSON.stringify({ path })}\n`;
      return [`${JSON.stringify({ path, size: file.size })}\n`, file];
    });
    pieces.push(new Blob(parts));
    // Each file's size is a wait for the disk, so the page gets its turn in between.
    await nextTask();
    onCount(Math.min(found.length, start + FILES_AT_A_TIME));
  }
  return new Blob(pieces);
}

function bundled(chosen) {
  const loose = chosen.filter(({ file }) => file);
  if (loose.length <= MOST_LOOSE) return chosen;
  const list = () => loose.map(({ name, file }) => [name, file]);
  return [...chosen.filter(({ file }) => !file), { name: "files", list }];
}

/** Gives the server's {id, name} for each. `show(text)` hears of the progress. */
export async function uploadAll(chosen, server, show, signal) {
  const ready = [];
  for (const item of bundled(chosen)) {
    const body = item.file ?? (await folderBody(item, server, show, signal));
    if (body.size > server.max_upload) {
      throw new Error(
        t("{name} is larger than {n} MB. Name it after tabwright serve, or raise --max-upload.", {
          name: item.name,
          n: server.max_upload / 2 ** 20,
        }),
      );
    }
    ready.push({ kind: item.file ? "files" : "folders", name: item.name, body });
  }
  const files = [];
  for (const { kind, name, body } of ready) {
    const progress = (share) =>
      show(t("Uploading {name}: {n}%", { name, n: Math.round(100 * share) }));
    progress(0);
    files.push(await upload(kind, name, body, progress, signal));
  }
  return files;
}
