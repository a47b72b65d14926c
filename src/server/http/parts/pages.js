// A grid's rows, fetched a page at a time and forgotten when they are far from view.

/**
 * @typedef {{name: string, note?: string, isNumber?: boolean}} GridColumn
 * @typedef {{text: string | null, faults?: string[], isEdited?: boolean}} GridCell
 * @typedef {object} GridRow
 * @property {string} label Its number in the file, which no other row has.
 * @property {GridCell[]} cells
 * @property {string[]} [faults] What is wrong with the row as a whole.
 * @typedef {{columns: GridColumn[], total: number, rows: GridRow[]}} GridPage
 * @typedef {(offset: number, limit: number) => Promise<GridPage>} LoadPage
 */

const PAGE_ROWS = 100;
const MOST_PAGES_KEPT = 20;

/** @type {(columns: GridColumn[], rows: GridRow[]) => LoadPage} */
const pagesOf = (columns, rows) => async (offset, limit) => ({
  columns,
  total: rows.length,
  rows: rows.slice(offset, offset + limit),
});

class Pages {
  /** @type {GridColumn[]} */
  columns = [];
  total = 0;
  /** @type {Map<number, GridRow[]>} */
  #pages = new Map();
  #load;

  /** @param {LoadPage} load */
  constructor(load) {
    this.#load = load;
  }

  /** @type {(index: number) => GridRow | undefined} */
  row(index) {
    return this.#pages.get(Math.floor(index / PAGE_ROWS))?.[index % PAGE_ROWS];
  }

  /** @type {(label: string | undefined) => number | undefined} */
  indexOf(label) {
    for (const [page, rows] of this.#pages) {
      const within = rows.findIndex((row) => row.label === label);
      if (within >= 0) return page * PAGE_ROWS + within;
    }
    return undefined;
  }

  /**
   * The index of the row's first bad cell, of those from `start` on, or -1.
   * @type {(index: number, start?: number) => number}
   */
  faultIn(index, start = 0) {
    return this.row(index)?.cells.findIndex(({ faults }, at) => at >= start && faults?.length) ?? -1;
  }

  /**
   * The numbers of the pages that hold some of these rows, and are not here.
   * @type {(indexes: number[]) => number[]}
   */
  lacking(indexes) {
    const pages = new Set(indexes.map((index) => Math.floor(Math.max(index, 0) / PAGE_ROWS)));
    return [...pages].filter((page) => !this.#pages.has(page));
  }

  /** @param {number} page */
  async fetch(page) {
    const { columns, total, rows } = await this.#load(page * PAGE_ROWS, PAGE_ROWS);
    Object.assign(this, { columns, total });
    this.#pages.set(page, rows);
    const [oldest] = this.#pages.keys();
    if (this.#pages.size > MOST_PAGES_KEPT) this.#pages.delete(oldest);
  }
}
