import { button, el, fill, keepDraft, problem, textBox } from "./dom.js";
import { t } from "./language.js";

const SHARED = {
  schema: t("The model sees column names and types, and no values."),
  stats: t("The model sees column names and statistics."),
  samples: t("The model sees column names, statistics and a few rows."),
};

/** `begin(turn)` resolves once the server has taken the question. */
export function composer(talk, server, begin) {
  const key = `question:${talk.id}`;
  const box = keepDraft(textBox({ "aria-label": t("Your question") }, submit), key);
  const plan = el("input", { type: "checkbox", checked: server.plan });
  const confirm = el("input", { type: "checkbox", checked: server.confirm });
  const send = button(t("Ask"), submit, ".primary");
  const failure = el("div");

  async function ask(question) {
    if (send.disabled || !question.trim()) return false;
    send.disabled = true;
    fill(failure);
    box.focus();
    try {
      await begin({ question, plan: plan.checked, confirm: confirm.checked, interactive: true });
      return true;
    } catch (error) {
      fill(failure, problem(error.message));
      send.disabled = false;
      return false;
    }
  }

  async function submit() {
    const question = box.value;
    if ((await ask(question)) && box.value === question) {
      box.value = "";
      sessionStorage.removeItem(key);
    }
  }

  function update({ busy, followUp }) {
    send.disabled = busy;
    box.placeholder = followUp ? t("Ask a follow-up") : t("Ask a question about the data");
  }

  const options = el(
    "div.actions",
    el("label.inline", plan, t("Plan first")),
    el("label.inline", confirm, t("Solve it twice")),
    el("span.muted", SHARED[talk.share]),
    send,
  );
  return { node: el("div.composer", failure, el("div.card", box, options)), box, ask, update };
}
