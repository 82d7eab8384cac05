import { CHINESE } from "./chinese.js";

export const chinese = (localStorage.getItem("language") ?? navigator.language).startsWith("zh");
export const language = `language=${chinese ? "zh" : "en"}`;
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
