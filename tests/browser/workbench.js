// Working the page at `/`, and the files that several of its tests use.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { file, gridCells, newFolder, serve, visit, workbook } from "./rig.js";

/** A server with no keys. */
export const open = await serve();
export const onPage = (name, act, settings = {}) => test(name, () => visit(open.url, settings, act));

/** Does `act`, and waits until the page shows the answer to the preview that it starts. */
export async function answered(page, act) {
  await Promise.all([page.waitForResponse(/v1\/ingest.*row_numbers/), act()]);
  await page.locator("body:not(.busy)").waitFor();
}

export const named = (page, name) => page.getByRole("button", { name, exact: true });
export const choose = (page, file, input = "#file") => answered(page, () => page.setInputFiles(input, file));
export const press = (page, name) => answered(page, () => named(page, name).click());

export async function setOption(page, name, value) {
  if (await page.isHidden("#option-name")) await page.getByText("Set an option").click();
  await page.selectOption("#option-name", name);
  await page.fill("#option-value", value);
  await press(page, "Set");
}

/** The values that a card's grid has drawn, row numbers first. */
export const cells = (page, card = "#rows") => gridCells(page.locator(`${card}:visible`));
export const headers = (page) => page.locator("#rows [role=columnheader]:not(:first-child) bdi").allTextContents();
export const chips = (page) => page.locator("#options button").allTextContents();
export const remedies = (page) => page.locator("#notices button").allTextContents();

/** Writes `files` into a new folder, and gives that. */
export function folderOf(files) {
  const folder = newFolder();
  files.forEach(({ name, buffer }) => writeFileSync(join(folder, name), buffer));
  return folder;
}

/** Runs the page's curl command in a folder that holds only `files`, and gives what else is there afterwards. */
export async function runCurl(page, files, { shell = "sh", env = {} } = {}) {
  const [folder, command] = [folderOf(files), await page.textContent("#curl")];
  const { status } = spawnSync(shell, ["-c", command], { cwd: folder, env: { PATH: process.env.PATH, ...env } });
  const made = readdirSync(folder).filter((name) => !files.some((given) => given.name === name));
  return { status, made: made.map((name) => ({ name, bytes: readFileSync(join(folder, name)) })) };
}

export const schemaOf = (fields, name = "schema.json") => file(name, JSON.stringify({ fields }));

export const sheetsNamed = (names) =>
  workbook(
    "book.xlsx",
    names.map((name, at) => [name, [["place"], [`sheet ${at + 1}`]]]),
  );

export const ORDERS = file("orders.csv", "id,item,paid,due\n1,bolt,true,01/02/2024\n2,,false,03/04/2024\n");
export const ORDER_CELLS = [
  ["2", "1", "bolt", "true", "01/02/2024"],
  ["3", "2", "null", "false", "03/04/2024"],
];
export const DAY_FIRST = 'Read "01/02/2024" as 2024-02-01';

export const SALES = file("sales.csv", 'Item,Value\nBolt,"$1,200.50"\nNut,$640.00\nTotal,"$1,840.50"\n');

/** Under `COUNTS_SCHEMA`, 40 rows have three bad cells each. So a report's 100 rejects end within row 36. */
export const COUNTS = file("counts.csv", "a,b,c\n1,2,3\n" + "x,y,z\n".repeat(40));
export const COUNTS_SCHEMA = schemaOf(["a", "b", "c"].map((name) => ({ name, type: "integer" })));

export const PEOPLE = file("people.csv", "Nr,Who,E-mail address\n1,Ada,ada@a.invalid\n");
export const PEOPLE_SCHEMA = schemaOf([
  { name: "id", type: "integer", constraints: { required: true } },
  { name: "email" },
]);
