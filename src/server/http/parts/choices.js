// Choices that take one click: a sheet or a member, and the remedies for a warning or a refusal.

/** Beyond this many, a row of buttons is harder to search than a list. */
const MOST_ENTRY_BUTTONS = 8;

/**
 * The choice of a sheet or a member, or nothing if there is only one. `choose` gets the value for the option.
 * @param {Entry[]} entries
 * @param {{label: string, hidden: (name: string) => string}} words
 * @param {(value: string, entry: Entry) => void} choose
 * @returns {HTMLElement[]}
 */
function entryChooser(entries, words, choose) {
  if (entries.length < 2) return [];
  /** @type {(entry: Entry) => string} */
  const title = ({ name, position, hidden }) => {
    const shown = visible(name, 60) || `${position}`;
    return hidden ? words.hidden(shown) : shown;
  };
  const pick = (/** @type {Entry} */ entry) => choose(optionFor(entry, entries), entry);
  const line = make(
    "div",
    { className: "line", role: "group", ariaLabel: words.label },
    make("span", { className: "label" }, words.label),
  );
  if (entries.length <= MOST_ENTRY_BUTTONS) {
    for (const entry of entries) {
      const onclick = () => entry.selected || pick(entry);
      line.append(make("button", { type: "button", ariaPressed: `${entry.selected}`, onclick }, title(entry)));
    }
  } else {
    const list = make("select", { name: words.label, ariaLabel: words.label });
    entries.forEach((entry) => list.append(make("option", {}, title(entry))));
    list.selectedIndex = entries.findIndex(({ selected }) => selected);
    list.onchange = () => pick(entries[list.selectedIndex]);
    line.append(list);
  }
  return [line];
}

/**
 * A message, with a button for each of its remedies.
 * @param {"info" | "warning" | "refusal"} kind
 * @param {(Node | string)[]} message
 * @param {{label: string, act: () => void}[]} remedies
 * @returns {HTMLElement}
 */
function notice(kind, message, remedies = []) {
  const text = make("div", { className: "message", id: newId() }, ...message);
  const buttons = remedies.map(({ label, act }) => button(visible(label), act));
  // A label such as "Keep them" means nothing to one who has tabbed straight to it.
  buttons.forEach((remedy) => remedy.setAttribute("aria-describedby", text.id));
  const line = buttons.length ? [make("div", { className: "line" }, ...buttons)] : [];
  return make("div", { className: `notice ${kind}` }, text, ...line);
}
