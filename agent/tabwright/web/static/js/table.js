import { get } from "./api.js";
import { showFailure } from "./dialog.js";
import { button, el, fill } from "./dom.js";
import { language, t } from "./language.js";

function bodyRows({ numeric, rows, exact }) {
  const cell = (text, value, n) => {
    const style = `${numeric[n] ? ".number" : ""}${value === null ? ".missing" : ""}`;
    const title = typeof value === "number" && Number(text) !== value && String(value);
    return el(`td${style}${text.length > 40 ? ".long" : ""}`, { title }, text);
  };
  return rows.map((row, r) =>
    el(
      "tr",
      numeric.map((_, n) => cell(row[n], exact[r][n], n)),
    ),
  );
}

function frame(headings, body) {
  const table = el("table", el("thead", el("tr", headings)), body);
  return el("div.scroll", { tabindex: 0, role: "group", "aria-label": t("Table") }, table);
}

const heading = (numeric, content) => el(numeric ? "th.number" : "th", { scope: "col" }, content);

export function plainTable(page) {
  const headings = page.columns.map((name, n) => heading(page.numeric[n], el("span", name)));
  return frame(headings, el("tbody", bodyRows(page)));
}

/** The server sorts all the rows, so the first page is the true top of the table. */
export function pagedTable(run, first) {
  let shown = { offset: 0 };
  let latest = 0;
  const { total_rows: total, page_rows: size } = first;
  const lastOffset = Math.max(0, Math.ceil(total / size) - 1) * size;

  async function load(wanted) {
    const ticket = ++latest;
    body.setAttribute("aria-busy", "true");
    try {
      const query = new URLSearchParams({ table: first.table, ...wanted });
      const page = await get(`/page/runs/${run}/table?${query}&${language}`);
      if (ticket === latest) show(page, wanted);
    } catch (error) {
      showFailure(error);
    }
    if (ticket === latest) body.removeAttribute("aria-busy");
  }

  function sortBy(sort) {
    if (shown.sort !== sort) load({ offset: 0, sort, descending: false });
    else load(shown.descending ? { offset: 0 } : { offset: 0, sort, descending: true });
  }

  function show(page, wanted) {
    shown = wanted;
    fill(body, bodyRows(page));
    const order = shown.descending ? "descending" : "ascending";
    headings.forEach((th, n) => th.setAttribute("aria-sort", n === shown.sort ? order : "none"));
    const range = { from: page.offset + 1, to: page.offset + page.rows.length, total };
    place.textContent =
      total > size ? t("Rows {from}–{to} of {total}", range) : t("{n|row|rows}", { n: total });
    moves.forEach((move) => move.node.setAttribute("aria-disabled", move.to() === shown.offset));
  }

  function mover(sign, label, to) {
    const node = button(
      sign,
      () => to() !== shown.offset && load({ ...shown, offset: to() }),
      ".quiet",
    );
    node.setAttribute("aria-label", label);
    return { node, to };
  }

  const headings = first.columns.map((name, n) =>
    heading(
      first.numeric[n],
      button(name, () => sortBy(n)),
    ),
  );
  const moves = [
    mover("«", t("First page"), () => 0),
    mover("‹", t("Previous page"), () => Math.max(0, shown.offset - size)),
    mover("›", t("Next page"), () => Math.min(lastOffset, shown.offset + size)),
    mover("»", t("Last page"), () => lastOffset),
  ];
  const body = el("tbody");
  const place = el("span", { role: "status" });
  const width = { n: first.columns.length, total: first.total_columns };
  show(first, shown);
  return el(
    "div.table",
    frame(headings, body),
    el(
      "div.pager",
      place,
      width.total > width.n && el("span", t("{n} of {total} columns. Downloads have all.", width)),
      total > size &&
        el(
          "span.moves",
          moves.map((move) => move.node),
        ),
    ),
  );
}
