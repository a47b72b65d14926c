// The page at `/`: downloads, and the curl command that gives the same.

import assert from "node:assert/strict";
import { downloaded, file } from "./rig.js";
import { cells, choose, named, onPage, open, press, runCurl, schemaOf, sheetsNamed } from "./workbench.js";
import { DAY_FIRST, ORDER_CELLS, ORDERS } from "./workbench.js";

onPage("every download is the API's answer", async (page) => {
  const long = file("long.csv", ORDERS.buffer + "9007199254740993,nut,true,05/06/2024\n".repeat(150));
  await choose(page, long);
  await press(page, DAY_FIRST);
  const offered = await page.locator("#output option").evaluateAll((all) => all.map(({ value }) => value));
  const { outputs } = await (await fetch(`${open.url}/v1/formats`)).json();
  assert.deepEqual(offered.toSorted(), outputs.map(({ name }) => name).toSorted());
  // A report holds the time that the job took. Binary outputs embed a time too, so they are read back first.
  const untimed = async (output, body) => {
    if (!["arrow", "parquet", "xlsx"].includes(output)) return body.toString().replace(/"usage":\{.*?\}/, "");
    const answer = await fetch(`${open.url}/v1/ingest?big_ints=string`, { method: "POST", body });
    const { file, columns, rows } = await answer.json();
    return [file.format, columns, rows];
  };
  for (const output of offered) {
    const body = new FormData();
    body.append("file", new Blob([long.buffer]), long.name);
    const answer = await fetch(`${open.url}/v1/ingest?date_order=dmy&output=${output}`, { method: "POST", body });
    await page.selectOption("#output", output);
    const [got, wanted] = [(await downloaded(page)).bytes, Buffer.from(await answer.arrayBuffer())];
    assert.deepEqual(await untimed(output, got), await untimed(output, wanted), output);
  }
});

onPage("the guard against formulas is explained, and can be turned off", async (page) => {
  const phones = file("phones.csv", "name,phone\nAda,+46 8 123 45\n");
  const guard = page.getByLabel("put ' before text that a spreadsheet would run");
  await choose(page, phones);
  assert.match((await downloaded(page)).bytes.toString(), /Ada,"'\+46 8 123 45"/);
  await guard.uncheck();
  const plain = await downloaded(page);
  assert.match(plain.bytes.toString(), /Ada,\+46 8 123 45/);
  assert.deepEqual((await runCurl(page, [phones])).made, [plain]);
  await page.selectOption("#output", "parquet");
  assert(await guard.isHidden());
});

onPage("a second download leaves the first running, and each sheet has its own name", async (page) => {
  const held = new Promise((resolve) => page.route(/table=North&output=csv/, resolve));
  await choose(page, sheetsNamed(["South", "North"]));
  await press(page, "North");
  await page.click("#download");
  const route = await held;
  await press(page, "South");
  const second = await downloaded(page);
  assert(await page.getByRole("progressbar", { name: "book.North.rows.csv" }).isVisible());
  const first = await downloaded(page, () => route.continue());
  assert.deepEqual(
    [first, second].map(({ name, bytes }) => [name, bytes.toString()]),
    [
      ["book.North.rows.csv", "place\r\nsheet 2\r\n"],
      ["book.South.rows.csv", "place\r\nsheet 1\r\n"],
    ],
  );
  assert.equal(await page.getByRole("progressbar").count(), 0);
});

for (const [status, words] of [
  [502, /status 502/],
  [200, /something else answered/],
]) {
  onPage(
    `a proxy's page with status ${status} is not saved as rows, and the download can be tried again`,
    async (page) => {
      await choose(page, ORDERS);
      await page.route(/output=csv/, (route) => route.fulfill({ status, body: "<h1>Proxy</h1>" }), { times: 1 });
      await page.click("#download");
      assert.match(await page.textContent("#row-transfers .refusal"), words);
      assert.deepEqual(await cells(page), ORDER_CELLS);
      assert.match((await downloaded(page, () => named(page, "Try again").click())).bytes.toString(), /^id,item/);
      assert.equal(await page.locator(".refusal").count(), 0);
    },
  );
}

onPage("the curl command gives the same rows and runs nothing else, whatever the names", async (page) => {
  const hostile = [
    "plain",
    "a'; touch ran; '",
    "$(touch ran)`touch ran`",
    'a";type=x,b\\',
    "-o ran",
    "@<{a,b}[1-2]*! é",
  ];
  for (const name of hostile) {
    const book = { ...sheetsNamed(["first", name]), name: `${name}.xlsx` };
    const schema = schemaOf([{ name: "place" }], `${name}.json`);
    await choose(page, book);
    await choose(page, schema, "#schema");
    await press(page, name);
    const rows = await downloaded(page);
    assert.match(rows.bytes.toString(), /sheet 2/);
    for (const shell of ["sh", "bash"]) {
      assert.deepEqual(await runCurl(page, [book, schema], { shell }), { status: 0, made: [rows] }, name);
    }
  }
});

onPage("the curl command holds no control character, which a terminal would obey", async (page) => {
  const orders = { ...ORDERS, name: "a\x1b[201~\x03\ntouch ran\n.csv" };
  await choose(page, orders);
  assert.doesNotMatch(await page.textContent("#curl"), /\p{Cc}/u);
  assert.deepEqual((await runCurl(page, [orders])).made, []);
});
