// The page at `/` by keyboard, on a phone, and in light and dark.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, downloaded, file, serveWithKey, visit, workbook, zip } from "./rig.js";
import { answered, choose, onPage, press } from "./workbench.js";
import { COUNTS, COUNTS_SCHEMA, DAY_FIRST, PEOPLE, PEOPLE_SCHEMA, SALES } from "./workbench.js";

const locked = await serveWithKey();

const focused = (page) => page.evaluate(() => (document.activeElement.labels?.[0] ?? document.activeElement).innerText);

async function tabTo(page, text) {
  for (let presses = 0; presses < 20; presses++) {
    await page.keyboard.press("Tab");
    if (!(await focused(page)).startsWith(text)) continue;
    const ring = page.locator(":focus:not(.unseen), label:has(> .unseen:focus)");
    return assert.equal(await ring.evaluate((element) => getComputedStyle(element).outlineStyle), "solid");
  }
  assert.fail(`Tab does not reach ${text}`);
}

onPage("the keyboard alone does the whole job", async (page) => {
  const enter = () => page.keyboard.press("Enter");
  const chooser = page.waitForEvent("filechooser");
  await tabTo(page, "Drop a file");
  await enter();
  const archive = zip("both.zip", { "april.csv": "due\nsoon\n", "may.csv": "n,due\n$1,01/02/2024\n" });
  await answered(page, async () => (await chooser).setFiles(archive));
  await tabTo(page, "may.csv");
  await answered(page, enter);
  assert.equal(await focused(page), "may.csv");
  await tabTo(page, "Read it as its author meant it");
  await answered(page, () => page.keyboard.press("Space"));
  await tabTo(page, DAY_FIRST);
  await answered(page, enter);
  // The button has gone, and the keyboard must not be sent back to the top.
  assert.equal(await focused(page), "both.zip");
  await tabTo(page, "Download");
  assert.match((await downloaded(page, enter)).bytes.toString(), /^n,due\s+1,2024-02-01\s+$/);
  assert.equal(await focused(page), "Download");
});

onPage("the keyboard matches a column, and keeps its place", async (page) => {
  await choose(page, PEOPLE);
  await choose(page, PEOPLE_SCHEMA, "#schema");
  await tabTo(page, "email");
  await answered(page, () => page.keyboard.press("ArrowDown"));
  assert.deepEqual([await focused(page), await page.textContent("#matched")], ["email", "1 of 2 fields matched"]);
});

onPage(
  "on a phone, row numbers stay in view, and a tap shows all of a long header or cell",
  async (page) => {
    const [header, value] = ["A header that goes on ".repeat(5).trim(), "a cell that goes on ".repeat(30).trim()];
    await choose(page, file("wide.csv", `one,two,three,${header}\n1,2,3,${value}\n`));
    const left = async () => (await page.getByRole("rowheader").boundingBox()).x;
    const before = await left();
    await page.getByRole("gridcell").last().tap();
    assert((await page.locator("#rows .scroller").evaluate(({ scrollLeft }) => scrollLeft)) > 0);
    assert.deepEqual([await left(), await page.textContent("#rows .in-full .value")], [before, value]);
    await page.locator("#rows [role=columnheader]").last().tap();
    assert.equal(await page.textContent("#rows .in-full .value"), header);
  },
  { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true },
);

for (const [colorScheme, width] of [
  ["light", 1200],
  ["dark", 1200],
  ["light", 320],
  ["dark", 320],
]) {
  test(`${colorScheme} at ${width} px: axe finds nothing, and nothing scrolls sideways`, () =>
    visit(locked.url, { colorScheme, viewport: { width, height: 800 } }, async (page) => {
      const red = await page.evaluate(() => +getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
      assert.equal(red < 128 ? "dark" : "light", colorScheme);
      await page.fill("#key", "wrong");
      await page.keyboard.press("Enter");
      await page.locator("#key-note.bad").waitFor();
      await assertAccessible(page);

      await page.fill("#key", locked.key);
      const long = "W".repeat(120);
      const rows = [
        [long, "b", "due"],
        [`${long} `, "", "01/02/2024"],
      ];
      await choose(page, workbook(`${long}.xlsx`, Object.entries({ [long]: rows, other: rows })));
      await press(page, "other");
      await page.getByText("Set an option").click();
      await assertAccessible(page);
      await choose(page, SALES);
      await assertAccessible(page);
      await answered(page, () => page.getByRole("switch").check());
      await assertAccessible(page);

      await choose(page, PEOPLE);
      await choose(page, { ...PEOPLE_SCHEMA, name: `${long}.json` }, "#schema");
      await assertAccessible(page);
      await choose(page, COUNTS);
      await choose(page, COUNTS_SCHEMA, "#schema");
      await assertAccessible(page);
    }));
}
