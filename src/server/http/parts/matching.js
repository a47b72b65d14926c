// Choosing the file's column for each of a schema's fields.

/**
 * @typedef {object} MatchingWords
 * @property {string} field The heading of the schema's fields.
 * @property {string} column The heading of the file's columns.
 * @property {string} samples The heading of their first values.
 * @property {string} required
 * @property {string} noColumn
 * @property {string} bestGuesses
 * @property {string} otherColumns
 * @property {(header: string) => string} useGuess
 * @property {(header: string, field: string) => string} taken A header that feeds another field.
 * @property {(headers: string[]) => string} unused
 *
 * @typedef {object} MatchingView
 * @property {Matching} matching
 * @property {string[]} map The option as it stands.
 * @property {(map: string[]) => void} [onMap] Gets the whole new option. Without it, nothing can be changed.
 * @property {MatchingWords} words
 * @property {(name: string) => {title?: string, description?: string, isRequired?: boolean}} [about] Describes a field.
 */

/** @type {(view: MatchingView) => HTMLElement} */
function matchingView(view) {
  const { matching, words } = view;
  const headings = [words.field, words.column, words.samples].map((text) => make("span", {}, text));
  const unused = matching.headers.filter(({ name }) => !matching.fields.some(({ header }) => header === name));
  return make(
    "div",
    { className: "matching" },
    make("div", { className: "headings", ariaHidden: "true" }, ...headings),
    ...matching.fields.map((field) => matchingRow(field, view)),
    ...(unused.length ? [make("p", {}, words.unused(unused.map(({ name }) => visible(name, 60))))] : []),
  );
}

/** @type {(field: FieldMatch, view: MatchingView) => HTMLElement} */
function matchingRow(field, view) {
  const { matching, onMap, words } = view;
  const { title = field.name, description, isRequired = false } = view.about?.(field.name) ?? {};
  const named = (/** @type {string | null} */ name) => matching.headers.filter((header) => header.name === name);
  const [chosen] = named(field.header);
  const guesses = (field.candidates ?? []).flatMap(named);
  /** @param {Header | null} header */
  const choose = (header) => {
    // A second choice may come before the answer to the first, and must build on it.
    view.map = remapped(view.map, field.name, header);
    // The column might still match by its name, so an entry gives it to no field.
    if (chosen && !header) view.map.push(`#${chosen.position}:`);
    onMap?.(view.map);
  };

  const list = headerList(field, guesses, view);
  list.required = isRequired;
  list.value = `${chosen?.position ?? ""}`;
  list.onchange = () => choose(matching.headers.find(({ position }) => `${position}` === list.value) ?? null);

  const values = make("div", { className: "samples", id: newId() });
  list.setAttribute("aria-describedby", values.id);
  if (!chosen && guesses[0] && onMap) {
    const guess = button(words.useGuess(visible(guesses[0].name, 40)), () => {
      list.focus();
      choose(guesses[0]);
    });
    values.append(Object.assign(guess, { className: "guess" }));
  }
  values.append(...((chosen ?? guesses[0])?.samples ?? []).map((sample) => make("bdi", {}, visible(sample, 40))));

  const name = make("div", {}, make("label", { htmlFor: list.id }, visible(title)));
  if (isRequired) name.append(" ", make("small", { className: "required" }, words.required));
  if (description) name.append(make("small", { className: "description" }, description));
  const state = chosen ? "matched" : isRequired ? "lacking" : "";
  return make("div", { className: `match ${state}` }, name, list, values);
}

/** @type {(field: FieldMatch, guesses: Header[], view: MatchingView) => HTMLSelectElement} */
function headerList(field, guesses, { matching, onMap, words, about }) {
  const owners = new Map(matching.fields.map(({ header, name }) => [header, name]));
  /** @type {(header: Header) => HTMLOptionElement} */
  const option = ({ name, position, samples = [] }) => {
    const [shown, owner] = [visible(name, 60), owners.get(name)];
    let text = shown;
    if (owner === undefined) text += samples[0] ? ` – ${visible(samples[0], 24)}` : "";
    else if (owner !== field.name) text = words.taken(shown, visible(about?.(owner).title ?? owner, 60));
    return make("option", { value: `${position}` }, text);
  };
  const others = matching.headers.filter((header) => !guesses.includes(header)).map(option);
  const groups = guesses.length
    ? [
        make("optgroup", { label: words.bestGuesses }, ...guesses.map(option)),
        make("optgroup", { label: words.otherColumns }, ...others),
      ]
    : others;
  const none = make("option", { value: "" }, words.noColumn);
  return make("select", { id: newId(), name: field.name, disabled: !onMap }, none, ...groups);
}
