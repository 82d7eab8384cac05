// The main screen: the data on one side, the answers and the next question on the other.

import { composer } from "./composer.js";
import { isDoubt, noteView, tableProfile, tableSample, tablesOf } from "./data.js";
import { openDialog } from "./dialog.js";
import { button, el, fill, fold } from "./dom.js";
import { downloadButton } from "./downloads.js";
import { acceptDrops, fileChooser, readFiles } from "./files.js";
import { t } from "./language.js";
import { readingForm } from "./reading.js";
import { thread } from "./thread.js";

const TABLES_OPEN = 3;

export async function showConversation(screen, server, talk, wantedRun, signal) {
  const tables = tablesOf(talk);
  const { files, reading } = talk;
  const add = (chosen) => readFiles(server, { files, chosen, reading });
  const advice = t("Reading again starts a new conversation. This one stays in the history.");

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

  function welcome() {
    const doubts = tables.flatMap(({ notes }) => notes.filter(isDoubt));
    const change =
      files.length > 0 && el("div.actions", button(t("Change how it is read"), settle));
    return [
      doubts.length > 0 &&
        el(
          "section.stack",
          el("h3", t("Check these first")),
          el("ul.warnings", doubts.slice(0, 5).map(noteView)),
          change,
        ),
      tables.slice(0, TABLES_OPEN).map(tableSample),
    ];
  }

  function changed(state, busy) {
    talk = state;
    const begun = busy || talk.runs.length > 0 || Boolean(talk.turn);
    intro.hidden = begun;
    suggestions.hidden = busy;
    notebook.hidden = !talk.runs.length;
    const asked = [...answers.node.querySelectorAll(".question")].map((node) => node.textContent);
    const unasked = talk.suggestions.filter((question) => !asked.includes(question));
    fill(
      suggestions,
      unasked.slice(0, begun ? 3 : 5).map((q) => button(q, () => input.ask(q), ".chip")),
    );
    input.update({ busy, followUp: talk.runs.length > 0 });
  }

  const input = composer(talk, server.plan, (asked) => answers.begin(asked));
  const answers = thread(talk, { changed, again: input.ask }, signal);
  const intro = el("div.intro", { hidden: true }, welcome());
  const suggestions = el("div.suggestions", {
    role: "group",
    "aria-label": t("Suggested questions"),
  });
  const notebook = downloadButton(t("Download notebook"), () => talk.runs.at(-1), "ipynb");
  const names = (files.length ? files : tables).map(({ name }) => name).join(", ");
  const profile = () => [
    files.length > 0 &&
      el("div.actions", fileChooser(t("Add files"), "", add), button(t("Reading options"), settle)),
    tables.map((table, n) => tableProfile(table, n < TABLES_OPEN)),
  ];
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
        el("div.next", suggestions, notebook),
        input.node,
      ),
    ),
  );
  input.box.focus({ preventScroll: true });
  await answers.load(wantedRun);
}
