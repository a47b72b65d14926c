// The elements of a grid's rows, and of the panel that shows one cell in full.

/**
 * @typedef {object} GridWords
 * @property {string} label Names the grid for a screen reader.
 * @property {string} row The heading of the rows' numbers.
 * @property {string} empty Stands in a cell that has no value.
 * @property {string} noRows
 * @property {string} hint Stands in the panel until a cell is chosen.
 * @property {(row: string, column: string) => string} place Names a cell.
 */

/** In characters. */
const [NARROWEST_COLUMN, ROOM_FOR_A_REASON, WIDEST_COLUMN] = [8, 14, 30];

/**
 * A value for `grid-template-columns` that suits these rows. It must not depend on the rows in view, or the columns
 * would jump as they scroll.
 * @type {(columns: GridColumn[], rows: GridRow[], total: number, words: GridWords) => string}
 */
function columnTracks(columns, rows, total, words) {
  const track = (/** @type {GridColumn} */ { name, note = "" }, /** @type {number} */ at) => {
    const cells = rows.map(({ cells }) => cells[at]);
    const lengths = [name.length * 1.1, note.length * 0.8, ...cells.map(({ text }) => text?.length ?? 0)];
    // A reason needs only room to begin, since the panel has the whole of it. It gets more where there is room to spare.
    const reason = Math.max(0, ...cells.map(({ faults }) => (faults?.[0]?.length ?? 0) * 0.85));
    const [least, wanted] = [Math.min(reason, ROOM_FOR_A_REASON), reason].map((more) =>
      Math.ceil(Math.min(Math.max(NARROWEST_COLUMN, more, ...lengths), WIDEST_COLUMN)),
    );
    return `minmax(${least + 3}ch, ${wanted + 3}fr)`;
  };
  const labels = [words.row, `${total}`, ...rows.map(({ label }) => label)].map(({ length }) => length);
  return [`${Math.min(Math.max(...labels), 16) + 3}ch`, ...columns.map(track)].join(" ");
}

/** @type {(columns: GridColumn[], words: GridWords) => HTMLElement[]} */
function headCells(columns, words) {
  /** @type {(column: GridColumn) => HTMLElement} */
  const head = ({ name, note, isNumber }) =>
    make(
      "div",
      { role: "columnheader", className: isNumber ? "number" : "" },
      make("bdi", {}, visible(name)),
      ...(note ? [make("small", {}, note)] : []),
    );
  return [{ name: words.row }, ...columns].map(head);
}

/**
 * A row that has not come yet has one cell, which is blank.
 * @type {(row: GridRow | undefined, columns: GridColumn[], words: GridWords) => HTMLElement[]}
 */
function rowCells(row, columns, words) {
  if (!row) return [make("div", { role: "gridcell", className: "awaited" })];
  const cells = row.cells.map(({ text, faults = [], isEdited }, at) => {
    const cell = make("div", { role: "gridcell" }, cellValue(text, words));
    cell.classList.toggle("number", Boolean(columns[at].isNumber));
    cell.classList.toggle("edited", Boolean(isEdited));
    if (faults.length) {
      cell.ariaInvalid = "true";
      cell.append(make("small", {}, visible(faults.join(" "))));
    }
    return cell;
  });
  const number = make("div", { role: "rowheader" }, make("bdi", {}, visible(row.label)));
  if (row.faults?.length) number.append(make("span", { className: "unseen" }, ` ${visible(row.faults.join(" "))}`));
  return [number, ...cells];
}

/** @type {(text: string | null, words: GridWords, most?: number) => HTMLElement} */
const cellValue = (text, words, most) =>
  text === null ? make("span", { className: "null" }, words.empty) : make("bdi", {}, visible(text, most));

/**
 * The whole text of a cell with all its faults, or without a `row` the whole text of a header.
 * @type {(row: GridRow | undefined, at: number, column: GridColumn, words: GridWords) => HTMLElement[]}
 */
function cellInFull(row, at, column, words) {
  const MOST = 10_000;
  const value = (/** @type {string | null} */ text) => make("p", { className: "value" }, cellValue(text, words, MOST));
  if (!row) return [value(column.name), make("small", {}, column.note ?? "")];
  const { text, faults = [] } = row.cells[at];
  return [
    make("small", {}, words.place(visible(row.label), visible(column.name))),
    value(text),
    ...[...faults, ...(row.faults ?? [])].map((fault) => make("p", { className: "fault" }, visible(fault, MOST))),
  ];
}
