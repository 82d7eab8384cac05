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

/** `changed(talk, busy)` hears of each new state, and `again(question)` asks once more. */
export function thread(talk, { changed, again }, signal) {
  const node = el("div.thread");
  const path = `/api/conversations/${talk.id}`;
  const cards = new Map();
  let activity;
  let wake = () => {};

  async function showRuns(state) {
    const fresh = state.runs.filter((id) => !cards.has(id));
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
      cards.set(run.id, answerCard(run, { rerun, later: () => talk.runs.at(-1) !== run.id }));
      node.append(cards.get(run.id));
    }
  }

  function showActivity(turn) {
    activity?.node.remove();
    activity = activityCard(turn.replaces ? "" : turn.question, {
      again,
      cancel: () => remove(`${path}/turn`).then(() => wake(), showFailure),
      reply: (reply) => post(`${path}/turn/reply`, reply).then(() => wake()),
    });
    node.insertBefore(activity.node, cards.get(turn.replaces)?.nextSibling ?? null);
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
      await untilReached(async () => showRuns(await get(brief(path), signal)));
      const card = cards.get(turn.run);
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
    if (turn && !cards.has(turn.run)) showActivity(turn);
    else cards.get(wanted ?? talk.runs.at(-1))?.scrollIntoView();
  }

  return { node, begin, load };
}
