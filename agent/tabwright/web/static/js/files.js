// From files that were dropped or chosen to a conversation about them.

import { post, upload } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, el, fill, fold, problem, spinner } from "./dom.js";
import { t } from "./language.js";
import { readingForm } from "./reading.js";

async function uploadAll(chosen, limit, show) {
  const large = chosen.find(({ size }) => size > limit);
  if (large) {
    const facts = { name: large.name, n: limit / 2 ** 20 };
    throw new Error(
      t(
        "{name} is larger than {n} MB. Name it after tabwright serve, or raise --max-upload.",
        facts,
      ),
    );
  }
  const files = [];
  for (const file of chosen) {
    const progress = (share) =>
      show(t("Uploading {name}: {n}%", { name: file.name, n: Math.round(100 * share) }));
    progress(0);
    files.push(await upload(file, progress));
  }
  return files;
}

/** Read `files` and the `chosen` ones in a new conversation. A failure leaves the page as it is. */
export async function readFiles(server, { files = [], chosen = [], reading = {} }) {
  const content = el("div.stack");
  const label = el("span");
  const dialog = openDialog(t("Reading the files"), "small", content);

  async function read(all, options) {
    label.textContent = all.map(({ name }) => name).join(", ");
    fill(content, spinner(label));
    try {
      const { id } = await post("/api/conversations", {
        files: all.map(({ id }) => id),
        reading: options,
      });
      if (dialog.open) location.hash = `#/c/${id}`;
      dialog.close();
    } catch (error) {
      const form = () => readingForm(options, (others) => read(all, others));
      fill(content, problem(error.message), fold(t("Reading options"), form));
    }
  }

  fill(content, spinner(label));
  try {
    const added = await uploadAll(chosen, server.max_upload, (text) => (label.textContent = text));
    // A newer copy of a file takes its place.
    const kept = files.filter(({ name }) => !added.some((file) => file.name === name));
    await read([...kept, ...added], reading);
  } catch (error) {
    fill(content, problem(error.message));
  }
}

export function fileChooser(label, style, take) {
  const onchange = () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  };
  const input = el("input", { type: "file", multiple: true, hidden: true, onchange });
  return [button(label, () => input.click(), style), input];
}

/** Files may be dropped anywhere on the page, until `signal` aborts. */
export function acceptDrops(take, signal) {
  const listen = (name, over) =>
    addEventListener(
      name,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dropping", over);
        if (name === "drop") take([...event.dataTransfer.files]);
      },
      { signal },
    );
  listen("dragover", true);
  listen("dragleave", false);
  listen("drop", false);
}
