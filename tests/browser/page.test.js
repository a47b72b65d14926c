// The page at `/`: choosing a file, and what is shown of it.

import assert from "node:assert/strict";
import { join } from "node:path";
import { zipSync } from "fflate";
import { file, workbook, zip } from "./rig.js";
import { answered, cells, chips, choose, folderOf, headers, onPage, press, remedies, setOption } from "./workbench.js";
import { DAY_FIRST, ORDER_CELLS, ORDERS, SALES, schemaOf, sheetsNamed } from "./workbench.js";

const pressed = (page) => page.getByRole("button", { pressed: true }).allTextContents();

/** Drags `files` over the element, which must light up, and drops them there. */
async function drop(page, files, selector) {
  const [folder, { x, y }] = [folderOf(files), await page.locator(selector).boundingBox()];
  const data = { items: [], files: files.map(({ name }) => join(folder, name)), dragOperationsMask: 1 };
  const devtools = await page.context().newCDPSession(page);
  const drag = (type) => devtools.send("Input.dispatchDragEvent", { type, x: x + 20, y: y + 15, data });
  await drag("dragEnter");
  await drag("dragOver");
  await page.locator(`${selector}.target`).waitFor();
  await answered(page, () => drag("drop"));
  assert.equal(await page.locator(".target").count(), 0);
}

onPage("a chosen file shows its rows, types and null counts", async (page) => {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click("#drop")]);
  await answered(page, () => chooser.setFiles(ORDERS));
  assert.deepEqual(await cells(page), ORDER_CELLS);
  assert.deepEqual(await headers(page), ["id", "item", "paid", "due"]);
  const facts = await page.locator("#rows [role=columnheader] small").allTextContents();
  assert.deepEqual(facts, ["int · 0 nulls", "text · 1 null", "bool · 0 nulls", "text · 0 nulls"]);
});

onPage("each column shows a histogram or its commonest values, from every row", async (page) => {
  const rows = Array.from({ length: 300 }, (_, at) => `${at < 200 ? 1 : 4},${at % 3 ? "<b>nut</b>" : "bolt"}\n`);
  await choose(page, file("parts.csv", `size,item\n${rows.join("")}`));
  const [size, item] = await page.locator("#profile-list > li").all();
  assert.equal(await size.locator(".note").first().textContent(), "2 distinct · mean 2");
  const heights = await size.locator(".histogram span").evaluateAll((bars) => bars.map((bar) => bar.offsetHeight));
  assert.deepEqual(
    heights.map((height) => Math.round((2 * height) / heights[0])),
    [2, 0, 0, 1],
  );
  assert.match(await size.getByRole("img").getAttribute("aria-label"), /^1 to 2: 200 values; 2 to 3: 0 values/);
  assert.deepEqual(await item.locator(".commonest li").allTextContents(), ["<b>nut</b>200", "bolt100"]);
});

onPage("a dropped file is read, and one dropped on the schema's button is attached", async (page) => {
  await drop(page, [ORDERS], "#drop");
  assert.deepEqual(await cells(page), ORDER_CELLS);
  await drop(page, [schemaOf([{ name: "item" }])], "#attach");
  assert.equal(await page.textContent("#file-name"), ORDERS.name);
  assert.deepEqual([await chips(page), await headers(page)], [["schema: schema.json"], ["item"]]);
});

onPage("of two dropped files, the page says which it took", async (page) => {
  await drop(page, [ORDERS, SALES], "#drop");
  assert.match(await page.textContent("#drop-note"), /orders\.csv was taken, and 1 other left out/);
  assert.deepEqual(await cells(page), ORDER_CELLS);
  await choose(page, SALES);
  assert.equal(await page.textContent("#drop-note"), "");
});

onPage("an upload shows its progress", async (page) => {
  const devtools = await page.context().newCDPSession(page);
  const network = { offline: false, latency: 0, downloadThroughput: -1 };
  const throttle = (uploadThroughput) =>
    devtools.send("Network.emulateNetworkConditions", { ...network, uploadThroughput });
  await devtools.send("Network.enable");
  await throttle(50_000);
  await page.setInputFiles("#file", file("long.csv", "id,note\n" + `1,${"x".repeat(1000)}\n`.repeat(2000)));
  await page.locator("#progress[value]:not([value='0'])").waitFor();
  assert.equal(await page.textContent("#status"), "Sending 1.9 MiB…");
  await answered(page, () => throttle(-1));
  assert.equal(await page.textContent("#rows-about"), "the first 100 of 2,000 rows, 2 columns");
  assert(await page.isHidden("#progress"));
});

onPage("a preview that stops early claims no total", async (page) => {
  await choose(page, file("long.csv", "n\n" + "1\n".repeat(1234)));
  await setOption(page, "preview", "10");
  assert.equal(await page.textContent("#rows-about"), "the first 10 rows of an unknown total, 1 column");
});

onPage("numbers keep every digit", async (page) => {
  const numbers = ["9007199254740993", "0.1234567890123456789", "0.30000000000000004", "[12345678901234567891]"];
  await choose(page, file("numbers.json", `[{${numbers.map((number, at) => `"c${at}": ${number}`)}}]`));
  assert.deepEqual(await cells(page), [["1", ...numbers]]);
});

onPage("one click settles an ambiguous date, and one takes that back", async (page) => {
  await choose(page, ORDERS);
  assert.match(await page.textContent(".notice.warning"), /ambiguous_date column "due"/);
  await press(page, DAY_FIRST);
  assert.equal((await cells(page))[0][4], "2024-02-01");
  assert.equal(await page.locator(".notice").count(), 0);
  await press(page, "Remove date_order: dmy");
  await press(page, 'Read "01/02/2024" as 2024-01-02');
  assert.equal((await cells(page))[0][4], "2024-01-02");
});

