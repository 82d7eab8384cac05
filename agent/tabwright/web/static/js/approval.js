// An answer is approved in a dialog, which shows its warnings first.

import { post } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, el, fill, problem, spinner } from "./dom.js";
import { t } from "./language.js";

export function openApproval(run) {
  const question = el("input", { type: "text", placeholder: run.question });
  const force = el("input", { type: "checkbox" });
  const outcome = el("div.stack");
  const approve = button(t("Approve"), save, ".primary");
  let warned = false;

  async function save() {
    fill(outcome, spinner(t("Running it once more")));
    const asked = { question: question.value, force: force.checked, accept_warnings: warned };
    try {
      const saved = await post(`/api/runs/${run.id}/approval`, asked);
      if (saved.path) return fill(form, el("p.note", { role: "status" }, t("Saved {path}", saved)));
      const items = saved.warnings.map((text) => el("li.note.warn", text));
      fill(outcome, el("ul.warnings", items));
      fill(approve, t("Approve it with these warnings"));
      warned = true;
    } catch (error) {
      fill(outcome, problem(error.message));
    }
  }

  const form = el(
    "div.stack",
    el("p", t("Its code is kept beside the data, and answers this question from now on.")),
    el("label", t("Another wording, if you like"), " ", question),
    el("label", force, " ", t("Replace an earlier approval")),
    outcome,
    el("div.actions", approve),
  );
  openDialog(t("Approve this answer"), "small", form);
}
