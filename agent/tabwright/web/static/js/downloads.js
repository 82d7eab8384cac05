import { download } from "./api.js";
import { showFailure } from "./dialog.js";
import { button, el } from "./dom.js";
import { t } from "./language.js";

/** `run()` gives the id when the button is pressed. */
function downloadButton(label, run, format, report) {
  const node = button(label, save, ".quiet");
  async function save() {
    if (node.hasAttribute("aria-busy")) return;
    node.setAttribute("aria-busy", "true");
    await download(run(), format, report).catch(showFailure);
    node.removeAttribute("aria-busy");
  }
  return node;
}

function downloads(title, run, formats, report) {
  const buttons = Object.entries(formats).map(([format, label]) =>
    downloadButton(label, run, format, report),
  );
  return el("span.downloads", { role: "group", "aria-label": title }, title, buttons);
}

export function tableDownloads(run, formats = { csv: "CSV", xlsx: "Excel", parquet: "Parquet" }) {
  return downloads(t("Download"), () => run, formats, false);
}

export function reportDownloads(run) {
  const office = { docx: "Word", pptx: "PowerPoint", xlsx: t("Workbook") };
  const formats = { ...office, html: "HTML", md: "Markdown", ipynb: t("Download notebook") };
  return downloads(t("Report"), run, formats, true);
}
