import { get } from "./api.js";
import { acceptDrops, choosers } from "./choosing.js";
import { button, el, fill } from "./dom.js";
import { readFiles } from "./files.js";
import { runList } from "./history.js";
import { t } from "./language.js";

export async function showStart(screen, server, signal) {
  const take = (chosen) => readFiles(server, { chosen });
  const names = server.files.map(({ name }) => name).join(", ");
  const recent = el("section.stack");
  acceptDrops(take, signal);
  fill(
    screen,
    el(
      "main.start",
      el("h1", t("Ask your data. Check the answer.")),
      el(
        "p.muted.lead",
        t(
          "Every answer is computed in a sandbox, and comes with its code, its receipt and its warnings.",
        ),
      ),
      el(
        "div.dropzone",
        el("b", t("Drop files or a folder here")),
        el("p.muted", "CSV · Excel · Parquet · JSON · SQLite · ZIP"),
        el("p.muted", t("With their documents: Markdown, text, PDF, Word and HTML")),
        el(
          "div.actions",
          choosers(t("Choose files"), t("Choose a folder"), take, ".primary"),
          names && button(t("Use {name}", { name: names }), () => readFiles(server, server)),
        ),
      ),
      recent,
    ),
  );
  const runs = await get("/api/runs?limit=5", signal);
  if (runs.length) fill(recent, el("h3", t("Recent")), runList(runs));
}
