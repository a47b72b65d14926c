// What was guessed, and what `tidy` did or would do.

/** @type {(readAs: ReadAs) => HTMLElement[]} */
const settings = (readAs) =>
  Object.entries(readAs).map(([name, value]) => {
    // A mark such as a comma or a space is lost without quotes.
    const text = typeof value === "string" && /^[\w-]+$/.test(value) ? value : JSON.stringify(value);
    return make("code", { className: "setting" }, `${name} `, make("b", {}, visible(text, 80)));
  });

/** @type {(result: Result) => void} */
function showReadAs({ read_as, columns }) {
  const lines = [{ name: "The file", read_as }, ...columns]
    .map(({ name, read_as = {} }) => ({ name, guesses: settings(read_as) }))
    .filter(({ guesses }) => guesses.length)
    .slice(0, MOST_COLUMNS);
  part("read-as").replaceChildren(
    ...lines.flatMap(({ name, guesses }) => [make("dt", {}, visible(name, 60)), make("dd", {}, ...guesses)]),
  );
  part("guessed").hidden = !lines.length;
}

/** @type {(tidied: Tidied) => HTMLElement} */
function tidiedItem({ step, column, count: times, row, example, rows }) {
  const facts = [
    column !== null && `column "${column}"`,
    rows ? `${count(times, "row")} (${rows.join(", ")})` : row !== null && `${count(times, "cell")} from row ${row}`,
    example !== null && `such as "${example}"`,
  ];
  const text = visible(facts.filter(Boolean).join(", "), 600);
  return make("li", {}, make("b", { className: "code" }, step), " ", make("p", {}, text));
}

/** @type {(suggestion: Suggestion) => HTMLElement} */
function suggestionItem({ message, options }) {
  const text = make("p", { id: newId() }, visible(message));
  const label = Object.entries(options).map(([name, value]) => `${name}=${value}`);
  const apply = button(visible(label.join(" ")), () => take(options));
  apply.setAttribute("aria-describedby", text.id);
  return make("li", {}, text, apply);
}

/** @type {(result: Pick<Result, "tidied" | "suggestions">) => void} */
function showTidying({ tidied = [], suggestions = [] }) {
  const items = [...tidied.map(tidiedItem), ...suggestions.map(suggestionItem)];
  redraw(part("tidy-list"), items, part("tidy"));
  part("tidy-title").textContent = tidied.length ? "What was tidied" : "What could be tidied";
  part("tidy-link").textContent = tidied.length ? count(tidied.length, "change") : count(items.length, "suggestion");
  part("tidying").hidden = part("tidy-link").hidden = !items.length;
}
