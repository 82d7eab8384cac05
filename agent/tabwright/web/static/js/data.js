// How the files were read, and what is in them.

import { codeBlock } from "./code.js";
import { button, el, fold } from "./dom.js";
import { chinese, t } from "./language.js";
import { plainTable } from "./table.js";

const COLUMNS_LISTED = 40;
const NOTES_LISTED = 8;
const TYPES = {
  number: t("number"),
  text: t("text"),
  date: t("date"),
  boolean: t("boolean"),
  other: t("other"),
};

const isDoubt = (note) => note.kind === "ambiguous";
export const size = (rows, columns) =>
  `${t("{n|row|rows}", { n: rows })} × ${t("{n|column|columns}", { n: columns })}`;

function sparkline({ histogram, frequent, unique }) {
  const counts = histogram.length || unique ? histogram : frequent.slice(0, 10).map((f) => f.count);
  const bars = counts.map((count) => {
    const bar = el("i");
    bar.style.height = `${(100 * count) / Math.max(...counts)}%`;
    return bar;
  });
  return el("span.spark", { "aria-hidden": "true" }, bars);
}

function columnView(column) {
  const { minimum, distinct, missing } = column;
  const common = column.common.join(", ");
  const values =
    minimum !== null
      ? column.range.join(" – ")
      : distinct > 4
        ? (column.estimated.includes("distinct") ? "~" : "") + t("{n|value|values}", { n: distinct })
        : common;
  return el(
    "li.column",
    el("b", { title: column.meaning }, column.name),
    el(
      "span.muted",
      { title: common || values },
      missing > 0 && el("span.gaps", `${t("{n} missing", { n: missing })} · `),
      [TYPES[column.type], values, column.unit].filter(Boolean).join(" · "),
    ),
    sparkline(column),
  );
}

export function noteView(note) {
  const place = [note.table, note.column].filter(Boolean).join(" · ");
  return el(
    isDoubt(note) ? "li.note.warn" : "li.note",
    place && el("b", place + (chinese ? "：" : ": ")),
    (chinese ? note.chinese : note).message,
  );
}

/** `settle` opens the form for its layout. */
export function tableProfile(table, settle) {
  const list = (columns) => el("ul", columns.map(columnView));
  const rest = table.columns.slice(COLUMNS_LISTED);
  // Skipped files have a list of their own, and a unit stands with its column.
  const notes = table.notes.filter(({ kind }) => kind !== "skipped" && kind !== "unit");
  notes.sort((a, b) => isDoubt(b) - isDoubt(a));
  const noteList = (some) => el("ul.warnings", some.map(noteView));
  const later = notes.slice(NOTES_LISTED);
  const place = [table.title, table.range].filter(Boolean).join(" · ");
  return [
    table.range &&
      table.files &&
      el("p.muted", place, " ", button(t("Change the range"), () => settle(table), ".quiet")),
    notes.length > 0 && noteList(notes.slice(0, NOTES_LISTED)),
    later.length > 0 && fold(t("{n} more notes", { n: later.length }), () => noteList(later)),
    list(table.columns.slice(0, COLUMNS_LISTED)),
    rest.length > 0 && fold(t("{n} more columns", { n: rest.length }), () => list(rest)),
    fold(t("The code that read it"), () => codeBlock(table.code)),
  ];
}

export function tableSample(table) {
  const columns = table.columns.slice(0, COLUMNS_LISTED);
  const page = {
    columns: columns.map(({ name }) => name),
    numeric: columns.map(({ type }) => type === "number"),
    rows: table.texts,
    exact: table.sample,
  };
  const caption = [size(table.rows, table.columns.length), t("a sample, from first row to last")];
  return el(
    "section.stack",
    el("p", el("b", table.name), el("span.muted", ` · ${caption.join(" · ")}`)),
    plainTable(page),
  );
}
