// A turn under way: its steps as they happen.

import { codeBlock } from "./code.js";
import { button, el, fill, problem, spinner } from "./dom.js";
import { t } from "./language.js";
import { promptView } from "./prompts.js";

const OUTCOMES = {
  ok: t("The code ran"),
  looked: t("The code looked at the data"),
  rejected: t("The scan rejected the code"),
  error: t("The code raised an error"),
  timeout: t("The code ran out of time"),
  memory: t("The code ran out of memory"),
  crashed: t("The kernel stopped"),
  no_code: t("The reply held no code"),
};

const PURPOSES = {
  plan: t("The model is planning"),
  repair: t("The model is mending the code"),
  review: t("The model is weighing a warning"),
  settle: t("The model is comparing two solutions"),
  verify: t("The model is checking the answer"),
  explain: t("The model is explaining"),
  look: t("The model is reading what it printed"),
};

/** The server names a lane as "step 2", "vote 1" or "second". */
const laneName = (lane) =>
  lane
    .replace(/step (\d+)/, (_, n) => t("step {n}", { n }))
    .replace(/vote (\d+)/, (_, n) => t("vote {n}", { n }))
    .replace("second", t("second"));

/** What is going on, if this event is the latest. */
function doing(event) {
  switch (event?.event) {
    case "consulting":
      return [PURPOSES[event.purpose] ?? t("The model is thinking"), event.model, event.sends_to]
        .filter(Boolean)
        .join(" · ");
    case "executing":
      return t("Running the code");
    case "waiting":
      return `${event.reason} ${t("Waiting {n} s", { n: Math.round(event.seconds) })}`;
    case "progress":
      return event.task + (event.total ? ` ${Math.round((100 * event.done) / event.total)}%` : "");
    default:
      return t("Working");
  }
}

/** The model's readings of the question that are still being written, one for each lane. */
function interpretations(events) {
  const latest = new Map();
  for (const event of events) {
    const lane = event.lane ?? event.attempt?.lane;
    if (event.event === "interpreting") latest.set(lane, event.text);
    else latest.delete(lane);
  }
  return [...latest]
    .filter(([, text]) => text)
    .map(([lane, text]) => el("p", lane && el("b", `${laneName(lane)} · `), text));
}

/** What stays on the list once it has happened. */
function happened(event) {
  const line = (style, title, ...more) => el(`li.${style}`, el("div.stack", el("b", title), more));
  const lane = (name) => (name ? ` · ${laneName(name)}` : "");
  switch (event.event) {
    case "notice":
      return el("li.plain", el("p", event.text));
    case "planned":
      return line("good", t("A plan of {n|step|steps}", { n: event.plan.steps.length }));
    case "step_ended":
      return line(
        event.done ? "good" : "bad",
        `${t("Step {n}", { n: event.step })} · ${event.goal}`,
      );
    case "executing":
      return line(
        "plain",
        t("Code") + lane(event.lane),
        event.assumptions && el("p.muted", event.assumptions),
        codeBlock(event.code),
      );
    case "attempted": {
      const { outcome, reason, lane: name } = event.attempt;
      const style = ["ok", "looked"].includes(outcome) ? "good" : "bad";
      return line(style, OUTCOMES[outcome] + lane(name), reason && el("p.muted", reason));
    }
    default:
      return null;
  }
}

export function activityCard(question, { cancel, reply, again }) {
  const [events, asking, status] = [el("ol.events"), el("div"), el("div.actions.status")];
  const [label, writing] = [el("span"), el("div.interpretation")];
  const node = el(
    "article.card.activity",
    question && el("h2.question", question),
    el("div.stack", events, writing, asking, status),
  );
  let listed = 0;
  let shown;

  function ending(turn) {
    const retry =
      !turn.replaces && turn.question && button(t("Ask again"), () => again(turn.question));
    if (turn.state === "error") return [problem(turn.error), retry];
    if (turn.state === "cancelled")
      return [el("p.muted", { role: "status" }, t("Cancelled.")), retry];
    return problem(t("The edited code gave no answer, so nothing was replaced."));
  }

  function update(turn) {
    const steps = turn.events.filter(({ event }) => event !== "interpreting");
    const lasting = steps.filter(({ event }) => event !== "progress");
    events.append(...lasting.slice(listed).map(happened).filter(Boolean));
    listed = lasting.length;
    label.textContent = doing(steps.at(-1));
    fill(writing, turn.state === "working" && interpretations(turn.events));
    // Controls are left alone while the state lasts, so that they keep their focus and text.
    const state = turn.prompt?.id ?? turn.state;
    if (state === shown) return;
    shown = state;
    fill(asking, turn.prompt && promptView(turn.prompt, reply));
    if (turn.state === "working") fill(status, spinner(label), button(t("Cancel"), cancel));
    else fill(status, !turn.prompt && ending(turn));
    asking.querySelector(turn.prompt?.plan ? ".prompt" : "textarea")?.focus();
  }

  const offline = () => (label.textContent = t("The connection was lost. Trying again"));
  return { node, update, offline };
}
