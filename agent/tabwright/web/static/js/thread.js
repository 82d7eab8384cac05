// The answers of a conversation, and the turn under way. The server holds the truth about both.

import { activityCard } from "./activity.js";
import { answerCard } from "./answer.js";
import { brief, get, post, remove } from "./api.js";
import { draftKey } from "./code.js";
import { showFailure } from "./dialog.js";
import { el, problem } from "./dom.js";
import { language } from "./language.js";

const WAIT_SECONDS = 20;
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const underWay = (turn) => ["working", "waiting"].includes(turn?.state);
// A check of an earlier answer has no question of its own, and leaves that answer's id as it is.
const checked = (turn) => (turn.state === "finished" && turn.checks) || null;

/** `changed(talk, busy)` hears of each new state, and `again(question)` asks once more. */
export function thread(talk, { changed, again }, signal) {
  const node = el("div.thread");
  const path = `/api/conversations/${talk.id}`;
  const cards = new Map();
  let activity;
  let wake = () => {};

  /** A run that was checked afterwards is `stale`. */
  async function showRuns(state, stale) {
    const fresh = state.runs.filter((id) => !cards.has(id) || id === stale);
    const runs = await Promise.all(fresh.map((id) => get(`/page/runs/${id}?${language}`, signal)));
    talk = state;
    for (const [id, card] of cards) {
      if (talk.runs.includes(id)) continue;
      card.remove();
      cards.delete(id);
      sessionStorage.removeItem(draftKey(id));
    }
    for (const run of runs) {
      const rerun = (replaces, code) => begin({ replaces, code });
      const check = (id) => begin({ check: id }).catch(showFailure);
      const card = answerCard(run, { rerun, check, later: () => talk.runs.at(-1) !== run.id });
      if (cards.has(run.id)) cards.get(run.id).replaceWith(card);
      else node.append(card);
      cards.set(run.id, card);
    }
  }

  function showActivity(turn) {
    activity?.node.remove();
    activity = activityCard(turn.replaces ? "" : turn.question, {
      again,
      cancel: () => remove(`${path}/turn`).then(() => wake(), showFailure),
      reply: (reply) => post(`${path}/turn/reply`, reply).then(() => wake()),
    });
    node.insertBefore(activity.node, cards.get(turn.replaces ?? turn.checks)?.nextSibling ?? null);
    activity.update(turn);
    activity.node.scrollIntoView({ block: "nearest" });
  }

  async function untilReached(request) {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (error.status || signal.aborted) throw error;
        activity.offline();
        await pause(1);
      }
    }
  }

  async function nextVersion({ state, version }) {
    // A browser has six connections to a server. A tab that waits for its user must not hold one.
    if (state === "waiting")
      await Promise.race([pause(3), new Promise((resolve) => (wake = resolve))]);
    const wait = state === "waiting" ? 0 : document.hidden ? 1 : WAIT_SECONDS;
    return untilReached(() => get(`${path}/turn?after=${version}&wait=${wait}`, signal));
  }

  async function follow(turn) {
    changed(talk, true);
    showActivity(turn);
    try {
      while (underWay((turn = await nextVersion(turn)))) {
        const atEnd = innerHeight + scrollY >= document.body.scrollHeight - 80;
        activity.update(turn);
        if (atEnd && turn.state === "working") activity.node.scrollIntoView({ block: "nearest" });
      }
      await untilReached(async () => showRuns(await get(brief(path), signal), checked(turn)));
      const card = cards.get(checked(turn) ?? turn.run);
      if (card) activity.node.remove();
      else activity.update(turn);
      if (document.activeElement === document.body) card?.focus({ preventScroll: true });
      card?.scrollIntoView();
    } catch (error) {
      if (signal.aborted) return;
      activity.update({ ...turn, state: "error", prompt: null, error: error.message });
    }
    changed(talk, false);
  }

  async function begin(asked) {
    follow(await post(`${path}/turn`, asked));
  }

  async function load(wanted) {
    await showRuns(talk).catch((error) => node.append(problem(error.message)));
    const { turn } = talk;
    if (underWay(turn)) return void follow(turn);
    changed(talk, false);
    if (turn && !cards.has(checked(turn) ?? turn.run)) showActivity(turn);
    else cards.get(wanted ?? talk.runs.at(-1))?.scrollIntoView();
  }

  return { node, begin, load };
}
