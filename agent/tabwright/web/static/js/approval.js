// An answer is approved in a dialog, which shows its warnings first.

import { post } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, el, fill, problem, spinner } from "./dom.js";
import { t } from "./language.js";

export function openApproval(run) {
  const question = el("input", { type: "text", placeholder: run.question });
  const force = el("input", { type: "checkbox" });
  const outcome = el("div.stack");
  const warningList = (texts) =>
    texts.length > 0 &&
    el(
      "ul.warnings",
      texts.map((text) => el("li.note.warn", text)),
    );
  let warnings = run.warnings.map(({ message }) => message);

  async function save() {
    fill(outcome, spinner(t("Running it once more")));
    const asked = { question: question.value, force: force.checked };
    try {
      const saved = await post(`/api/runs/${run.id}/approval`, {
        ...asked,
        accept_warnings: warnings.length > 0,
      });
      warnings = saved.warnings;
      if (saved.path) fill(form, el("p.note", { role: "status" }, t("Saved {path}", saved)));
      else fill(outcome, warningList(warnings));
    } catch (error) {
      fill(outcome, warningList(warnings), problem(error.message));
    }
  }

  const form = el(
    "div.stack",
    el("p", t("Its code is kept beside the data, and answers this question from now on.")),
    el("label", t("Another wording, if you like"), " ", question),
    el("label", force, " ", t("Replace an earlier approval")),
    fill(outcome, warningList(warnings)),
    el("div.actions", button(t("Approve"), save, ".primary")),
  );
  openDialog(t("Approve this answer"), "small", form);
}
