// The importer for every customer and every page: keyboard, screen reader, phone, words, colours, and hostile text.

import assert from "node:assert/strict";
import { becomes, cell, click, control, gridIs, review, sees, select, send, type, verdictIs } from "./customer.js";
import { STOCK, csv, importing } from "./importing.js";
import { assertAccessible, workbook } from "./rig.js";

const TERMS = { schema: STOCK };

for (const [colorScheme, width] of [
  ["light", 1200],
  ["dark", 1200],
  ["light", 320],
  ["dark", 320],
]) {
  const settings = { colorScheme, viewport: { width, height: 800 } };
  importing(
    `${colorScheme} at ${width} px: axe finds nothing at any step`,
    TERMS,
    async (page) => {
      await sees(page, "Choose your file");
      const red = await page
        .locator(".frame")
        .evaluate((frame) => +getComputedStyle(frame).backgroundColor.match(/\d+/)[0]);
      assert.equal(red < 128 ? "dark" : "light", colorScheme);
      await assertAccessible(page);
      const rows = [
        ["Article code", "count", "state"],
        ["a", "$1", "new"],
        ["b", "2", "worn"],
      ];
      await send(
        page,
        workbook("stock.xlsx", [
          ["Stock", rows],
          ["Other", [["x"], ["1"]]],
        ]),
      );
      await sees(page, "Choose a column for Article.");
      await assertAccessible(page);
      await click(page, "Use “Article code”");
      await click(page, "Review the rows");
      await select(page, 3, 2);
      await assertAccessible(page);
      await click(page, "Edit");
      await assertAccessible(page);
      await page.keyboard.press("Escape");
      await click(page, "Replace everywhere");
      await assertAccessible(page);
      await click(page, "Cancel");
      await click(page, "Leave out all rows to fix");
      await sees(page, "There are no rows to show.");
      await assertAccessible(page);
      await click(page, "Undo");
      await type(page, 2, 1, "1");
      await type(page, 3, 2, "used");
      await click(page, "Import 2 rows");
      await sees(page, "Import complete");
      await assertAccessible(page);
    },
    settings,
  );
}

importing("the keyboard alone goes from the file to the end, and the focus is never lost", TERMS, async (page) => {
  const focused = () => page.locator("rowgate-importer :focus");
  async function tabTo(target, key = "Tab") {
    await target.waitFor();
    for (let presses = 0; !(await target.and(focused()).count()); presses++) {
      assert(presses < 20, `the keyboard does not reach ${target}`);
      await page.keyboard.press(key);
    }
  }
  const press = async (name, key) => {
    await tabTo(control(page, name), key);
    await page.keyboard.press("Enter");
  };
  const spokenCell = () => page.getByRole("grid").evaluate((grid) => grid.ariaActiveDescendantElement?.textContent);

  await tabTo(page.locator("input[type=file]"));
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.keyboard.press("Space")]);
  await chooser.setFiles(csv("Article code,count,state", "a,x,worn", "b,2,new", "c,y,new"));
  await becomes(() => focused().allTextContents(), ["Match your columns"]);
  await press("Use “Article code”");
  await verdictIs(page, "2 rows to fix, 1 ready");
  assert.equal(await focused().getAttribute("name"), "sku");
  await press("Review the rows");
  assert.equal(await focused().textContent(), "Review your rows");

  await becomes(spokenCell, "xEnter a whole number.");
  await tabTo(page.getByRole("grid"));
  await page.keyboard.type("7");
  await page.keyboard.press("Tab");
  assert.equal(await spokenCell(), "wornUse new or used.");
  await page.keyboard.type("mistake");
  await page.keyboard.press("Escape");
  assert.equal(await spokenCell(), "wornUse new or used.");
  await verdictIs(page, "2 rows to fix, 1 ready");
  await press("Next problem", "Shift+Tab");
  await becomes(spokenCell, "yEnter a whole number.");
  await press("Leave row out");
  await verdictIs(page, "1 row to fix, 1 ready");
  await page.keyboard.press("Control+z");
  await verdictIs(page, "2 rows to fix, 1 ready");
  await press("Leave out all rows to fix");
  await verdictIs(page, "1 row ready");
  await press("Import 1 row");
  await becomes(() => focused().allTextContents(), ["Import complete"]);
});

importing("markup in cells, headers and names is only text", TERMS, async (page) => {
  const markup = (what) => `<img src=x onerror=alert('${what}')>`;
  const rows = [
    [markup("header"), "count"],
    [markup("cell"), markup("bad")],
    ["a\u202eb", "<script>alert(1)</script>"],
  ];
  const assertInert = async () => assert.equal(await page.locator("rowgate-importer :is(img, script)").count(), 0);
  await send(
    page,
    workbook(`${markup("file")}.xlsx`, [
      [markup("sheet"), rows],
      ["Other", [["x"], ["1"]]],
    ]),
  );
  for (const what of ["file", "sheet"]) await sees(page, markup(what));
  await page.getByLabel("Article").selectOption("1");
  await sees(page.locator(".samples"), markup("cell"));
  await assertInert();
  await click(page, "Review the rows");
  await gridIs(page, [
    ["2", ...rows[1], ""],
    ["3", "a\\u{202e}b", rows[2][1], ""],
  ]);
  await select(page, 2, 1);
  await click(page, "Replace everywhere");
  await sees(page.getByRole("dialog"), markup("bad"));
  await assertInert();
});

importing("a long cell can be read in full, and keeps its line breaks through an edit", TERMS, async (page) => {
  const long = `${"long ".repeat(100)}\nend`;
  await review(page, csv("sku,count", `"${long}",1`));
  await select(page, 2, 0);
  assert.equal(await page.locator(".in-full .value").textContent(), long.replace("\n", "↵"));
  await cell(page, 2, 0).click();
  assert.equal(await page.getByLabel("Row 2, Article").inputValue(), long);
});

importing("every word and colour can be replaced", TERMS, async (page) => {
  await sees(page, "Choose your file");
  await page.locator("rowgate-importer").evaluate((element) => {
    const marked = Object.keys(element.words).map((name) => [name, "§"]);
    element.words = {
      ...Object.fromEntries(marked),
      reason: (text) => text,
      reason_enum: (values) => values.join("§"),
    };
    element.style.setProperty("--rowgate-accent", "rgb(90, 20, 160)");
    element.style.setProperty("--rowgate-error", "rgb(150, 0, 70)");
  });
  // What is left is the schema's words and the file's.
  const ownWords = () =>
    page.locator(".frame").evaluate((frame) => {
      const labels = [...frame.querySelectorAll("[aria-label]")].map(({ ariaLabel }) => ariaLabel);
      const words = [frame.innerText, ...labels].join(" ").match(/[a-z]{2,}/gi);
      return words.filter((word) => !/^(Article|In|stock|State|csv|sku|count|state|worn|new|used)$/.test(word));
    });
  assert.deepEqual(await ownWords(), []);
  await send(page, csv("sku,count,state", "a,$1,worn"));
  await page.locator(".matching").waitFor();
  assert.deepEqual(await ownWords(), []);
  const colour = (locator, property) => locator.evaluate((part, name) => getComputedStyle(part)[name], property);
  assert.equal(await colour(page.locator(".primary"), "backgroundColor"), "rgb(90, 20, 160)");
  await page.locator(".primary").click();
  assert.equal(await colour(page.getByText("new§used"), "color"), "rgb(150, 0, 70)");
  assert.deepEqual(await ownWords(), []);
});
