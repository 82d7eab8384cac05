import { button, el } from "./dom.js";
import { t } from "./language.js";

export function openDialog(title, style, ...content) {
  const close = () => dialog.close();
  const dialog = el(
    `dialog.${style}`,
    {
      "aria-label": title,
      onclose: () => dialog.remove(),
      onclick: (event) => event.target === dialog && close(),
    },
    el("header", el("h2", title), button(t("Close"), close, ".quiet")),
    el("div.dialog-body", content),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function showFailure(error) {
  openDialog(t("That did not work"), "small", el("p", { role: "alert" }, error.message));
}
