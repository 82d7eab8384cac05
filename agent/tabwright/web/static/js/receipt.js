import { get, post } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, el, fill, problem, spinner } from "./dom.js";
import { tableDownloads } from "./downloads.js";
import { count, language, t } from "./language.js";
import { valueView } from "./value.js";

const COLUMNS_NAMED = 8;
const FATES = { kept: t("Kept"), dropped: t("Dropped"), unmatched: t("Unmatched") };

async function showRows(run, name, label) {
  const content = el("div.stack", spinner(t("Running the code again to find these rows")));
  openDialog(label, "wide", content);
  try {
    const found = await post(`/api/runs/${run}/steps/${name}/rows`);
    const { parts } = (await get(`/page/runs/${found.run}?${language}`)).parts[0].blocks[0];
    const panel = el("div");
    const choose = (chosen) => {
      tabs.forEach((tab, n) => tab.setAttribute("aria-pressed", n === chosen));
      fill(panel, valueView(found.run, parts[chosen][1]));
    };
    const tabs = parts.map(([fate, rows], n) =>
      button(`${FATES[fate] ?? fate} ${count(rows.total_rows)}`, () => choose(n), ".tab"),
    );
    // Rows that found no partner are the ones that need a look.
    choose(
      Math.max(
        0,
        parts.findIndex(([fate, rows]) => fate === "unmatched" && rows.total_rows),
      ),
    );
    fill(
      content,
      found.notices.map((text) => el("p.note", text)),
      el("div.actions", tabs, tableDownloads(found.run, { xlsx: "Excel" })),
      panel,
    );
  } catch (error) {
    fill(content, problem(error.message));
  }
}

function stepView(run, step, prefix, before) {
  const about = (one) => (one?.estimated ? "~" : "");
  const bar = el("span.kept");
  bar.style.width = `${Math.min(100, (100 * step.rows_out) / (step.rows_in || 1))}%`;
  const node = button(
    [
      el("code", step.label),
      el(
        "span.counts",
        `${about(before)}${count(step.rows_in)} → `,
        el("b", about(step) + count(step.rows_out)),
      ),
      el("span.bar", bar),
    ],
    () => showRows(run.id, `${prefix}${step.number}`, step.label),
    ".step",
  );
  node.title = t("Show these rows");
  return el("li", node);
}

function oneReceipt(run, { steps, columns, sampled = [] }, prefix) {
  const numbered = new Map(steps.map((step) => [step.number, step]));
  const used = Object.entries(columns).map(([table, names]) => {
    const rows = run.tables.find(({ name }) => name === table)?.rows;
    const more = names.length > COLUMNS_NAMED && ` +${names.length - COLUMNS_NAMED}`;
    return el(
      "p.used",
      el("b", table),
      rows !== undefined && ` · ${t("{n|row|rows}", { n: rows })}`,
      names.length > 0 && ` · ${names.slice(0, COLUMNS_NAMED).join(", ")}`,
      more,
      sampled.includes(table) && ` · ${t("checked on a sample of the rows")}`,
    );
  });
  return [
    ...used,
    ...(steps.length
      ? [
          el(
            "ol.steps",
            steps.map((s) => stepView(run, s, prefix, numbered.get(s.after))),
          ),
        ]
      : []),
  ];
}

/** Empty when the code touched no table. */
export function receiptView(run) {
  if (!run.steps) return oneReceipt(run, run.receipt, "");
  return run.steps.flatMap(({ step, receipt }) => {
    const lines = oneReceipt(run, receipt, `${step}.`);
    return lines.length ? [el("h4", t("Step {n}", { n: step })), ...lines] : [];
  });
}
