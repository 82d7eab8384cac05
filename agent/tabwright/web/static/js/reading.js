// The reading options, for settling what was guessed about a file.

import { el } from "./dom.js";
import { t } from "./language.js";

function field(name, label, control) {
  control.name = name;
  return el("label", el("span", label, " ", el("code", `--${name.replace("_", "-")}`)), control);
}

/** Each choice is [value, label]. Values are JSON, so that they keep their types. */
function choice(current, choices) {
  const all = [[null, t("Work it out")], ...choices];
  if (!all.some(([value]) => value === current)) all.push([current, current]);
  const option = ([value, label]) =>
    el("option", { value: JSON.stringify(value), selected: value === current }, label);
  return el("select", all.map(option));
}

function valueOf(control) {
  if (control.tagName === "SELECT") return JSON.parse(control.value);
  if (control.type === "checkbox") return control.checked;
  if (control.value === "") return null;
  return control.type === "number" ? control.valueAsNumber : control.value;
}

function valuesOf(form) {
  const controls = [...form.elements].filter(({ name }) => name);
  return Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));
}

export function readingForm(reading, apply) {
  const now = (name) => reading[name] ?? null;
  const text = (name, more) =>
    el("input", { value: now(name) ?? "", placeholder: t("Work it out"), ...more });
  const encodings = ["utf-8", "gb18030", "big5", "utf-16", "cp1252", "shift_jis"];
  const separators = [
    [",", t("Comma")],
    [";", t("Semicolon")],
    ["tab", t("Tab")],
    ["|", "|"],
  ];
  const orders = [
    [true, t("Day first: 03/04 is 3 April")],
    [false, t("Month first: 03/04 is 4 March")],
  ];
  const onsubmit = (event) => {
    event.preventDefault();
    apply(valuesOf(event.target));
  };
  return el(
    "form.reading",
    { onsubmit },
    field("dayfirst", t("Dates"), choice(now("dayfirst"), orders)),
    field(
      "decimal",
      t("Decimal mark"),
      choice(now("decimal"), [
        [".", "1,234.5"],
        [",", "1.234,5"],
      ]),
    ),
    field("encoding", t("Encoding"), text("encoding", { list: "encodings" })),
    el(
      "datalist",
      { id: "encodings" },
      encodings.map((value) => el("option", { value })),
    ),
    field("sep", t("Separator"), choice(now("sep"), [...separators, ["space", t("Space")]])),
    field("header_row", t("Header row"), text("header_row", { type: "number", min: 0 })),
    field("sheet", t("Sheet"), text("sheet")),
    el(
      "label.inline",
      el("input", { type: "checkbox", name: "stack", checked: Boolean(reading.stack) }),
      t("Make one table of all the files"),
    ),
    el("button.primary", t("Read again")),
  );
}

export function layoutForm(table, apply) {
  const labelled = (label, attributes) => el("label", el("span", label), el("input", attributes));
  const placeholder = t("Work it out");
  const onsubmit = (event) => {
    event.preventDefault();
    apply({ table: table.name, ...valuesOf(event.target) });
  };
  return el(
    "form.reading",
    { onsubmit },
    labelled(t("Range, with the header"), { name: "range", value: table.range, placeholder }),
    labelled(t("Header rows"), { name: "header_rows", type: "number", min: 0, placeholder }),
    labelled(t("Files it holds for"), { name: "files", value: table.files, required: true }),
    el("button.primary", t("Keep it and read again")),
  );
}
