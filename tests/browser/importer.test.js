// The importer's steps: what a customer is told, and what they can do about it.

import assert from "node:assert/strict";
import { strFromU8, unzipSync } from "fflate";
import { becomes, cell, click, control, gridIs, review, sees, select, send, type, verdictIs } from "./customer.js";
import { STOCK, confirmedRows, csv, importing, withKey } from "./importing.js";
import { downloaded, file, workbook, zip } from "./rig.js";

const FAULTY = csv("sku,count,state", "a,many,new", "b,2,worn", "c,3,worn", "d,4,used");

importing(
  "edits, replacements and dropped rows reach the rows, and can be undone",
  { schema: STOCK },
  async (page, id) => {
    await page.evaluate(() => addEventListener("confirmed", ({ detail }) => (window.detail = detail)));
    await review(page, FAULTY);
    await verdictIs(page, "3 rows to fix, 1 ready");
    assert(await control(page, "Import").isDisabled());
    await click(page, "Leave out all rows to fix");
    await gridIs(page, [["5", "d", "4", "used"]]);
    await click(page, "Undo");
    await verdictIs(page, "3 rows to fix, 1 ready");

    await type(page, 2, 1, "1");
    await verdictIs(page, "2 rows to fix, 2 ready");
    await select(page, 3, 2);
    await click(page, "new");
    await verdictIs(page, "1 row to fix, 3 ready");
    await select(page, 4, 2);
    await click(page, "Leave row out");
    await sees(page, "You have left out 1 row.");
    await select(page, 5, 1);
    await page.keyboard.press("Delete");
    assert.deepEqual(await confirmedRows(page, id), [
      { sku: "a", count: 1, state: "new" },
      { sku: "b", count: 2, state: "new" },
      { sku: "d", count: null, state: "used" },
    ]);
    const { job_id } = await withKey(`/v1/imports/${id}`);
    assert.deepEqual(await page.evaluate(() => window.detail), { id, jobId: job_id });
  },
);

importing("the template and the bad rows can be downloaded", { schema: STOCK }, async (page) => {
  const text = ({ bytes }) =>
    Object.values(unzipSync(bytes))
      .map((member) => strFromU8(member))
      .join();
  const template = await downloaded(page, () => click(page, "Download a template"));
  assert.equal(template.name, "template.xlsx");
  assert.match(text(template), /Article|sku/);
  await review(page, FAULTY);
  const bad = await downloaded(page, () => click(page, "Download rows to fix"));
  assert.equal(bad.name, "rows-to-fix.xlsx");
  assert.match(text(bad), /worn/);
});

const STRICT = {
  primaryKey: "id",
  fields: [
    { name: "id", title: "Number", type: "integer" },
    { name: "code", example: "AB", constraints: { pattern: "[A-Z]+", maxLength: 3 } },
    { name: "price", type: "number", scale: 2, constraints: { exclusiveMinimum: 0, maximum: 9 } },
    { name: "from", title: "First day", type: "date", format: "%d.%m.%Y" },
    { name: "to", type: "date", format: "%d.%m.%Y" },
    { name: "land", title: "Country", categories: ["DE", { value: "FR", label: "France" }] },
    { name: "vat" },
  ],
  rules: [
    { check: ["to", ">=", "from"] },
    { require: "vat", when: { land: ["DE"] } },
    { require: "vat", when: { land: ["FR"] }, message: "France needs a VAT number." },
  ],
};

importing("each reason is in a customer's words", { schema: STRICT }, async (page) => {
  const lines = [
    "1,ab,0,x,,,",
    "1,ABCD,10,,,UK,",
    ",A,1.234,02.01.2024,01.01.2024,DE,",
    "4,A,1,,,FR,",
    "5,A,1,,,,,more",
  ];
  await review(page, csv("id,code,price,from,to,land,vat", ...lines));
  assert.deepEqual(await page.locator("[role=gridcell] small, [role=rowheader] .unseen").allTextContents(), [
    "Write it like AB.",
    "Must be more than 0.",
    "Enter a date, like 31.03.2024.",
    "Row 2 has the same Number.",
    "Use at most 3 characters.",
    "Must be at most 9.",
    "Use DE or FR.",
    "Fill this in.",
    "Use at most 2 decimal places.",
    "Must be no earlier than First day.",
    "Fill this in, because of this row's Country.",
    "France needs a VAT number.",
    " This row has more values than there are columns. Leave it out, or fix it in your file.",
  ]);
});

importing("columns are matched by their best guess or from the list", { schema: STOCK }, async (page, id) => {
  await send(page, csv("Article code,Qty,Qty,state", "a,1,10,new", "b,2,20,used"));
  await sees(page, "Choose a column for Article.");
  assert(await control(page, "Review the rows").isDisabled());
  await click(page, "Use “Article code”");
  await page.getByLabel("In stock").selectOption({ label: "Qty_2 – 10" });
  await sees(page, "Not imported: Qty.");
  await click(page, "Review the rows");
  assert.deepEqual(await confirmedRows(page, id), [
    { sku: "a", count: 10, state: "new" },
    { sku: "b", count: 20, state: "used" },
  ]);
});

importing("a column that matches by its name can be left out, and taken again", { schema: STOCK }, async (page, id) => {
  await send(page, csv("sku,count,state", "a,1,Texas"));
  await page.getByLabel("In stock").selectOption({ label: "No column" });
  await page.getByLabel("State").selectOption({ label: "No column" });
  await sees(page, "Not imported: count and state.");
  await page.getByLabel("In stock").selectOption("2");
  await sees(page, "Not imported: state.");
  await click(page, "Review the rows");
  assert.deepEqual(await confirmedRows(page, id), [{ sku: "a", count: 1, state: null }]);
});

