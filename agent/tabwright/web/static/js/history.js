import { get } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, el, fill, problem } from "./dom.js";
import { locale, t } from "./language.js";

const PAGE = 50;
const when = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

export function runList(runs) {
  const item = ({ id, question, files, started, status, state }) => {
    const mark = state === "running" ? t("running") : !["answered", "interpreted"].includes(status) && t("no answer");
    return el(
      "li",
      el(
        "a",
        { href: `#/run/${id}` },
        el("b", question || t("your code")),
        el("span.muted", `${when.format(new Date(started))} · ${files}`),
        mark && el("span.badge", mark),
      ),
    );
  };
  return el("ul.runs", runs.map(item));
}

export function openHistory() {
  const results = el("div.stack");
  const label = t("Search questions, files and code");
  const search = el("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    autofocus: true,
  });
  let latest = 0;

  async function load(limit) {
    const ticket = ++latest;
    const found = await get(
      `/api/runs?${new URLSearchParams({ search: search.value, limit })}`,
    ).then(
      (runs) => [
        runs.length ? runList(runs) : el("p.muted", t("No runs found.")),
        runs.length === limit && button(t("Show more"), () => load(limit + PAGE)),
      ],
      (error) => problem(error.message),
    );
    if (ticket === latest) fill(results, found);
  }

  const dialog = openDialog(t("History"), "drawer", search, results);
  search.addEventListener("input", () => load(PAGE));
  results.addEventListener("click", (event) => event.target.closest("a") && dialog.close());
  load(PAGE);
}
