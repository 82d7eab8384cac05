import { button, el, fill, keepDraft, problem } from "./dom.js";
import { t } from "./language.js";

const TOKENS = {
  comment: /#.*/,
  string: /"""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/,
  keyword:
    /\b(?:and|as|def|elif|else|except|for|from|if|import|in|is|lambda|not|or|return|try|while|with|None|True|False)\b/,
  literal: /\b\d[\d_.]*/,
};
const KINDS = Object.keys(TOKENS);
const ANY = new RegExp(KINDS.map((kind) => `(${TOKENS[kind].source})`).join("|"));

export function codeBlock(code, unnumbered = 0) {
  const lines = [el("span.line")];
  // Splitting gives plain text, then one entry for each kind, in turn.
  code
    .trimEnd()
    .split(ANY)
    .forEach((text, n) => {
      const kind = KINDS[(n % (KINDS.length + 1)) - 1];
      text?.split("\n").forEach((part, breaks) => {
        if (breaks) lines.push(el("span.line"));
        lines.at(-1).append(kind ? el(`span.${kind}`, part) : part);
      });
    });
  // Warnings and errors name lines.
  if (lines.length > 1) lines.slice(unnumbered).forEach((line) => line.classList.add("numbered"));
  return el("pre.code", { tabindex: 0 }, el("code", lines));
}

export function codeField(code, label) {
  const rows = Math.min(24, code.split("\n").length + 1);
  return el("textarea.code", { value: code, rows, spellcheck: "false", "aria-label": label });
}

export const draftKey = (run) => `code:${run}`;

/** The code of a run, and an editor for it. `later()` counts the answers that follow it. */
export function editableCode(run, { rerun, later }) {
  const node = el("div.stack");

  function read() {
    const change = button(t("Edit and rerun"), () => edit().focus());
    fill(node, codeBlock(run.code, run.lines_before), rerun && el("div.actions", change));
    return change;
  }

  function edit() {
    const field = keepDraft(codeField(run.code, t("Code")), draftKey(run.id));
    const failure = el("div");
    const submit = () =>
      rerun(run.id, field.value).then(
        () => fill(failure),
        (error) => fill(failure, problem(error.message)),
      );
    field.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit();
    });
    const discard = () => {
      sessionStorage.removeItem(draftKey(run.id));
      read().focus();
    };
    const advice = later()
      ? t("The new answer replaces this one and those after it. They stay in the history.")
      : t("Runs from the state before this answer, with no model.");
    fill(
      node,
      field,
      failure,
      el(
        "div.actions",
        button(t("Run"), submit, ".primary"),
        button(t("Discard changes"), discard),
        el("span.muted", advice),
      ),
    );
    return field;
  }

  if (rerun && sessionStorage.getItem(draftKey(run.id)) !== null) edit();
  else read();
  return node;
}
