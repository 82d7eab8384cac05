import { el } from "./dom.js";
import { t } from "./language.js";
import { pagedTable } from "./table.js";

function scalar({ text: given, missing, exact, cut }) {
  const text = given || t("empty text");
  const long = text.length > 60 || text.includes("\n");
  const style = `${long ? ".long" : ""}${missing || !given ? ".missing" : ""}`;
  return [
    el(`div.scalar${style}`, { tabindex: long && "0", title: exact }, text),
    cut && el("p.muted", t("The text is cut here. Downloads have all of it.")),
  ];
}

export function valueView(run, part) {
  if (part.kind === "table") return pagedTable(run, part);
  if (part.kind === "scalar") return scalar(part);
  if (!part.parts.length) return el("div.scalar.missing", t("nothing"));
  const shown = { n: part.parts.length, total: part.total_parts };
  const item = ([label, inner]) =>
    el(`li.${inner.kind}-part`, label !== null && el("div.label", label), valueView(run, inner));
  return [
    el(`ul.parts.${part.kind}`, part.parts.map(item)),
    shown.total > shown.n && el("p.muted", t("{n} of {total} items. Downloads have all.", shown)),
  ];
}
