// examples/browser-upload, from a customer's workbook to the rows in its database.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { becomes, click, review, sees, select, send, type, verdictIs } from "./customer.js";
import { file, newFolder, serveWithKey, start, visit, workbook } from "./rig.js";

// Each server must know the other's address, so one port is chosen beforehand.
const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
const rowgate = await serveWithKey(["--cors-origins", `http://127.0.0.1:${port}`]);
await once(probe.close(), "close");
const script = fileURLToPath(new URL("../../examples/browser-upload/app.py", import.meta.url));
const DATABASE = join(newFolder(), "orders.db");
const app = await start("python3", [script], { KEY: rowgate.key, URL: rowgate.url, PORT: port, DATABASE });

/** The stored orders whose ids are from `least` to `most`. */
function stored(least, most) {
  const query = `SELECT * FROM orders WHERE id BETWEEN ${least} AND ${most} ORDER BY id`;
  const print =
    "import json, sqlite3, sys; print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))";
  return JSON.parse(execFileSync("python3", ["-c", print, DATABASE, query]));
}

/** 300 true orders, as the database should hold them. */
const ORDERS = Array.from({ length: 300 }, (_, at) => [
  1001 + at,
  `buyer${at}@shop.invalid`,
  at % 5 < 2 ? "paid" : "open",
  `${1000 + at}.50`,
  `2024-03-${`${1 + (at % 28)}`.padStart(2, "0")}`,
]);

/** The orders as a customer keeps them, from row 3 on. 120 have a status of the customer's own, and three have typos. */
function ordersWorkbook() {
  const money = (amount) => `$${Number(amount).toLocaleString("en", { minimumFractionDigits: 2 })}`;
  const rows = ORDERS.map(([id, email, status, total, day]) => [
    `${id}`,
    email,
    status.replace("paid", "settled"),
    money(total),
    day.split("-").reverse().join("/"),
    "web",
  ]);
  rows[2][1] = "buyer2 at shop";
  rows[3][3] = "a thousand";
  rows[4][0] = "1001";
  const sum = ORDERS.reduce((sum, order) => sum + Number(order[3]), 0);
  const header = ["Order No.", "Buyer e-mail", "STATUS*", "Amount due", "Date", "Channel"];
  return workbook("March.xlsx", [
    ["Cover", [["Orders in March"], ["Prepared by the sales desk for the accounts department."]]],
    ["Orders", [["Orders in March"], header, ...rows, ["Total", "", "", money(sum), "", ""]]],
    [
      "Returns",
      [
        ["Slip", "Reason"],
        ["1", "late"],
      ],
    ],
  ]);
}

test("a messy workbook is sent once, outlives a killed server, and becomes the right rows", () =>
  visit(app.url, { others: [rowgate.url] }, async (page) => {
    const uploads = [];
    page.on("request", (request) => request.method() === "PUT" && uploads.push(request));
    await send(page, ordersWorkbook());
    await click(page, "Orders");
    await click(page, "Use “Buyer e-mail”");
    await page.getByLabel("Total").selectOption({ label: "Amount due – $1,000.50" });
    await click(page, "Review the rows");
    await click(page, "Day first (31/12)");
    await verdictIs(page, "123 rows to fix, 177 ready");
    await sees(page, "We left out 1 row of totals or notes, from row 303.");

    await type(page, 5, 1, "buyer2@shop.invalid");
    await verdictIs(page, "122 rows to fix, 178 ready");
    await rowgate.stop();
    await type(page, 6, 3, "$1,003.50");
    await sees(page, "We cannot reach the server");
    await rowgate.restart();
    await verdictIs(page, "121 rows to fix, 179 ready");
    await page.reload();
    await verdictIs(page, "121 rows to fix, 179 ready");

    await select(page, 7, 0);
    await sees(page, "Row 3 has the same Order.");
    await click(page, "Leave row out");
    await verdictIs(page, "120 rows to fix, 179 ready");
    await select(page, 3, 2);
    await click(page, "Replace everywhere");
    await page.getByLabel("Replace every “settled” in Status with").fill("paid");
    await click(page, "Replace all");
    await click(page, "Import 299 rows");
    await sees(page, "299 rows were imported.");

    await becomes(() => stored(1000, 1999), ORDERS.toSpliced(4, 1));
    assert.equal(uploads.length, 1);
    assert.match(uploads[0].headers().authorization, /^Bearer rgi_/);
  }));

test("the application stores rows only once rowgate says that they are confirmed, and only once", () =>
  visit(app.url, { others: [rowgate.url] }, async (page) => {
    await review(page, file("one.csv", "id,email,total\n1,one@shop.invalid,5\n"));
    const asked = page.waitForResponse(`${app.url}/`);
    await page.evaluate(() => dispatchEvent(new CustomEvent("confirmed")));
    await asked;
    assert.deepEqual(stored(1, 1), []);

    await click(page, "Import 1 row");
    await sees(page, "Import complete");
    const answers = await Promise.all([1, 2, 3].map(() => fetch(app.url)));
    assert(answers.every(({ ok }) => ok));
    assert.deepEqual(stored(1, 1), [[1, "one@shop.invalid", null, "5.00", null]]);
    await page.reload();
    await sees(page, "Choose your file");
  }));

test("the application stores no import that it did not issue", async () => {
  const ask = async (method, path, token, body) => {
    const answer = await fetch(rowgate.url + path, { method, headers: { Authorization: `Bearer ${token}` }, body });
    assert(answer.ok);
    return answer.json();
  };
  const { id, token } = await ask("POST", "/v1/imports", rowgate.key, "{}");
  await ask(
    "PUT",
    `/v1/imports/${id}/file`,
    token,
    "id,email,status,total,day\n2,two@shop.invalid,open,5,2024-03-01\n",
  );
  await ask("GET", `/v1/imports/${id}?wait=60`, token);
  await ask("POST", `/v1/imports/${id}/confirm`, token);
  assert((await fetch(app.url)).ok);
  assert.deepEqual(stored(2, 2), []);
});
