// The importer when something comes between it and the server: a lost answer, another tab, the end of the import.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { click, gridIs, review, sees, select, send, type, verdictIs } from "./customer.js";
import { MOST_READS, STOCK, confirmedRows, csv, importing, withKey } from "./importing.js";

const TERMS = { schema: STOCK };
const FAULTY = csv("sku,count", "a,x", "b,y", "c,z");
const counts = (rows) => rows.map(({ count }) => count);

/** Lets `meddle` answer the first PATCH in the server's place. */
function onFirstPatch(page, meddle) {
  let isFirst = true;
  return page.route(/v1\/imports/, (route) => {
    if (route.request().method() !== "PATCH" || !isFirst) return route.continue();
    isFirst = false;
    return meddle(route);
  });
}

importing("a reload goes on where the customer was, and can still undo", TERMS, async (page) => {
  await review(page, FAULTY);
  await type(page, 2, 1, "1");
  await verdictIs(page, "2 rows to fix, 1 ready");
  await page.reload();
  await gridIs(page, [
    ["3", "b", "y", ""],
    ["4", "c", "z", ""],
  ]);
  await click(page, "Undo");
  await verdictIs(page, "3 rows to fix, 0 ready");
});

importing("edits that are made while the server is busy all arrive, together", TERMS, async (page, id) => {
  await review(page, FAULTY);
  const { revision } = await withKey(`/v1/imports/${id}`);
  const typing = new EventEmitter();
  const typed = once(typing, "done");
  await onFirstPatch(page, async (route) => {
    await typed;
    await route.fulfill({ status: 503, headers: { "Retry-After": "1" }, json: { code: "busy" } });
  });
  await type(page, 2, 1, "1\n2\n3");
  typing.emit("done");
  await verdictIs(page, "3 rows ready");
  assert.equal((await withKey(`/v1/imports/${id}`)).revision, revision + 2);
  assert.deepEqual(counts(await confirmedRows(page, id)), [1, 2, 3]);
});

importing("an edit whose answer is lost is not taken for another tab's", TERMS, async (page, id) => {
  await review(page, FAULTY);
  await onFirstPatch(page, async (route) => {
    await route.fetch();
    await route.abort();
  });
  await type(page, 2, 1, "1\n2\n3");
  await verdictIs(page, "3 rows ready");
  assert.equal(await page.getByRole("alert").textContent(), "");
  assert.deepEqual(counts(await confirmedRows(page, id)), [1, 2, 3]);
});

importing("a fault of the server's loses no edit", TERMS, async (page) => {
  await review(page, FAULTY);
  await onFirstPatch(page, (route) => route.fulfill({ status: 500, body: "A proxy's page" }));
  await type(page, 2, 1, "1");
  await click(page, "Try again");
  await verdictIs(page, "2 rows to fix, 1 ready");
});

importing("a verdict does not take a row from one who is typing in it", TERMS, async (page) => {
  await review(page, FAULTY);
  const typing = new EventEmitter();
  const typed = once(typing, "done");
  await onFirstPatch(page, (route) => typed.then(() => route.continue()));
  await select(page, 2, 1);
  for (const key of ["1", "Tab", "u", "s"]) await page.keyboard.press(key);
  await Promise.all([page.waitForResponse(/review\?/), typing.emit("done")]);
  await verdictIs(page, "2 rows to fix, 1 ready");
  await page.keyboard.type("ed\n");
  await click(page, "All rows");
  await gridIs(page, [
    ["2", "a", "1", "used"],
    ["3", "b", "y", ""],
    ["4", "c", "z", ""],
  ]);
});

importing("a tab that is behind neither overwrites nor confirms another's change", TERMS, async (page, id) => {
  await review(page, csv("sku,count", "a,1", "b,2"));
  const other = await page.context().newPage();
  await other.goto(page.url());
  await click(other, "Review the rows");
  await type(other, 2, 1, "10");
  await verdictIs(other, "2 rows ready");

  await type(page, 3, 1, "99");
  await sees(page, "changed in another tab");
  await gridIs(page, [
    ["2", "a", "10", ""],
    ["3", "b", "2", ""],
  ]);
  await type(page, 3, 1, "20");
  await verdictIs(page, "2 rows ready");

  await click(other, "Import 2 rows");
  await sees(other, "changed in another tab");
  assert.equal((await withKey(`/v1/imports/${id}`)).status, "review");
  await gridIs(other, [
    ["2", "a", "10", ""],
    ["3", "b", "20", ""],
  ]);
  assert.deepEqual(counts(await confirmedRows(other, id)), [10, 20]);
});

importing("an import that has been read too often says so, for an edit and for a file", TERMS, async (page) => {
  await review(page, FAULTY);
  await page.locator("rowgate-importer").evaluate(async (element, reads) => {
    const [server, id, token] = ["server", "import-id", "token"].map((name) => element.getAttribute(name));
    const request = { method: "PATCH", headers: { Authorization: `Bearer ${token}` } };
    for (let read = 1; read < reads; read++) await fetch(`${server}/v1/imports/${id}`, request);
  }, MOST_READS);
  await page.reload();
  await click(page, "Review the rows");
  await type(page, 2, 1, "1");
  await sees(page, "cannot be changed any more");
  await page.reload();
  await click(page, "Back");
  await send(page, FAULTY);
  await sees(page, "cannot be changed any more");
});

importing("an import that has ended says so, and fires closed", TERMS, async (page, id) => {
  await review(page, FAULTY);
  await page.evaluate(() => addEventListener("closed", ({ detail }) => (window.detail = detail)));
  await withKey(`/v1/imports/${id}`, "DELETE");
  await type(page, 2, 1, "1");
  await sees(page, "This import is closed");
  assert.deepEqual(await page.evaluate(() => window.detail), { id });
});

importing("new attributes start another import", TERMS, async (page) => {
  await review(page, FAULTY);
  const next = await withKey("/v1/imports", "POST", TERMS);
  await page.locator("rowgate-importer").evaluate((element, { id, token }) => {
    element.setAttribute("import-id", id);
    element.setAttribute("token", token);
  }, next);
  await review(page, csv("sku,count", "z,9"));
  assert.deepEqual(counts(await confirmedRows(page, next.id)), [9]);
});