onPage("only the orders of a date that can fit are offered", async (page) => {
  await choose(page, file("us.csv", "n,day\n1,12/31/24\n"));
  assert.deepEqual(await remedies(page), ['Read "12/31/24" as 2024-12-31']);
  await choose(page, file("sweden.csv", "n,day\n1,24/03/15\n"));
  assert.deepEqual(await remedies(page), ['Read "24/03/15" as 2015-03-24', 'Read "24/03/15" as 2024-03-15']);
  await press(page, 'Read "24/03/15" as 2024-03-15');
  assert.deepEqual(await cells(page), [["2", "1", "2024-03-15"]]);
});

onPage("what was guessed is shown, for the file and for each column", async (page) => {
  await choose(page, file("prices.csv", "day;price\n31/12/2024;1,5\n30/12/2024;2,25\n"));
  const guesses = (name) => page.locator(`#read-as dt:text-is("${name}") + dd code`).allTextContents();
  assert((await guesses("The file")).includes('delimiter ";"'));
  assert.deepEqual([await guesses("day"), await guesses("price")], [["date_order dmy"], ['decimal ","']]);
});

onPage("a suggestion is taken with a click, and the switch takes them all and says what it did", async (page) => {
  const [tidy, listed] = [page.getByRole("switch"), () => page.locator("#tidy-list li").allTextContents()];
  await choose(page, SALES);
  assert.equal(await page.textContent("#tidy-link"), "2 suggestions");
  await press(page, "tidy=amounts");
  assert.deepEqual((await cells(page)).at(-1), ["4", "Total", "1840.50"]);
  await answered(page, () => tidy.check());
  assert.deepEqual((await cells(page)).at(-1), ["3", "Nut", "640.00"]);
  assert.deepEqual(await listed(), [
    'footer 1 row (4), such as "Total"',
    'amounts column "Value", 2 cells from row 2, such as "$1,200.50"',
  ]);
  await answered(page, () => tidy.uncheck());
  assert.deepEqual([(await cells(page)).at(-1), await chips(page)], [["4", "Total", "$1,840.50"], []]);
});

onPage("any option can be set, and one value of a list taken back", async (page) => {
  await choose(page, ORDERS);
  await setOption(page, "columns", "item");
  await setOption(page, "columns", "typo");
  assert.match(await page.textContent(".refusal"), /typo/);
  await press(page, "Remove columns: typo");
  assert.deepEqual(await headers(page), ["item"]);
});

onPage("one click picks a sheet, whatever it is called", async (page) => {
  const sheets = ["Spring", "1", "*", "a,b&c=d", "2"];
  await choose(page, sheetsNamed(sheets));
  for (const [at, name] of [...sheets.entries()].reverse()) {
    await press(page, name);
    assert.deepEqual([await cells(page), await pressed(page)], [[["2", `sheet ${at + 1}`]], [name]]);
  }
});

onPage("another sheet is read afresh", async (page) => {
  const table = [
    ["item", "note"],
    ["bolt", "new"],
  ];
  const sheets = Object.entries({ Titled: [["Stock"], ...table], Plain: table });
  await choose(page, workbook("book.xlsx", sheets));
  await setOption(page, "skip_rows", "1");
  await press(page, "Plain");
  assert.deepEqual([await headers(page), await chips(page)], [table[0], ["table: Plain"]]);
});

onPage("an empty sheet is marked, and called empty", async (page) => {
  await choose(page, workbook("book.xlsx", Object.entries({ Full: [["n"], ["x"]], Blank: [] })));
  await press(page, "Blank");
  assert.deepEqual([await pressed(page), await page.textContent(".refusal h2")], [["Blank"], "This table is empty"]);
  await press(page, "Full");
  assert.deepEqual(await cells(page), [["2", "x"]]);
});

onPage("the other sheets are offered when the first is refused", async (page) => {
  await choose(page, ORDERS);
  await choose(page, schemaOf([{ name: "n", type: "integer" }]), "#schema");
  await choose(page, workbook("book.xlsx", Object.entries({ Bad: [["n"], ["x"]], Good: [["n"], ["7"]] })));
  assert.deepEqual([await page.locator(".refusal").count(), await pressed(page)], [1, ["Bad"]]);
  await press(page, "Good");
  assert.deepEqual(await cells(page), [["2", "7"]]);
});

const MEMBERS = { "bad.csv": "a,b\n1,2\n1,2,3,4\n1,2\n", "in/good.csv": "n\n2\n" };

onPage("the other members are offered when the first is refused", async (page) => {
  await choose(page, zip("both.zip", MEMBERS));
  assert.deepEqual([await page.locator(".refusal").count(), await pressed(page)], [1, ["bad.csv"]]);
  await press(page, "in/good.csv");
  assert.deepEqual([await cells(page), await pressed(page)], [[["2", "2"]], ["in/good.csv"]]);
});

onPage("so are those of an archive within an archive", async (page) => {
  const outer = zipSync({ "first.csv": ORDERS.buffer, "inner.zip": zip("inner.zip", MEMBERS).buffer });
  await choose(page, file("outer.zip", outer));
  await press(page, "inner.zip");
  assert.deepEqual([await page.locator(".refusal").count(), await pressed(page)], [1, ["bad.csv"]]);
  await press(page, "in/good.csv");
  assert.deepEqual(
    [await cells(page), await chips(page)],
    [[["2", "2"]], ["member: inner.zip", "member: in/good.csv"]],
  );
});
