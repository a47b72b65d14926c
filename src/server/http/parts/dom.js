// Making elements. A string only ever becomes a text node.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

/** @type {(id: string) => HTMLElement} */
const part = (id) => byId(id, HTMLElement);

/** @type {(text: string, onclick: () => void) => HTMLButtonElement} */
const button = (text, onclick) => make("button", { type: "button", onclick }, text);

/**
 * Replaces the children of `container`. A control in it that had the focus hands it to the new one with the same `name`,
 * or else the same text. If there is none, the focus goes to `fallback`, so that a keyboard does not lose its place.
 * @type {(container: HTMLElement, children: (Node | string)[], fallback?: HTMLElement) => void}
 */
function redraw(container, children, fallback) {
  const identity = (/** @type {Element} */ control) => control.getAttribute("name") ?? control.textContent;
  const focused = container.querySelector(":focus");
  container.replaceChildren(...children);
  if (!focused) return;
  const twin = [...container.querySelectorAll(`${focused.localName}:not(:disabled)`)].find(
    (control) => identity(control) === identity(focused),
  );
  (twin instanceof HTMLElement ? twin : fallback)?.focus({ preventScroll: true });
}

let lastId = 0;

/** An id by which one element can refer to another. */
const newId = () => `rowgate-${++lastId}`;

/** @type {(blob: Blob, name: string) => void} */
function saveAs(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  // The browser reads the blob some time after the click.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Control characters, and the marks that reorder text. */
const STEERING = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/**
 * A stranger's text, cut short, with whatever could hide or reorder it spelt out.
 * @type {(text: string, most?: number) => string}
 */
function visible(text, most = 300) {
  const spell = (/** @type {string} */ mark) =>
    ({ "\n": "↵", "\r": "\\r", "\t": "\\t" })[mark] ?? `\\u{${mark.charCodeAt(0).toString(16)}}`;
  return text.slice(0, most).replace(STEERING, spell) + (text.length > most ? "…" : "");
}

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(bytes: number) => string} */
function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return power ? `${+(bytes / 1024 ** power).toFixed(1)} ${" KMG"[power]}iB` : count(bytes, "byte");
}
