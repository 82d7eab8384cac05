// The lists of tables, documents and skipped files. The server searches them, and pages them.

import { get } from "./api.js";
import { size, tableProfile } from "./data.js";
import { button, el, fill, fold, problem, spinner } from "./dom.js";
import { chinese, count, t } from "./language.js";

// Up to these numbers, the tables and the other two lists start open.
const TABLES_OPEN = 3;
const OTHERS_OPEN = 5;
const TYPING_MS = 120;

const title = (name, ...facts) => el("span.table-name", el("b", name), facts);
const detail = (text, style = "") => text && el(`span.muted.detail${style}`, text);

const documentView = ({ name, length }) =>
  title(name, el("span.muted", t("{n|character|characters}", { n: length })));
const skippedView = (item) =>
  title(item.name, detail((chinese && item.chinese) || item.reason, item.is_data ? ".gaps" : ""));

export function catalog(talk, overview, settleLayout, signal) {
  const ask = (what, query) =>
    get(`/page/conversations/${talk}/${what}?${new URLSearchParams(query)}`, signal);

  /** `first` is the first page of what `query` finds. */
  function entryList(query, first, view) {
    const list = el("ul.entries");
    const failure = el("div");
    const more = button(t("Show more"), async () => {
      more.disabled = true;
      await ask("catalog", { ...query, offset: list.children.length }).then(append, (error) =>
        fill(failure, problem(error.message)),
      );
      more.disabled = false;
    });
    function append({ entries, total }) {
      fill(failure);
      list.append(...entries.map((entry) => el("li", view(entry))));
      more.hidden = list.children.length >= total;
    }
    append(first);
    return el("div.stack", list, failure, more);
  }

  function awaited(content) {
    const node = el("div.stack", spinner(t("Opening")));
    content.then(
      (ready) => fill(node, ready),
      (error) => fill(node, problem(error.message)),
    );
    return node;
  }

  function tableView(entry, search, open) {
    const { name, rows, columns, members, matches } = entry;
    const extent = el("span.muted", rows === null ? t("not read yet") : size(rows, columns));
    const heading = title(
      name,
      extent,
      detail(members ? t("{n|file|files} as one table", { n: members }) : entry.file),
      entry.doubtful && detail(t("Check how it was read"), ".gaps"),
      matches.length > 0 && detail(t("Columns: {names}", { names: matches.join(", ") })),
    );

    async function profile() {
      const [table, ...further] = await ask("profile", { table: name });
      extent.textContent = size(table.rows, table.columns.length);
      const other = (found) =>
        fold(title(found.name, el("span.muted", size(found.rows, found.columns.length))), () =>
          tableProfile(found, settleLayout),
        );
      return [tableProfile(table, settleLayout), further.map(other)];
    }

    async function memberList() {
      const query = { family: name, search };
      return entryList(query, await ask("catalog", query), (each) => tableView(each, search));
    }

    // Members stand outside the family's fold, so that browsing them does not read them all.
    const foundMember = search && !matches.length && !name.includes(search);
    return [
      fold(heading, () => awaited(profile()), Boolean(open) && rows !== null),
      members > 0 &&
        el(
          "div.members",
          fold(t("{n|file|files}", { n: members }), () => awaited(memberList()), !!foundMember),
        ),
    ];
  }

  async function section(kind, label, search, view) {
    if (!overview[kind]) return null;
    const query = { kind, search };
    const first = await ask("catalog", query);
    if (!first.total) return null;
    const open = Boolean(search) || kind === "tables" || first.total <= OTHERS_OPEN;
    const heading = el("h3", `${label} · ${count(first.total)}`);
    return fold(heading, () => entryList(query, first, view), open);
  }

  async function load() {
    const ticket = ++latest;
    const search = box.value.trim();
    const few = overview.tables <= TABLES_OPEN;
    const table = (entry) => tableView(entry, search, !search && few);
    // The tables come last, since a long list of them would bury the other two.
    const sections = [
      section("documents", t("Documents"), search, documentView),
      section("skipped", t("Skipped"), search, skippedView),
      section("tables", t("Tables"), search, table),
    ];
    const found = await Promise.all(sections).then(
      (all) => (all.some(Boolean) ? all : el("p.muted", t("Nothing found."))),
      (error) => problem(error.message),
    );
    if (ticket === latest) fill(results, found);
  }

  function oninput() {
    clearTimeout(typing);
    typing = setTimeout(load, TYPING_MS);
  }

  let latest = 0;
  let typing;
  const label = t("Search tables, files and columns");
  const box = el("input", { type: "search", placeholder: label, "aria-label": label, oninput });
  const results = el("div.catalog");
  load();
  return [box, results];
}
