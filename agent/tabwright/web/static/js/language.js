import { CHINESE } from "./chinese.js";

const chosen = localStorage.getItem("language");
export const chinese = (chosen ?? navigator.language).startsWith("zh");
// Until the reader chooses, a Chinese question gets a Chinese answer on an English page too.
export const language = `language=${chinese ? "zh" : chosen ? "en" : "auto"}`;
export const count = (number) => number.toLocaleString("en");
export const locale = chinese ? "zh-CN" : "en";

/** Translate, and fill in each {name}. In English, {name|row|rows} agrees with its number. */
export function t(english, values = {}) {
  const text = (chinese && CHINESE[english]) || english;
  return text.replace(/\{(\w+)(?:\|(\w+)\|(\w+))?\}/g, (_, name, one, many) => {
    const value = values[name];
    const shown = typeof value === "number" ? count(value) : value;
    return one ? `${shown} ${value === 1 ? one : many}` : shown;
  });
}
