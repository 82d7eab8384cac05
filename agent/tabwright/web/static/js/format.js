// Values as text. Long integers arrive as strings and are shown as they came.

import { t } from "./language.js";

const MIDNIGHT = /^(\d{4}-\d\d-\d\d)T00:00:00$/;
const MOMENT = /^(\d{4}-\d\d-\d\d)T(?=\d\d:\d\d:\d\d)/;

function rounded(number, digits) {
  if (Number.isInteger(number)) return number;
  const whole = Math.trunc(Math.abs(number)).toString().length;
  return Number(number.toPrecision(Math.max(digits, whole + 2)));
}

/** Noise past the last digits, as in 0.30000000000000004, is left to the downloads. */
export function valueText(value, digits = 12) {
  if (value === null) return t("missing");
  if (typeof value === "number") return String(rounded(value, digits));
  if (typeof value === "string") return value.replace(MIDNIGHT, "$1").replace(MOMENT, "$1 ");
  return JSON.stringify(value);
}

/** A column's texts, with numbers lined up at the decimal point. */
export function columnTexts(cells, numeric) {
  const texts = cells.map((cell) => valueText(cell, numeric ? 7 : 12));
  const plain = (text) => /^-?\d+(\.\d+)?$/.test(text);
  const decimals = (text) => (plain(text) && text.split(".")[1]?.length) || 0;
  const places = numeric ? Math.max(0, ...texts.map(decimals)) : 0;
  if (!places || places > 8) return texts;
  return texts.map((text, n) => {
    if (!plain(text)) return text;
    if (typeof cells[n] === "number") return cells[n].toFixed(places);
    return text + (decimals(text) ? "" : ".") + "0".repeat(places - decimals(text));
  });
}

export const count = (number) => number.toLocaleString("en");
