// This renders the server's view of an answer: the value, and beside it what it takes to defend it.

import { withToken } from "./api.js";
import { openApproval } from "./approval.js";
import { codeBlock, draftKey, editableCode } from "./code.js";
import { button, el, fold } from "./dom.js";
import { tableDownloads } from "./downloads.js";
import { t } from "./language.js";
import { receiptView } from "./receipt.js";
import { valueView } from "./value.js";

const RESULT = ["value", "leaders", "in_words", "chart_numbers", "explanation"];
const NOTES = { warning: ".note.warn", error: ".note.bad", aside: ".muted" };

function blockView(run, block) {
  if (block.kind === "picture") {
    const src = withToken(`/api/runs/${run.id}/charts/${block.number}`);
    const download = `tabwright-${run.id}-${block.number}.png`;
    const picture = el("img", { src, alt: block.title || t("Chart") });
    return el("a.chart", { href: src, download, title: t("Download") }, picture);
  }
  if (block.kind) return el("div.value", valueView(run.id, block));
  if (block.tone === "code") return codeBlock(block.text);
  if (block.tone === "printed") return el("pre.code.printed", { tabindex: 0 }, block.text);
  const style = NOTES[block.tone] ?? "";
  if (!block.label) return el(`p${style}`, block.text);
  return el(`div${style}`, el("b", block.label), el("p", block.text));
}

function partView(run, part, editing) {
  const section = (title, content) => el("section", el("h3", title), content);
  const blocks = () => part.blocks.map((block) => blockView(run, block));
  if (part.key === "receipt") {
    const clickable = [run, ...(run.steps ?? [])].some(({ receipt }) => receipt.steps.length);
    const hint = clickable && el("span.hint", t("Click a step for its rows"));
    return section([part.title, hint], receiptView(run));
  }
  if (part.key === "code") {
    const drafted = sessionStorage.getItem(draftKey(run.id)) !== null;
    const open = drafted || run.code.split("\n").length <= 8;
    return fold(part.title, () => editableCode(run, editing), open);
  }
  if (part.key === "warnings") {
    const items = part.blocks.map(({ text }) => el("li.note.warn", text));
    return section(part.title, el("ul.warnings", items));
  }
  if (part.folded) return fold(part.title, () => el("div.stack", blocks()));
  return part.title ? section(part.title, blocks()) : blocks();
}

export function answerCard(run, editing = {}) {
  const footer = run.parts.at(-1);
  const place = ({ key, folded }) => (RESULT.includes(key) ? 0 : folded ? 2 : 1);
  const [result, evidence, workings] = [0, 1, 2].map((column) =>
    run.parts
      .filter((part) => part !== footer && place(part) === column)
      .map((part) => partView(run, part, editing)),
  );
  return el(
    "article.card.answer",
    { id: `run-${run.id}`, tabindex: -1 },
    el("h2.question", run.question, run.kind === "run" && el("span.badge", t("your code"))),
    el(
      "div.columns",
      el("div.result.stack", result),
      evidence.length > 0 && el("div.evidence", evidence),
      el("div", workings),
    ),
    el(
      "footer",
      el("span", footer.blocks[0].text),
      editing.check &&
        run.status === "answered" &&
        run.question &&
        !run.confirmation &&
        button(t("Check this"), () => editing.check(run.id), ".quiet"),
      editing.check &&
        run.status === "answered" &&
        !run.approved &&
        button(t("Approve"), () => openApproval(run), ".quiet"),
      run.status === "answered" && run.value !== null && tableDownloads(run.id),
    ),
  );
}
