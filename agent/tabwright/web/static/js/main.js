// The frame of the page, and which screen the address names.

import { answerCard } from "./answer.js";
import { brief, get, post } from "./api.js";
import { showConversation } from "./conversation.js";
import { button, el, fill, problem, spinner } from "./dom.js";
import { openHistory } from "./history.js";
import { chinese, language, locale, t } from "./language.js";
import { showStart } from "./start.js";

const root = document.documentElement;
const screen = el("div.screen");
let leaving = new AbortController();

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme === system ? "" : theme;
  localStorage.setItem("theme", root.dataset.theme);
}

function switchLanguage() {
  localStorage.setItem("language", chinese ? "en" : "zh");
  location.reload();
}

function topBar() {
  const theme = button(el("span.half-moon"), switchTheme, ".quiet");
  theme.setAttribute("aria-label", t("Switch between light and dark"));
  return el(
    "header.top",
    el("a.brand", { href: "#/new" }, el("img", { src: "/static/icon.svg", alt: "" }), "tabwright"),
    el(
      "nav",
      el("a.button.quiet", { href: "#/new" }, t("New")),
      button(t("History"), openHistory, ".quiet"),
      button(chinese ? "EN" : "中文", switchLanguage, ".quiet"),
      theme,
    ),
  );
}

async function show(kind, id, signal) {
  const server = await get("/api/server", signal);
  const open = (asked) => post(brief("/api/conversations"), asked);
  const enter = (talk, run) => {
    if (signal.aborted) return null;
    history.replaceState(null, "", `#/c/${talk.id}`);
    return showConversation(screen, server, talk, run, signal);
  };
  if (kind === "c") return enter(await get(brief(`/api/conversations/${id}`), signal));
  if (kind === "run") {
    const reopened = await open({ run: id }).catch((error) => error);
    if (!(reopened instanceof Error)) return enter(reopened, id);
    // The answer is in the log even when its data is gone.
    const card = answerCard(await get(`/page/runs/${id}?${language}`, signal));
    return fill(screen, el("main.alone", el("p.note.warn", reopened.message), card));
  }
  if (kind === "new" || !server.files.length) return showStart(screen, server, signal);
  return enter(await open({ files: server.files.map((file) => file.id) }));
}

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, kind, id] = location.hash.match(/^#\/(\w+)(?:\/(\w+))?$/) ?? [];
  document.title = "tabwright";
  fill(screen, el("main.alone", spinner(t("Opening"))));
  try {
    await show(kind, id, signal);
  } catch (error) {
    if (signal.aborted) return;
    const retry = el("div.actions", button(t("Try again"), route));
    fill(screen, el("main.alone", problem(error.message), retry));
  }
}

root.lang = locale;
root.dataset.theme = localStorage.getItem("theme") ?? "";
fill(document.body, topBar(), screen);
addEventListener("hashchange", route);
route();
