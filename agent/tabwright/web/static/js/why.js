// The form that asks why a figure changed. It needs no model.

import { get } from "./api.js";
import { openDialog } from "./dialog.js";
import { el, fill, problem } from "./dom.js";
import { chinese, t } from "./language.js";

/** `begin(turn)` resolves once the server has taken the question. */
export async function openWhy(talk, begin) {
  const { measures, times, before, after } = await get(`/page/conversations/${talk.id}/why`);
  const labelled = (label, control) => el("label", el("span", label), control);
  const choice = (name, options) =>
    el(
      "select",
      { name },
      options.map(([value, label]) => el("option", { value }, label)),
    );
  const columns = (names) => names.map((name) => [name, name]);
  const ways = [
    ["sum", t("Total")],
    ["mean", t("Average")],
    ["count", t("Number of rows")],
  ];
  const failure = el("div");

  async function onsubmit(event) {
    event.preventDefault();
    const why = Object.fromEntries([...new FormData(event.target), ["language", chinese ? "zh" : "en"]]);
    if (why.how === "count") delete why.measure;
    try {
      await begin({ why });
      dialog.close();
    } catch (error) {
      fill(failure, problem(error.message));
    }
  }

  const form = el(
    "form.reading",
    { onsubmit },
    labelled(t("Figure"), choice("measure", columns(measures))),
    labelled(t("Taken as"), choice("how", measures.length ? ways : ways.slice(2))),
    labelled(t("Dates"), choice("time", columns(times))),
    labelled(t("From the period"), el("input", { name: "before", value: before ?? "" })),
    labelled(t("To the period"), el("input", { name: "after", value: after ?? "" })),
    el("button.primary", t("Explain")),
  );
  const dialog = openDialog(t("Why did it change?"), "small", form, failure);
}
