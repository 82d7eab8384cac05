// Files and folders are chosen or dropped. Either way they become a list of things to upload:
// {name, file}, or {name, list}, where `list(enter)` gives a folder's [path, file] pairs.
// A folder for which `enter(name)` is false is given as one path that ends in a slash.

import { button, el } from "./dom.js";
import { t } from "./language.js";

const loose = (file) => ({ name: file.name, file });

function chosenFolder(files) {
  function list(enter) {
    const found = new Map();
    for (const file of files) {
      const parts = file.webkitRelativePath.split("/").slice(1);
      const closed = parts.slice(0, -1).findIndex((name) => !enter(name));
      if (closed < 0) found.set(parts.join("/"), file);
      else found.set(`${parts.slice(0, closed + 1).join("/")}/`, null);
    }
    return [...found];
  }
  return { name: files[0].webkitRelativePath.split("/")[0], list };
}

function droppedFolder(root) {
  const call = (entry, start) =>
    new Promise((resolve, reject) =>
      start(resolve, () => reject(new Error(t("{name} cannot be opened.", entry)))),
    );

  async function list(enter, onCount) {
    const found = [];
    const folders = [[root, ""]];
    for (const [folder, prefix] of folders) {
      const reader = folder.createReader();
      const take = async (entry) => {
        const path = prefix + entry.name;
        if (entry.isFile) found.push([path, await call(entry, entry.file.bind(entry))]);
        else if (enter(entry.name)) folders.push([entry, `${path}/`]);
        else found.push([`${path}/`, null]);
      };
      // A browser gives a folder's entries a hundred at a time.
      for (let some; (some = await call(folder, reader.readEntries.bind(reader))).length; ) {
        await Promise.all(some.map(take));
        onCount(found.length);
      }
    }
    return found;
  }
  return { name: root.name, list };
}

function dropped({ items }) {
  return [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? droppedFolder(entry) : loose(item.getAsFile());
    });
}

function chooser(label, style, attributes, take) {
  const onchange = () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  };
  const input = el("input", { type: "file", hidden: true, onchange, ...attributes });
  return [button(label, () => input.click(), style), input];
}

/** A browser's picker takes either files or a folder, so each has a button. */
export function choosers(filesLabel, folderLabel, take, style = "") {
  return [
    chooser(filesLabel, style, { multiple: true }, (files) => take(files.map(loose))),
    chooser(folderLabel, "", { webkitdirectory: true }, (files) => take([chosenFolder(files)])),
  ];
}

/** Files and folders may be dropped anywhere on the page, until `signal` aborts. */
export function acceptDrops(take, signal) {
  const listen = (name, over) =>
    addEventListener(
      name,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dropping", over);
        if (name === "drop") take(dropped(event.dataTransfer));
      },
      { signal },
    );
  listen("dragover", true);
  listen("dragleave", false);
  listen("drop", false);
}
