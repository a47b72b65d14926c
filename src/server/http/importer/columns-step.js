// The second step: the sheet, the header, and which column feeds each field.

/**
 * Whether this step has anything to show or to try. If not, only another file can help.
 * @type {(scene: Scene) => boolean}
 */
function canMatch(scene) {
  const { report, problem, options } = scene.state;
  if (!problem) return Boolean(report);
  const ways = [sheetChoosers(scene), offers(choicesIn(problem), scene), Object.keys(options)];
  return Boolean(problem.matching) || scene.draft.badRows !== null || ways.some(({ length }) => length);
}

/** @type {(scene: Scene, go: (step: Step) => void) => HTMLElement[]} */
function columnsStep(scene, go) {
  const { draft, state, words } = scene;
  const choosers = sheetChoosers(scene);
  if (choosers.length && state.edits.length) choosers.push(make("small", {}, words.editsAtStake(state.edits.length)));
  const next = button(words.toReview, () => go("review"));
  Object.assign(next, { className: "primary", disabled: draft.badRows === null });
  return [
    ...choosers,
    make(
      "div",
      { className: "stack" },
      ...refusalNotices(scene),
      ...warningNotices("columns", scene),
      ...suggestionNotices("columns", scene),
    ),
    ...columnsView(scene),
    ...namesRowForm(scene),
    ...choicesMade(scene),
    make(
      "div",
      { className: "ending" },
      button(words.back, () => go("file")),
      next,
    ),
  ];
}

/** @type {(scene: Scene) => HTMLElement[]} */
function sheetChoosers({ draft, state, words }) {
  const { tables = [], members = [] } = state.report ?? state.problem ?? {};
  // The members are those of the innermost archive, and the option also names the archives around that.
  const outer = (state.report?.via?.flatMap(({ member }) => member ?? []) ?? listOf(state.options.member)).slice(0, -1);
  /** @type {(option: string, entries: Entry[], label: string, way: string[]) => HTMLElement[]} */
  const chooser = (option, entries, label, way) =>
    maySet(state, option)
      ? entryChooser(entries, { label, hidden: words.hiddenSheet }, (value) =>
          draft.choose({ [option]: way.length ? [...way, value] : value }),
        )
      : [];
  return [...chooser("member", members, words.member, outer), ...chooser("table", tables, words.sheet, [])];
}

/** @type {(scene: Scene) => HTMLElement[]} */
function columnsView({ draft, state, words }) {
  const { schema, report, problem } = state;
  const matching = (report ?? problem)?.matching;
  if (!schema || !matching) {
    return report ? [make("p", {}, words.columnsFound(report.columns.map(({ name }) => visible(name, 60))))] : [];
  }
  const about = (/** @type {string} */ name) => {
    const field = fieldOf(schema, name);
    return { title: field.title, description: field.description, isRequired: needsColumn(schema, field) };
  };
  const onMap = maySet(state, "map") ? (/** @type {string[]} */ map) => draft.choose({ map }) : undefined;
  return [matchingView({ matching, map: listOf(state.options.map), onMap, about, words })];
}

/**
 * The way out when the server has taken a title, or a row of data, for the header without doubting it.
 * @type {(scene: Scene) => HTMLElement[]}
 */
function namesRowForm({ draft, state, words }) {
  if (!maySet(state, "skip_rows", "header") || !(state.report ?? state.problem?.matching)) return [];
  const row = make("input", { type: "number", name: "row", min: "1", max: "1000000", required: true });
  const label = make("label", { className: "line" }, words.namesRow, row);
  const form = make("form", { className: "line" }, label, make("button", {}, words.apply));
  form.onsubmit = (event) => {
    event.preventDefault();
    draft.choose({ skip_rows: row.valueAsNumber - 1, header: true });
  };
  return [make("details", {}, make("summary", {}, words.wrongNames), form)];
}
