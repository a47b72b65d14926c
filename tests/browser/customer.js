// What a customer does and sees in the importer.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { setTimeout } from "node:timers/promises";
import { gridCells } from "./rig.js";

export const control = (page, name) => page.getByRole("button", { name, exact: true });
export const click = (page, name) => control(page, name).click();
export const sees = (page, text) => page.getByText(text).first().waitFor();
export const verdictIs = (page, text) => page.getByRole("status").getByText(text, { exact: true }).waitFor();

export const send = (page, upload) => page.setInputFiles("input[type=file]", upload);

export async function review(page, upload) {
  await send(page, upload);
  await click(page, "Review the rows");
  await page.getByRole("rowheader").first().waitFor();
}

/** The cell at the index `at`, in the row that has this number in the file. */
export const cell = (page, row, at) =>
  page
    .getByRole("row")
    .filter({ has: page.locator(`[role=rowheader] > bdi:text-is("${row}")`) })
    .getByRole("gridcell")
    .nth(at);

/** A click on the cell that is already chosen would edit it. */
export async function select(page, row, at) {
  const target = cell(page, row, at);
  if (await target.evaluate(({ classList }) => classList.contains("chosen"))) await page.getByRole("grid").focus();
  else await target.click();
}

export async function type(page, row, at, text) {
  await select(page, row, at);
  await page.keyboard.type(`${text}\n`);
}

/** Waits until `read` gives `expected`. The bound is only there so that a failure shows the difference. */
export async function becomes(read, expected) {
  for (let tries = 0; tries < 400 && !isDeepStrictEqual(await read(), expected); tries++) await setTimeout(50);
  assert.deepEqual(await read(), expected);
}

export const gridIs = (page, rows) => becomes(() => gridCells(page), rows);
