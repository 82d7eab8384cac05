// What a turn asks of the user: a plan to approve, a question to answer, or a hint.

import { codeBlock, codeField } from "./code.js";
import { button, el, fill, fold, keepDraft, problem, textBox } from "./dom.js";
import { t } from "./language.js";

function stepView(step, change) {
  const after =
    step.depends_on.length > 0 && t("after step {n}", { n: step.depends_on.join(", ") });
  return el(
    "li",
    el("span.numeral", step.step),
    el(
      "div.stack",
      el("b", step.goal),
      el("p.muted", [step.expected_output, after].filter(Boolean).join(" · ")),
      step.code && fold(t("Code"), () => codeBlock(step.code)),
    ),
    change,
  );
}

function stepEditor(step, changed, remove) {
  const named = (label) => `${t("Step {n}", { n: step.step })}: ${label}`;
  const goal = el("input", { value: step.goal, "aria-label": named(t("Goal")) });
  const code = codeField(step.code ?? "", named(t("Code")));
  const needs = el("input", {
    value: step.depends_on.join(", "),
    "aria-label": named(t("Needs steps")),
  });
  code.placeholder = t("Left empty, the model writes the code for this goal.");
  let ownCode = false;
  goal.addEventListener("input", () => {
    // Code written for the old goal would run instead of the new one.
    if (!ownCode) code.value = "";
  });
  code.addEventListener("input", () => (ownCode = true));
  const oninput = () => {
    step.goal = goal.value;
    step.code = code.value;
    step.depends_on = (needs.value.match(/\d+/g) ?? []).map(Number);
    changed();
  };
  return el(
    "li",
    { oninput },
    el("span.numeral", step.step),
    el("div.stack", goal, code, el("label.inline", t("Needs steps"), needs)),
    button(t("Remove"), remove, ".quiet"),
  );
}

function planView(prompt) {
  const key = `plan:${prompt.id}`;
  const plan = JSON.parse(sessionStorage.getItem(key)) ?? prompt.plan;
  const save = () => sessionStorage.setItem(key, JSON.stringify(plan));
  const editing = new Set();
  const list = el("ol.plan");

  function show(focused) {
    save();
    const items = plan.steps.map((step) =>
      editing.has(step)
        ? stepEditor(step, save, () => remove(step))
        : stepView(
            step,
            button(t("Edit"), () => edit(step), ".quiet"),
          ),
    );
    fill(list, items);
    items[plan.steps.indexOf(focused)]?.querySelector("input").focus();
  }
  function edit(step) {
    editing.add(step);
    show(step);
  }
  function remove(step) {
    plan.steps = plan.steps.filter((other) => other !== step);
    show();
    adding.focus();
  }
  const adding = button(t("Add a step"), () => {
    const step = Math.max(0, ...plan.steps.map((other) => other.step)) + 1;
    const depends_on = plan.steps.slice(-1).map((last) => last.step);
    plan.steps.push({ step, goal: "", depends_on, expected_output: "" });
    edit(plan.steps.at(-1));
  });
  show();
  return { plan, list, adding };
}

export function promptView(prompt, reply) {
  const failure = el("div");
  const send = (given) =>
    reply({ prompt: prompt.id, ...given }).catch((error) => fill(failure, problem(error.message)));
  const sendText = () => box.value.trim() && send({ text: box.value });
  const [title, label] = {
    plan: [t("Check the plan before it runs"), t("Or say what to change")],
    question: [t("A question for you"), t("Your reply")],
    hint: [t("The repairs have run out"), t("Give a hint to go on")],
  }[prompt.kind];
  const box = keepDraft(textBox({ placeholder: label, "aria-label": label }, sendText), prompt.id);
  const stop = button(t("Stop here"), () => send({}));
  const node = el("div.prompt.stack", { tabindex: -1 }, el("h3", title));
  if (prompt.kind !== "plan") {
    const sending = button(t("Send"), sendText, ".primary");
    node.append(el("p", prompt.text), el("div.actions", box, sending, stop), failure);
    return node;
  }
  const { plan, list, adding } = planView(prompt);
  node.append(
    list,
    failure,
    el(
      "div.actions",
      button(t("Run the plan"), () => send({ plan }), ".primary"),
      adding,
      stop,
    ),
    el("div.actions", box, button(t("Send"), sendText)),
  );
  return node;
}
