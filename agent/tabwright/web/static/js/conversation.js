// The main screen: the data on one side, the answers and the next question on the other.

import { get, post } from "./api.js";
import { catalog } from "./catalog.js";
import { acceptDrops, choosers } from "./choosing.js";
import { composer } from "./composer.js";
import { noteView, tableSample } from "./data.js";
import { openDialog, showFailure } from "./dialog.js";
import { button, el, fill, fold, problem } from "./dom.js";
import { reportDownloads } from "./downloads.js";
import { addFiles, readFiles } from "./files.js";
import { t } from "./language.js";
import { layoutForm, readingForm } from "./reading.js";
import { thread } from "./thread.js";
import { openWhy } from "./why.js";

const NAMES_SAID = 8;

function additionNote(tables) {
  const names = tables.slice(0, NAMES_SAID).join(", ") + (tables.length > NAMES_SAID ? ", …" : "");
  const text = tables.length
    ? t("Added {n|table|tables}: {names}", { n: tables.length, names })
    : t("The files were taken in. There is no new table.");
  return el("p.note.added", { role: "status" }, text);
}

/** `added` names the new tables, when files have just been added. */
export async function showConversation(screen, server, talk, wantedRun, leaving, added) {
  const shown = new AbortController();
  const signal = AbortSignal.any([leaving, shown.signal]);
  const overview = await get(`/page/conversations/${talk.id}/overview`, signal);
  const { files, reading } = talk;
  const advice = t("Reading again starts a new conversation. This one stays in the history.");

  async function add(chosen) {
    const addition = await addFiles(server, talk, chosen);
    if (!addition || signal.aborted) return;
    shown.abort();
    const { conversation, tables } = addition;
    history.replaceState(null, "", `#/c/${conversation.id}`);
    await showConversation(screen, server, conversation, null, leaving, tables).catch(showFailure);
  }

  function settle() {
    const form = readingForm(reading, (options) => {
      dialog.close();
      readFiles(server, { files, reading: options });
    });
    const dialog = openDialog(
      t("Reading options"),
      "small",
      form,
      talk.runs.length > 0 && el("p.muted", advice),
    );
  }

  function settleLayout(table) {
    const failure = el("div");
    const form = layoutForm(table, async (layout) => {
      try {
        await post(`/page/conversations/${talk.id}/layout`, layout);
        dialog.close();
        readFiles(server, { files, reading });
      } catch (error) {
        fill(failure, problem(error.message));
      }
    });
    const warning = talk.runs.length > 0 && el("p.muted", advice);
    const dialog = openDialog(table.name, "small", form, failure, warning);
  }

  function welcome() {
    const { doubts, samples, tables, skipped_data: unread } = overview;
    const change =
      files.length > 0 && el("div.actions", button(t("Change how it is read"), settle));
    return [
      unread > 0 &&
        el("p.note.warn", t("{n|file|files} could not be read. See Skipped.", { n: unread })),
      doubts.length > 0 &&
        el(
          "section.stack",
          el("h3", t("Check these first")),
          el("ul.warnings", doubts.map(noteView)),
          change,
        ),
      samples.map(tableSample),
      tables > samples.length &&
        el("p.muted", t("Ask about any of the tables. The data panel lists them all.")),
    ];
  }

  function changed(state, busy) {
    talk = state;
    const begun = busy || talk.runs.length > 0 || Boolean(talk.turn);
    intro.hidden = begun;
    if (busy) note?.remove();
    suggestions.hidden = busy;
    notebook.hidden = !talk.runs.length;
    const asked = [...answers.node.querySelectorAll(".question")].map((node) => node.textContent);
    const unasked = talk.suggestions.filter((question) => !asked.includes(question));
    fill(
      suggestions,
      unasked.slice(0, begun ? 3 : 5).map((q) => button(q, () => input.ask(q), ".chip")),
      button(t("Why did it change?"), () => openWhy(talk, answers.begin).catch(showFailure), ".quiet"),
    );
    input.update({ busy, followUp: talk.runs.length > 0 });
  }

  const input = composer(talk, server, (asked) => answers.begin(asked));
  const answers = thread(talk, { changed, again: input.ask }, signal);
  const intro = el("div.intro", { hidden: true }, welcome());
  const suggestions = el("div.suggestions", {
    role: "group",
    "aria-label": t("Suggested questions"),
  });
  const notebook = reportDownloads(() => talk.runs.at(-1));
  const names = (files.length ? files : overview.samples).map(({ name }) => name).join(", ");
  const profile = () => [
    files.length > 0 &&
      el(
        "div.actions",
        choosers(t("Add files"), t("Add a folder"), add),
        button(t("Reading options"), settle),
      ),
    catalog(talk.id, overview, settleLayout, signal),
  ];
  const note = added && additionNote(added);
  const wide = matchMedia("(min-width: 960px)");
  const data = fold(el("h1", names), profile, wide.matches);
  wide.addEventListener("change", () => (data.open = wide.matches), { signal });

  document.title = `${names} · tabwright`;
  acceptDrops(add, signal);
  fill(
    screen,
    el(
      "div.workspace",
      el("aside.data", { "aria-label": t("Data") }, data),
      el(
        "main",
        talk.notices.map((text) => el("p.note", text)),
        intro,
        answers.node,
        note,
        el("div.next", suggestions, notebook),
        input.node,
      ),
    ),
  );
  input.box.focus({ preventScroll: true });
  await answers.load(wantedRun);
  note?.scrollIntoView({ block: "nearest" });
}
