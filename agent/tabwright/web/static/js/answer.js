// One logged run: the answer first, and beside it what it takes to defend it.

import { withToken } from "./api.js";
import { codeBlock, draftKey, editableCode } from "./code.js";
import { el, fold } from "./dom.js";
import { tableDownloads } from "./downloads.js";
import { t } from "./language.js";
import { receiptView } from "./receipt.js";
import { valueView } from "./value.js";

const HEADLINES = {
  failed: t("No answer"),
  cannot_answer: t("The data cannot answer this"),
  needs_input: t("A question for you"),
};
export const OUTCOMES = {
  ok: t("The code ran"),
  looked: t("The code looked at the data"),
  rejected: t("The scan rejected the code"),
  error: t("The code raised an error"),
  timeout: t("The code ran out of time"),
  memory: t("The code ran out of memory"),
  crashed: t("The kernel stopped"),
  no_code: t("The reply held no code"),
};

function result(run) {
  if (run.status !== "answered") {
    const style = run.status === "failed" ? "bad" : "warn";
    return el(`div.note.${style}`, el("b", HEADLINES[run.status]), el("p", run.reason));
  }
  const charts = run.charts.map((title, n) => {
    const src = withToken(`/api/runs/${run.id}/charts/${n + 1}`);
    const link = { href: src, download: `tabwright-${run.id}-${n + 1}.png`, title: t("Download") };
    return el("a.chart", link, el("img", { src, alt: title || t("Chart") }));
  });
  const value = () => valueView(run.id, run.value);
  return [
    run.type !== "chart" && run.value && el("div.value", value()),
    charts,
    run.type === "chart" && run.value && fold(t("The numbers in the chart"), value),
    run.explanation && el("p", run.explanation),
  ];
}

function evidence(run) {
  const section = (title, content) => el("section", el("h3", title), content);
  const receipt = receiptView(run);
  const clickable = [run, ...run.steps].some((part) => part.receipt.steps.length);
  const hint = el("span.hint", t("Click a step for its rows"));
  const warnings = run.warnings.map(({ message }) => el("li.note.warn", message));
  const sections = [
    warnings.length > 0 && section(t("Warnings"), el("ul.warnings", warnings)),
    run.assumptions &&
      run.status !== "failed" &&
      section(t("Assumptions"), el("p", run.assumptions)),
    run.votes &&
      section(t("Votes"), el("p", t("{agreed} of {total} solutions agreed.", run.votes))),
    run.verdict?.passed && section(t("Verified"), el("p", run.verdict.reason)),
    receipt.length > 0 && section([t("Receipt"), clickable && hint], receipt),
  ];
  return sections.some(Boolean) && el("div.evidence", sections);
}

function attemptView({ outcome, code, stdout, reason, lane }) {
  return el(
    "div.stack",
    el("h4", [lane, OUTCOMES[outcome]].filter(Boolean).join(" · ")),
    code && codeBlock(code),
    stdout && el("pre.code.printed", { tabindex: 0 }, stdout),
    reason && el("p.note.bad", reason),
  );
}

function workings(run, editing) {
  const stepView = (step) =>
    el(
      "div.stack",
      el("h4", `${t("Step {n}", { n: step.step })} · ${step.goal}`),
      step.value ? valueView(run.id, step.value) : el("p.note.bad", step.reason),
    );
  const rivalView = ({ votes, value, reason, code }) =>
    el(
      "div.stack",
      el("h4", t("{n|vote|votes}", { n: votes })),
      value ? valueView(run.id, value) : el("p", reason),
      code && codeBlock(code),
    );
  const { attempts, steps } = run;
  const rivals = run.votes?.rivals ?? [];
  const eventful = attempts.some(({ outcome, stdout }) => outcome !== "ok" || stdout);
  const open =
    sessionStorage.getItem(draftKey(run.id)) !== null || run.code.split("\n").length <= 8;
  return [
    steps.length > 0 && fold(`${t("Steps")} (${steps.length})`, () => steps.map(stepView)),
    rivals.length > 0 && fold(t("Other results"), () => rivals.map(rivalView)),
    run.code && fold(t("Code"), () => editableCode(run, editing), open),
    eventful && fold(`${t("Attempts")} (${attempts.length})`, () => attempts.map(attemptView)),
  ];
}

function facts({ usage, sandbox, model, seconds, id }) {
  return [
    sandbox && t("{kind} sandbox", { kind: sandbox }),
    ...(usage.calls ? [model, t("{n|call|calls}", { n: usage.calls })] : [t("no model")]),
    usage.calls && t("{n|token|tokens}", { n: usage.input_tokens + usage.output_tokens }),
    usage.cost_usd && `$${usage.cost_usd.toFixed(4)}`,
    t("{n} s", { n: seconds.toFixed(1) }),
    `id ${id}`,
  ];
}

export function answerCard(run, editing = {}) {
  return el(
    "article.card.answer",
    { id: `run-${run.id}`, tabindex: -1 },
    el("h2.question", run.question, run.kind === "run" && el("span.badge", t("your code"))),
    el(
      "div.columns",
      el("div.result.stack", result(run)),
      evidence(run),
      el("div", workings(run, editing)),
    ),
    el(
      "footer",
      el("span", facts(run).filter(Boolean).join(" · ")),
      run.status === "answered" && run.value && tableDownloads(run.id),
    ),
  );
}
