// The grids of rows and of rejects.

const ROW_NUMBER = "_row";
const MOST_COLUMNS = 200;
/** As many as a report or a problem document lists. */
const REJECTS_LISTED = 100;

/** @type {(label: string, empty: string) => Grid} */
function newGrid(label, empty) {
  const hint = "Choose a cell or a header to read all of it.";
  const place = (/** @type {string} */ row, /** @type {string} */ column) => `Row ${row}, ${column}`;
  return new Grid({ words: { label, row: "row", empty, noRows: "There are no rows.", hint, place } });
}

const [rowsGrid, rejectsGrid] = [newGrid("Rows", "null"), newGrid("Rejects", "no value")];

/** @type {(shown: number, total: number, noun: string) => string} */
const firstOf = (shown, total, noun) =>
  (shown < total ? `the first ${shown.toLocaleString("en")} of ` : "") + count(total, noun);

/** @type {(result: Result) => Promise<void>} */
async function showRows(result) {
  const { rows, row_count } = result;
  const all = result.columns.filter(({ name }) => name !== ROW_NUMBER);
  const columns = all.slice(0, MOST_COLUMNS);
  const length =
    row_count === null
      ? `the first ${count(rows.length, "row")} of an unknown total`
      : firstOf(rows.length, row_count, "row");
  part("rows-about").textContent = `${length}, ${firstOf(columns.length, all.length, "column")}`;

  const heads = columns.map(({ name, type, unit, nulls }) => ({
    name,
    note: [type, unit && visible(unit, 20), count(nulls, "null")].filter(Boolean).join(" · "),
    isNumber: ["int", "float", "decimal"].includes(type),
  }));
  /** @type {(value: unknown, column: Column) => GridCell} */
  const cell = (value, { type }) => ({
    text: value === null || (typeof value === "string" && type !== "json") ? value : JSON.stringify(value),
  });
  const lines = rows.map((row) => ({
    label: `${row[ROW_NUMBER]}`,
    cells: columns.map((column) => cell(row[column.name], column)),
  }));
  part("rows").hidden = false;
  await rowsGrid.show(pagesOf(heads, lines));
}

/**
 * A line for each bad row, and a column for each that has a bad cell.
 * @param {Reject[]} rejects
 * @param {number} badRows
 * @param {number} most How many were asked for. A list of that length may end in the middle of a row.
 */
async function showRejects(rejects, badRows, most) {
  const byRow = [...Map.groupBy(rejects, ({ row, member }) => (member ? `${member}, ${row}` : `${row}`))];
  const isCut = rejects.length >= most || byRow.length < badRows;
  // Such a row would show bad cells as good ones.
  const whole = isCut && byRow.length > 1 ? byRow.slice(0, -1) : byRow;
  const all = [...new Set(whole.flatMap(([, faults]) => faults.map(({ column }) => column)))];
  const columns = all.slice(0, MOST_COLUMNS);
  const width = columns.length < all.length ? `, ${firstOf(columns.length, all.length, "bad column")}` : "";
  part("rejects-about").textContent = firstOf(whole.length, badRows, "bad row") + width;

  /** @type {(faults: Reject[]) => GridCell} */
  const cell = (faults) => ({
    text: faults[0] ? faults[0].value : "",
    faults: faults.map(({ message, code }) => `${message} (${code})`),
  });
  const lines = whole.map(([label, faults]) => ({
    label,
    cells: columns.map((name) => cell(faults.filter(({ column }) => column === name))),
  }));
  const heads = columns.map((name) => ({ name: name ?? "the whole row" }));
  part("all-rejects").hidden = !isCut || most > REJECTS_LISTED;
  part("rejects").hidden = !rejects.length;
  await rejectsGrid.show(pagesOf(heads, lines));
}
