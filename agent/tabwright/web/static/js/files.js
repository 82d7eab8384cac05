// From files that were dropped or chosen to a conversation about them.

import { brief, post } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, el, fill, fold, problem, spinner } from "./dom.js";
import { t } from "./language.js";
import { readingForm } from "./reading.js";
import { uploadAll } from "./uploads.js";

const ids = (files) => files.map(({ id }) => id);
const names = (files) => files.map(({ name }) => name).join(", ");

/** Closing the dialog stops an upload. */
function progressDialog() {
  const content = el("div.stack");
  const label = el("span");
  const busy = spinner(label);
  const dialog = openDialog(t("Reading the files"), "small", content);
  const closing = new AbortController();
  dialog.addEventListener("close", () => closing.abort());
  function show(text) {
    label.textContent = text;
    if (!busy.isConnected) fill(content, busy);
  }
  show("");
  return { dialog, content, show, signal: closing.signal };
}

/** Read `files` or the `chosen` ones in a new conversation. A failure leaves the page as it is. */
export async function readFiles(server, { files = [], chosen = [], reading = {} }) {
  const { dialog, content, show, signal } = progressDialog();

  async function read(all, options) {
    show(names(all));
    try {
      const { id } = await post(brief("/api/conversations"), { files: ids(all), reading: options });
      if (dialog.open) location.hash = `#/c/${id}`;
      dialog.close();
    } catch (error) {
      const form = () => readingForm(options, (others) => read(all, others));
      fill(content, problem(error.message), fold(t("Reading options"), form));
    }
  }

  try {
    await read([...files, ...(await uploadAll(chosen, server, show, signal))], reading);
  } catch (error) {
    fill(content, problem(error.message));
  }
}

/** Only the user knows whether a name that comes again is a newer copy. */
function askWhichGiveWay(namesakes, content, signal) {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    fill(
      content,
      el("p", t("This conversation already has {name}.", { name: names(namesakes) })),
      el("p.muted", t("Rows that are in both would be counted twice.")),
      el(
        "div.actions",
        button(t("Replace it with the new one"), () => resolve(namesakes), ".primary"),
        button(t("Keep both"), () => resolve([])),
      ),
    );
  });
}

/** Add the `chosen` ones to a conversation. Gives the server's reply, or null after a failure. */
export async function addFiles(server, talk, chosen) {
  const { dialog, content, show, signal } = progressDialog();
  try {
    const added = await uploadAll(chosen, server, show, signal);
    const namesakes = talk.files.filter((old) =>
      added.some(({ id, name }) => name === old.name && id !== old.id),
    );
    const leaving = namesakes.length ? await askWhichGiveWay(namesakes, content, signal) : [];
    show(names(added));
    const asked = { files: ids(added), replaces: ids(leaving) };
    const addition = await post(brief(`/api/conversations/${talk.id}/files`), asked);
    dialog.close();
    return addition;
  } catch (error) {
    fill(content, problem(error.message));
    return null;
  }
}
