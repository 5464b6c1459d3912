// Elements are built here and never from markup, so a file's name is always text.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function row(picture, title, detail) {
  const words = element("span", {}, element("b", {}, title), element("small", {}, detail));
  return element("button", { className: "row" }, picture, words);
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

let toastTimer;

export function toast(message) {
  Object.assign($("#toast"), { textContent: message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 7000);
}
