import { download } from "./api.js";
import { showFailure } from "./dialog.js";
import { button, el } from "./dom.js";
import { t } from "./language.js";

/** `run()` gives the id when the button is pressed. */
export function downloadButton(label, run, format) {
  const node = button(label, save, ".quiet");
  async function save() {
    if (node.hasAttribute("aria-busy")) return;
    node.setAttribute("aria-busy", "true");
    await download(run(), format).catch(showFailure);
    node.removeAttribute("aria-busy");
  }
  return node;
}

export function tableDownloads(run, formats = { csv: "CSV", xlsx: "Excel", parquet: "Parquet" }) {
  const buttons = Object.entries(formats).map(([format, label]) =>
    downloadButton(label, () => run, format),
  );
  return el(
    "span.downloads",
    { role: "group", "aria-label": t("Download") },
    t("Download"),
    buttons,
  );
}
