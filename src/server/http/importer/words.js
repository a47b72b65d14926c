// Every word that the element shows or speaks. The `words` property replaces any of them, by these names.
//
// A name that starts with `reason_`, `doubt_` or `refusal_` ends in the server's code, and one with `choice_` in an option.

/** @type {(items: string[], type?: Intl.ListFormatType) => string} */
function inWords(items, type = "conjunction") {
  const listed = items.length > 8 ? [...items.slice(0, 7), `${items.length - 7} others`] : items;
  return new Intl.ListFormat("en-GB", { type }).format(listed);
}

/** @typedef {{count: number, row?: number, column?: string}} Where `column` is a field's title. */

/** @type {(where: Where) => string} */
const firstAt = ({ row, column }) => (column ? ` in ${column}` : "") + (row ? `, first in row ${row}` : "");

const WORDS = {
  steps: "Steps",
  step_file: "File",
  step_columns: "Columns",
  step_review: "Review",
  loading: "Loading…",
  sending: "Sending your file…",
  reading: "Reading your file…",
  checking: "Checking…",
  outage: "We cannot reach the server just now, and will keep trying. Leave this page open, and nothing is lost.",
  tryAgain: "Try again",
  changedElsewhere:
    "This import was changed in another tab or window. You now see it as it stands, without your last action here.",
  tooManyChanges: "This import cannot take more changes. Make the rest in your file, and choose it again.",
  noMoreReadings: "This import cannot be changed any more. Import it as it is, or start a new one.",
  editsCleared: "Your changes were for the other sheet, so they have been cleared.",
  editsAtStake: (/** @type {number} */ edits) => `Choosing another clears the ${count(edits, "change")} you have made.`,
  confirmed: "Import complete",
  confirmedRows: (/** @type {number} */ rows) => `${count(rows, "row")} ${rows === 1 ? "was" : "were"} imported.`,
  closed: "This import is closed",
  closedWhy: "It has been completed, or it has expired.",

  fileHeading: "Choose your file",
  dropFile: "Drop a file here, or choose one",
  fileKinds: (/** @type {number} */ bytes) => `Excel, CSV and other tables, up to ${size(bytes).replace("i", "")}`,
  oneFile: "Choose one file at a time.",
  expected: "The columns we look for",
  template: "Download a template",
  templateName: "template.xlsx",

  columnsHeading: "Match your columns",
  columnsFound: (/** @type {string[]} */ names) => `We found ${inWords(names)}.`,
  sheet: "Sheet",
  member: "File in the archive",
  hiddenSheet: (/** @type {string} */ name) => `${name} (hidden)`,
  field: "We need",
  column: "Your column",
  samples: "Its first values",
  required: "required",
  noColumn: "No column",
  bestGuesses: "Best guesses",
  otherColumns: "Other columns",
  useGuess: (/** @type {string} */ header) => `Use “${header}”`,
  taken: (/** @type {string} */ header, /** @type {string} */ field) => `${header} (used for ${field})`,
  unused: (/** @type {string[]} */ headers) => `Not imported: ${inWords(headers)}.`,
  wrongNames: "Are these not the names of your columns?",
  namesRow: "The names are in row",
  apply: "Apply",
  choices: "Your choices",
  takeBack: (/** @type {string} */ choice) => `Take back: ${choice}`,
  back: "Back",
  toReview: "Review the rows",

  reviewHeading: "Review your rows",
  /** @type {(good: number, bad: number) => string} */
  verdict: (good, bad) =>
    bad ? `${count(bad, "row")} to fix, ${good.toLocaleString("en")} ready` : `${count(good, "row")} ready`,
  show: "Rows to show",
  badRows: "Rows to fix",
  allRows: "All rows",
  nextProblem: "Next problem",
  undo: "Undo",
  downloadBad: "Download rows to fix",
  badRowsName: "rows-to-fix.xlsx",
  dropBad: "Leave out all rows to fix",
  grid: "Your rows",
  row: "Row",
  empty: "",
  noRows: "There are no rows to show.",
  hint: "Choose a cell to read all of it. Type, or choose it again, to change it.",
  hintReadOnly: "Choose a cell to read all of it.",
  place: (/** @type {string} */ row, /** @type {string} */ column) => `Row ${row}, ${column}`,
  edit: "Edit",
  replace: "Replace everywhere",
  dropRow: "Leave row out",
  /** @type {(from: string, column: string) => string} */
  replaceWith: (from, column) =>
    from ? `Replace every “${from}” in ${column} with` : `Fill every empty ${column} with`,
  replaceAll: "Replace all",
  cancel: "Cancel",
  dropped: (/** @type {number} */ rows) => `You have left out ${count(rows, "row")}.`,
  /** @type {(edits: number) => string} */
  unapplied: (edits) => `${count(edits, "change")} had no effect, because the row or value is no longer there.`,
  mustFix: "Fix or leave out the marked rows to go on.",
  willSkip: (/** @type {number} */ rows) => `${count(rows, "row")} with problems will be left out.`,
  confirm: (/** @type {number} */ rows) => (rows ? `Import ${count(rows, "row")}` : "Import"),

  /**
   * Has the last word on why a cell is bad, which lets one field have a reason of its own.
   * @type {(text: string, reject: Reject) => string}
   */
  reason: (text) => text,
  reason_required: "Fill this in.",
  reason_enum: (/** @type {string[]} */ values) => `Use ${inWords(values, "disjunction")}.`,
  /** @type {(kind: string, example: string) => string} */
  reason_type(kind, example) {
    const what = {
      integer: "a whole number",
      number: "a number",
      boolean: "a yes or no value",
      date: "a date",
      time: "a time of day",
      datetime: "a date and time",
      duration: "a length of time",
      year: "a year",
      email: "an email address",
      uri: "a web address",
    }[kind];
    return `Enter ${what ?? "a valid value"}${example && `, like ${example}`}.`;
  },
  reason_places: (/** @type {number} */ places) => `Use at most ${count(places, "decimal place")}.`,
  /** @type {(sign: string, other: string, isMoment: boolean) => string} */
  reason_compare(sign, other, isMoment) {
    const relations = isMoment
      ? { "<": "before", "<=": "no later than", ">=": "no earlier than", ">": "after" }
      : { "<": "less than", "<=": "at most", ">=": "at least", ">": "more than" };
    return `Must be ${{ ...relations, "=": "the same as", "==": "the same as", "!=": "different from" }[sign]} ${other}.`;
  },
  reason_min_length: (/** @type {number} */ least) => `Use at least ${count(least, "character")}.`,
  reason_max_length: (/** @type {number} */ most) => `Use at most ${count(most, "character")}.`,
  reason_pattern: (/** @type {string} */ example) =>
    example ? `Write it like ${example}.` : "This has the wrong form.",
  /** @type {(fields: string[], row: string | undefined) => string} */
  reason_unique: (fields, row) => `${row ? `Row ${row}` : "An earlier row"} has the same ${inWords(fields)}.`,
  reason_require: (/** @type {string[]} */ fields) => `Fill this in, because of this row's ${inWords(fields)}.`,
  reason_extra_values: "This row has more values than there are columns. Leave it out, or fix it in your file.",
  reason_bad_row: "This row could not be read. Leave it out, or fix it in your file.",
  reason_other: "This value cannot be used.",

  doubt_short_row: (/** @type {Where} */ at) => `Some rows end early${firstAt(at)}. Their last cells count as empty.`,
  doubt_stray_quote: (/** @type {Where} */ at) => `There are stray quotation marks${firstAt(at)}. We kept them.`,
  doubt_skipped_rows: (/** @type {Where} */ at) => `We passed over ${count(at.count, "row")} above your table.`,
  doubt_repeated_header: (/** @type {Where} */ at) => `Row ${at.row} looks like the start of another table.`,
  doubt_no_header: "We found no column names, so we took the columns in order.",
  doubt_header_rows: "Your column names seem to take up more than one row.",
  doubt_totals_row: (/** @type {Where} */ at) => `Row ${at.row} looks like a total or a note.`,
  doubt_hidden_rows: (/** @type {Where} */ at) => `We included ${count(at.count, "row")} that a filter hides.`,
  doubt_bad_cell: (/** @type {Where} */ at) => `Some cells are damaged${firstAt(at)}. Please check them.`,
  doubt_error_cell: (/** @type {Where} */ at) => `Some formulas show an error${firstAt(at)}. They count as empty.`,
  /** @type {(at: Where) => string} */
  doubt_uncached_formula: (at) =>
    `Some formulas have no result${firstAt(at)}. Open the file, save it and send it again.`,
  doubt_ambiguous_date: (/** @type {Where} */ at) => `The dates in ${at.column} can be read in more than one way.`,
  doubt_ambiguous_number: (/** @type {Where} */ at) => `The numbers in ${at.column} can be read in more than one way.`,
  doubt_mixed_types: (/** @type {Where} */ at) => `Some values are unlike the rest${firstAt(at)}.`,
  doubt_guessed_encoding: "Check that letters such as é and ü look right.",
  doubt_assumed: (/** @type {Where} */ at) =>
    `We had to guess how to read some values${firstAt(at)}. Please check them.`,
  doubt_layout: "We had to guess how your file is laid out. If the columns look wrong, try another way.",
  doubt_cover: "This sheet looks like a cover page.",
  doubt_untidy: (/** @type {string[]} */ columns) =>
    `We can tidy up ${columns.length ? inWords(columns) : "your table"}.`,
  tidiedFooter: (/** @type {Where} */ at) =>
    `We left out ${count(at.count, "row")} of totals or notes, from row ${at.row}.`,

  choice_table: (/** @type {string} */ name) => `Use “${name}”`,
  choice_member: (/** @type {string} */ name) => `Use “${name}”`,
  choice_range: (/** @type {string} */ name) => `Use “${name}”`,
  choice_header_rows: (/** @type {string} */ rows) => `The names take up ${count(+rows, "row")}`,
  choice_skip_rows: (/** @type {string} */ rows) => `Start at row ${+rows + 1}`,
  choice_header: (/** @type {string} */ is) => `The first row holds ${is === "true" ? "names" : "data"}`,
  choice_skip_footer: (/** @type {string} */ rows) => `Leave out the last ${+rows === 1 ? "row" : `${rows} rows`}`,
  choice_hidden: (/** @type {string} */ how) => `${how === "skip" ? "Leave out" : "Keep"} what is hidden`,
  /** @type {(encoding: string) => string} */
  choice_encoding(encoding) {
    const script = {
      "windows-1250": "Central European",
      "windows-1251": "Cyrillic",
      "windows-1252": "Western European",
      "windows-1253": "Greek",
      "windows-1254": "Turkish",
      "windows-1257": "Baltic",
      macintosh: "older Mac",
    }[encoding.toLowerCase()];
    return `Read as ${script ?? encoding} text`;
  },
  /** @type {(mark: string) => string} */
  choice_delimiter(mark) {
    const name = { ",": "commas", ";": "semicolons", "\\t": "tabs", tab: "tabs", " ": "spaces", space: "spaces" }[mark];
    return (
      { none: "Keep each line whole", fixed: "Split into aligned columns" }[mark] ?? `Split at ${name ?? `“${mark}”`}`
    );
  },
  choice_widths: "Split into aligned columns",
  choice_quote: (/** @type {string} */ mark) =>
    `Quotation marks ${mark === "none" ? "are plain text" : "enclose values"}`,
  choice_decimal: (/** @type {string} */ mark) => `One and a half is ${[",", "comma"].includes(mark) ? "1,5" : "1.5"}`,
  /** @type {(order: string) => string} */
  choice_date_order: (order) => ({ dmy: "Day first (31/12)", mdy: "Month first (12/31)" })[order] ?? "Year first",
  /** @type {(steps: string) => string} */
  choice_tidy(steps) {
    /** @type {Record<string, string>} */
    const deeds = {
      table: "skip the cover",
      header: "join the rows of names",
      footer: "leave out totals and notes",
      merged: "fill in merged cells",
      empty: "leave out empty columns",
      text: "trim spaces",
      strings: "read numbers typed as text",
      nulls: "count dashes and n/a as empty",
      amounts: "read money and percentages",
      dates: "read everyday dates",
      bools: "read yes and no",
    };
    const text = inWords(steps.split(",").map((step) => deeds[step] ?? "tidy up"));
    return text[0].toUpperCase() + text.slice(1);
  },

  refusal_upload_too_large: "This file is too large. Split it, and import one part at a time.",
  refusal_upload_timeout: "Your file took too long to arrive. Check your connection, and choose it again.",
  refusal_limit_exceeded: "This file holds more than we can read at once. Split it, and import one part at a time.",
  refusal_unsupported_format: "We cannot read this kind of file. Save it as an Excel workbook or as CSV.",
  refusal_format_mismatch: "This file is not what its name says. Save it again as an Excel workbook or as CSV.",
  refusal_empty: "There are no rows here.",
  refusal_malformed: "This file seems to be damaged. Open it, save it again, and choose the new copy.",
  refusal_parser_failed: "We could not read this file. Save it again as an Excel workbook or as CSV.",
  refusal_encrypted: "This file has a password. Save a copy without one, and choose that.",
  refusal_active_content: "This file contains macros or the like. Save it as a plain workbook (.xlsx) or as CSV.",
  refusal_table_not_found: "We could not find the sheet that we need in this file.",
  refusal_schema_mismatch: "Your file must have only these columns, in this order. Change it, and choose it again.",
  refusal_forbidden: "That is not allowed for this import.",
  refusal_lacking: (/** @type {string[]} */ fields) => `Choose a column for ${inWords(fields)}.`,
  refusal_twins: (/** @type {string} */ field) => `More than one column could be ${field}. Choose the right one.`,
  refusal_too_few: (/** @type {number} */ least) => `We need at least ${count(least, "good row")}.`,
  refusal_unsettled: "Something in this file must be put right before it can be imported.",
  refusal_other: "Something went wrong on our side. Please try again.",
};

/** @typedef {typeof WORDS} Words */

/**
 * The words, with those in `own` in place of the usual ones. Plain text may stand in for a function.
 * @type {(own: Record<string, unknown>) => Words}
 */
function wordsWith(own) {
  /** @type {(usual: unknown, given: unknown) => unknown} */
  const pick = (usual, given = usual) =>
    typeof usual === "function" && typeof given === "string" ? () => given : given;
  const entries = Object.entries(WORDS).map(([name, usual]) => [name, pick(usual, own[name])]);
  return /** @type {Words} */ (Object.fromEntries(entries));
}

/**
 * The words for a code or an option that the server named, if there are any.
 * @type {(words: Words, name: string, about?: unknown) => string | undefined}
 */
function wordsFor(words, name, about) {
  const found = /** @type {Record<string, any>} */ (words)[name];
  return typeof found === "function" ? found(about) : found;
}
