// Every element is made here. Strings become text nodes, so no text is ever read as markup.

/** el("button.primary", {onclick}, "Ask"). Children that are false, null or "" are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "value") node.value = value;
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export function button(label, onclick, style = "") {
  return el(`button${style}`, { type: "button", onclick }, label);
}

/** Its content is made when it is first opened. */
export function fold(title, content, open = false) {
  const node = el("details.fold", { open }, el("summary", title));
  const show = () => node.append(el("div.fold-body", content()));
  if (open) show();
  else node.addEventListener("toggle", show, { once: true });
  return node;
}

export function problem(message) {
  return el("p.note.bad", { role: "alert" }, message);
}

export function spinner(label) {
  return el("p.busy", { role: "status" }, el("span.spinner"), label);
}

/** A text area that grows with its text. Enter submits, except while an input method is open. */
export function textBox(attributes, submit) {
  const box = el("textarea", { rows: 1, maxlength: 8000, ...attributes });
  box.addEventListener("keydown", (event) => {
    // Safari ends the composition before this event, and leaves only the key code to tell.
    const composing = event.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !composing) {
      event.preventDefault();
      submit();
    }
  });
  return box;
}

/** What is typed into the field survives a reload. */
export function keepDraft(field, key) {
  field.value = sessionStorage.getItem(key) ?? field.value;
  field.addEventListener("input", () => sessionStorage.setItem(key, field.value));
  return field;
}
