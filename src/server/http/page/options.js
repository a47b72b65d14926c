// The controls that set options: the choice of a table or member, matching, the switch for `tidy`, and the form for the rest.

/** The page has controls of its own for these. */
const OWN_OPTIONS = ["output", "limit", "row_numbers", "schema", "formulas", "profile"];

/** @type {MatchingWords} */
const MATCHING_WORDS = {
  field: "The schema's field",
  column: "The file's column",
  samples: "Its first values",
  required: "required",
  noColumn: "No column",
  bestGuesses: "Best guesses",
  otherColumns: "Other columns",
  useGuess: (header) => `Use ${header}`,
  taken: (header, field) => `${header} (feeds ${field})`,
  unused: (headers) => `Not used: ${headers.join(", ")}`,
};

/** @type {(options: RemedyOptions) => void} */
function take(options) {
  applyOptions(options);
  preview();
}

/** @type {(name: string, values: string[]) => void} */
function replaceOption(name, values) {
  setOption(name, values);
  preview();
}

/** Each value of a list has a chip of its own, so that one mistake can be taken back alone. */
function showOptions() {
  /** @type {(text: string, remove: () => void) => HTMLElement} */
  const chip = (text, remove) =>
    Object.assign(button(visible(text, 60), remove), { ariaLabel: `Remove ${visible(text, 60)}` });
  const chips = [...state.options].map(([name, value]) => {
    const others = state.options.getAll(name).filter((other) => other !== value);
    return chip(`${name}: ${value}`, () => replaceOption(name, others));
  });
  if (state.schema) chips.unshift(chip(`schema: ${state.schema.name}`, () => chooseSchema(null)));
  redraw(part("options"), chips, part("file-name"));
  byId("tidy", HTMLInputElement).checked = state.options.has("tidy", "all");
}

function showChoices() {
  /** @type {(option: string, label: string, entries: Entry[]) => HTMLElement[]} */
  const chooser = (option, label, entries) =>
    entryChooser(entries, { label, hidden: (name) => `${name} (hidden)` }, (value) => take({ [option]: value }));
  const choosers = [...chooser("member", "Member", state.members), ...chooser("table", "Table", state.tables)];
  redraw(part("choices"), choosers, part("file-name"));
}

/** @type {(matching: Matching | undefined) => void} */
function showMatching(matching) {
  const card = byId("matching", HTMLDetailsElement);
  card.hidden = !matching;
  if (!matching) return;
  const matched = matching.fields.filter(({ header }) => header !== null).length;
  part("matched").textContent = `${matched} of ${count(matching.fields.length, "field")} matched`;
  if (matched < matching.fields.length) card.open = true;
  const onMap = (/** @type {string[]} */ map) => {
    const entries = map.map((entry) => byHeaderName(entry, matching.headers));
    replaceOption("map", entries);
  };
  const view = matchingView({ matching, map: state.options.getAll("map"), onMap, words: MATCHING_WORDS });
  redraw(part("matches"), [view], part("file-name"));
}

/**
 * `#2:email` as `Mail:email`, unless the name is cut short or has a mark that `map` heeds. That reads better in the curl
 * command, and holds for a file whose columns are in another order.
 * @type {(entry: string, headers: Header[]) => string}
 */
function byHeaderName(entry, headers) {
  const header = headers.find(({ position }) => entry.startsWith(`#${position}:`));
  return header && /^[^#:…]+$/.test(header.name) ? header.name + entry.slice(entry.indexOf(":")) : entry;
}

/** The options and their help come from the service's own description. */
async function offerOptions() {
  /** @typedef {{enum?: string[], items?: {enum?: string[]}}} Values */
  /** @type {{name: string, description: string, schema: Values}[]} */
  let all;
  try {
    all = (await getJson("openapi.json")).paths["/v1/ingest"].post.parameters;
  } catch (error) {
    const { detail } = problemOf(error);
    part("option-help").replaceChildren(
      `The options could not be listed: ${detail}. `,
      button("Try again", offerOptions),
    );
    return;
  }
  const offered = all.filter(({ name }) => !OWN_OPTIONS.includes(name));
  offered.filter(({ schema }) => schema.items).forEach(({ name }) => state.lists.add(name));
  const names = byId("option-name", HTMLSelectElement);
  const explain = () => {
    const { description, schema } = offered[names.selectedIndex];
    part("option-help").replaceChildren(...withCode(description));
    part("option-values").replaceChildren(...((schema.items ?? schema).enum ?? []).map((word) => new Option(word)));
    byId("option-value", HTMLInputElement).value = "";
  };
  names.replaceChildren(...offered.map(({ name }) => new Option(name)));
  names.onchange = explain;
  explain();
}

function setTypedOption() {
  addOption(byId("option-name", HTMLSelectElement).value, byId("option-value", HTMLInputElement).value);
  preview();
}
