// What the page holds: the request that its user is putting together, and the tables that it could ask for.

/**
 * The members of a report and of a problem document that only the page shows. docs/http.md describes them.
 * @typedef {{row: number, column: string | null, value: string | null, code: string, message: string, member?: string}} Reject
 * @typedef {Record<string, unknown>} ReadAs
 * @typedef {string | number | boolean | null | {rawJSON: string}} Scalar A number such as 2.0 comes as raw JSON.
 * @typedef {{from: Scalar, to: Scalar, count: number}} Bin
 * @typedef {{
 *   min: Scalar, max: Scalar, mean: Scalar, distinct: number, estimated: boolean,
 *   top: {value: Scalar, count: number}[], histogram: Bin[],
 * }} Profile
 * @typedef {{name: string, type: string, nulls: number, unit?: string, read_as?: ReadAs, profile?: Profile}} Column
 * @typedef {{code: string, message: string, count: number, remedies?: Remedy[]}} Warning
 * @typedef {{step: string, column: string | null, count: number, row: number | null, example: string | null, rows?: number[]}} Tidied
 * @typedef {{message: string, options: RemedyOptions}} Suggestion
 * @typedef {{tables?: Entry[], members?: Entry[], matching?: Matching, reject_count?: number, rejects?: Reject[]}} Findings
 * @typedef {Findings & {title: string, detail: string, code: string, remedies?: Remedy[]}} Problem
 * @typedef {Findings & {
 *   file: {format: string, bytes: number}, via: {member: string | null}[], read_as: ReadAs,
 *   columns: Column[], row_count: number | null, warnings: Warning[], tidied?: Tidied[], suggestions?: Suggestion[],
 *   usage: {milliseconds: number}, rows: Record<string, unknown>[],
 * }} Result
 */

const state = {
  /** @type {File | null} */ file: null,
  /** @type {File | null} */ schema: null,
  options: new URLSearchParams(),
  /** The options that take several values. The OpenAPI document brings the rest. */
  lists: new Set(["cast", "nulls", "tidy"]),
  // A refusal does not always list these, and the choice must not vanish with it.
  /** @type {Entry[]} */ tables: [],
  /** @type {Entry[]} */ members: [],
  /** @type {string[]} The members that lead to the archive that holds `members`. */ outerMembers: [],
};

/** These say what is wanted of any table. The rest were set to suit one, and would harm another. */
const LASTING_OPTIONS = ["map", "tidy", "on_bad_row", "max_bad_rows", "fail_on", "preview", "active"];

/**
 * A copy, which later changes do not touch.
 * @type {() => Upload | null}
 */
const currentUpload = () =>
  state.file && {
    file: state.file,
    schema: state.schema,
    options: new URLSearchParams(state.options),
    key: typedKey(),
  };

/** @type {(name: string, values: string[]) => void} */
function setOption(name, values) {
  state.options.delete(name);
  new Set(values).forEach((value) => state.options.append(name, value));
}

/**
 * A list gains the value, and any other option is replaced.
 * @type {(name: string, value: string) => void}
 */
const addOption = (name, value) =>
  setOption(name, [...(state.lists.has(name) ? state.options.getAll(name) : []), value]);

/**
 * Drops the options that were set for the last table, but for those in `kept`. A `map` entry that gives a position goes
 * too, since it would take whatever column now stands there.
 * @type {(...kept: string[]) => void}
 */
function startAfresh(...kept) {
  /** @type {(option: [string, string]) => boolean} */
  const lasts = ([name, value]) =>
    [...LASTING_OPTIONS, ...kept].includes(name) && !(name === "map" && /^#\d+:/.test(value));
  state.options = new URLSearchParams([...state.options].filter(lasts));
}

/**
 * A file of the same name is taken for the same one mended, and keeps every option.
 * @type {(file: File) => void}
 */
function setFile(file) {
  if (file.name !== state.file?.name) startAfresh();
  Object.assign(state, { file, tables: [], members: [], outerMembers: [] });
}

/**
 * `map` names the schema's fields, so it goes with the schema, unless that is the same one mended.
 * @type {(schema: File | null) => void}
 */
function setSchema(schema) {
  if (schema?.name !== state.schema?.name) state.options.delete("map");
  state.schema = schema;
}

/**
 * Takes a remedy, a suggestion, or the choice of a table or member.
 * @type {(options: RemedyOptions) => void}
 */
function applyOptions({ member, ...others }) {
  if (member !== undefined) {
    startAfresh();
    setOption("member", [...state.outerMembers, `${member}`]);
    state.tables = [];
  } else if ("table" in others) {
    startAfresh("member");
  }
  Object.entries(others).forEach(([name, value]) => addOption(name, `${value}`));
}

/**
 * Notes the tables and members that an answer lists.
 * @type {(answer: Result | Problem) => void}
 */
function noteChoices(answer) {
  const { tables = [], members = [] } = answer;
  if ("via" in answer) {
    const outerMembers = answer.via.flatMap(({ member }) => member ?? []).slice(0, -1);
    Object.assign(state, { tables, members, outerMembers });
    return;
  }
  const path = state.options.getAll("member");
  // A refusal has no `via`. Its members are those of the archive that was asked for, unless they include it.
  const isAmong = members.some((entry) => optionFor(entry, members) === path.at(-1));
  if (members.length) state.outerMembers = isAmong ? path.slice(0, -1) : path;
  state.members = marked(members.length ? members : state.members, path[state.outerMembers.length]);
  state.tables = marked(tables.length ? tables : state.tables, state.options.get("table"));
}

/**
 * A refusal may mark no entry, and an earlier list marks the wrong one.
 * @type {(entries: Entry[], asked?: string | null) => Entry[]}
 */
const marked = (entries, asked) =>
  asked ? entries.map((entry) => ({ ...entry, selected: optionFor(entry, entries) === asked })) : entries;