importing("with no schema, doubts and suggestions take one click, which can be taken back", {}, async (page, id) => {
  await review(page, csv("item,due,price", "bolt,01/02/2024,$5.00", "nut,03/04/2024,$6.50"));
  await click(page, "Month first (12/31)");
  await click(page, "Take back: Month first (12/31)");
  await click(page, "Day first (31/12)");
  await control(page, "Take back: Day first (31/12)").waitFor();
  await click(page, "Read money and percentages");
  assert.deepEqual(await confirmedRows(page, id), [
    { item: "bolt", due: "2024-02-01", price: "5.00" },
    { item: "nut", due: "2024-04-03", price: "6.50" },
  ]);
});

const PRICES = { fields: [{ name: "item" }, { name: "price", type: "number", scale: 2 }] };
const EUROS = csv("item;price", "bolt;5,25 €", "nut;6,50 €");

importing("under a schema, bad cells point to the choices that mend them", { schema: PRICES }, async (page, id) => {
  await review(page, EUROS);
  await click(page, "One and a half is 1,5");
  await control(page, "Take back: One and a half is 1,5").waitFor();
  await click(page, "Read money and percentages");
  assert.deepEqual((await confirmedRows(page, id))[0], { item: "bolt", price: "5.25" });
});

const FIXED = { schema: PRICES, options: { tidy: "none", decimal: ".", on_bad_row: "skip" } };

importing("what the issuer has fixed is not offered, and bad rows may be skipped", FIXED, async (page, id) => {
  await review(page, csv("item;price", "bolt;5,25 €", "nut;6"));
  await sees(page, "1 row with problems will be left out.");
  assert.equal(await page.locator(".notice button").count(), 0);
  assert.deepEqual(await confirmedRows(page, id), [{ item: "nut", price: "6.00" }]);
});

importing("fixed edits make the grid read-only", { schema: STOCK, options: { edits: [] } }, async (page) => {
  await review(page, FAULTY);
  await type(page, 2, 1, "1");
  assert.equal(await cell(page, 2, 1).locator("bdi").textContent(), "many");
  assert.equal(await page.getByRole("button", { name: /Edit|Undo|Leave/ }).count(), 0);
});

importing("another sheet clears the edits, and says so", { schema: STOCK }, async (page) => {
  const sheet = (name, count) => [
    name,
    [
      ["sku", "count"],
      [name, count],
    ],
  ];
  await review(page, workbook("stock.xlsx", [sheet("North", "x"), sheet("South", "2")]));
  await type(page, 2, 1, "1");
  await verdictIs(page, "1 row ready");
  await click(page, "Back");
  await sees(page, "Choosing another clears the 1 change you have made.");
  await click(page, "South");
  await sees(page, "they have been cleared");
  await click(page, "Review the rows");
  await gridIs(page, [["2", "South", "2", ""]]);
});

importing("a member of an archive can be chosen", { schema: STOCK }, async (page) => {
  await send(page, zip("all.zip", { "other.csv": "a,b\n1,2\n", "stock.csv": "sku,count\nz,9\n" }));
  await click(page, "stock.csv");
  await click(page, "Review the rows");
  await gridIs(page, [["2", "z", "9", ""]]);
});

importing("an edit that no longer finds its row is told of", { schema: STOCK }, async (page) => {
  await review(page, csv("sku,count", "a,x", "sku,count", "b,2"));
  await type(page, 2, 1, "1");
  await click(page, "Back");
  await page.getByText("Are these not the names").click();
  await page.getByLabel("The names are in row").fill("3");
  await click(page, "Apply");
  await click(page, "Review the rows");
  await sees(page, "1 change had no effect");
});

importing(
  "a refused file is explained, and another can be chosen",
  { schema: { ...STOCK, minRows: 2 }, max_upload: 2048 },
  async (page) => {
    await send(page, file("large.csv", "a\n".repeat(2000)));
    await sees(page, "This file is too large.");
    await send(page, file("stock.pdf", "%PDF-1.7\n%\xe2\xe3\n1 0 obj\n"));
    await sees(page, "We cannot read this kind of file.");
    await review(page, csv("sku,count", "a,1", "b,x"));
    await click(page, "Leave row out");
    await sees(page, "We need at least 2 good rows.");
    await click(page, "Undo");
    await verdictIs(page, "1 row to fix, 1 ready");
    await click(page, "Rows to fix");
    await gridIs(page, [["3", "b", "x", ""]]);
    await type(page, 3, 1, "2");
    await verdictIs(page, "2 rows ready");
  },
);

importing("100,000 rows are fetched by the page, and few are in the document", { schema: STOCK }, async (page) => {
  const asked = [];
  page.on("request", (request) => request.url().includes("/review?") && asked.push(request));
  const lines = Array.from({ length: 100_000 }, (_, at) => `a${at},${at},new`);
  await review(page, file("long.csv", ["sku,count,state", ...lines].join("\n")));
  await page.locator(".scroller").evaluate((scroller) => (scroller.scrollTop = scroller.scrollHeight / 2));
  assert.equal(await cell(page, 50_002, 0).textContent(), "a50000");
  await select(page, 50_002, 0);
  await page.keyboard.press("Control+End");
  await type(page, 100_001, 1, "-1");
  await verdictIs(page, "1 row to fix, 99,999 ready");
  await becomes(() => cell(page, 100_001, 1).textContent(), "-1Must be at least 0.");
  assert((await page.getByRole("row").count()) < 40);
  assert(asked.length < 20);
});
