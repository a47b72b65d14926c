// The page at `/`, as its user meets it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { answered, cells, choose, downloaded, file, newFolder, press } from "./rig.js";
import { serve, serveWithKey, visit, workbook, zip } from "./rig.js";

const [open, locked] = [await serve(), await serveWithKey()];
const onPage = (name, act, settings = {}) => test(name, () => visit(open.url, settings, act));

const ORDERS = file("orders.csv", "id,item,paid,due\n1,bolt,true,01/02/2024\n2,,false,03/04/2024\n");
const ORDER_CELLS = [
  ["2", "1", "bolt", "true", "01/02/2024"],
  ["3", "2", "null", "false", "03/04/2024"],
];
const STOCK = file("stock.csv", "id,count,due\n1,5,01/02/2024\n2,many,03/04/2024\nx,7,05/06/2024\n");
const fields = [{ name: "id", type: "integer" }, { name: "count", type: "integer" }, { name: "due" }];
const SCHEMA = file("stock.schema.json", JSON.stringify({ fields }));
const DAY_FIRST = "Day first (31/12)";
const MARKUP = `<img src=x onerror=alert(1)>"'&amp;`;

const sheetsNamed = (names) =>
  workbook(
    "book.xlsx",
    names.map((name, at) => [name, [["place"], [`sheet ${at + 1}`]]]),
  );
const names = (page) => page.locator("#rows thead bdi").allTextContents();
const facts = (page) => page.locator("#rows thead small").allTextContents();

/** Runs the page's curl command in a folder that holds only `files`, and gives what else is there afterwards. */
async function runCurl(page, files, { shell = "sh", env = {} } = {}) {
  const folder = newFolder();
  files.forEach(({ name, buffer }) => writeFileSync(join(folder, name), buffer));
  const command = await page.textContent("#curl");
  const { status } = spawnSync(shell, ["-c", command], { cwd: folder, env: { PATH: process.env.PATH, ...env } });
  const made = readdirSync(folder).filter((name) => !files.some((given) => given.name === name));
  return { status, made: made.map((name) => ({ name, bytes: readFileSync(join(folder, name)) })) };
}

onPage("a chosen file shows its rows, types and null counts", async (page) => {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click("#drop")]);
  await answered(page, () => chooser.setFiles(ORDERS));
  assert.deepEqual(await cells(page), ORDER_CELLS);
  assert.deepEqual(await names(page), ["id", "item", "paid", "due"]);
  assert.deepEqual(await facts(page), ["int · 0 nulls", "text · 1 null", "bool · 0 nulls", "text · 0 nulls"]);
});

onPage("a dropped file is read", async (page) => {
  const path = join(newFolder(), ORDERS.name);
  writeFileSync(path, ORDERS.buffer);
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  const drag = (type) => devtools.send("Input.dispatchDragEvent", { type, x: 600, y: 200, data });
  await drag("dragEnter");
  await drag("dragOver");
  await page.locator("body.dragging").waitFor();
  await answered(page, () => drag("drop"));
  assert.deepEqual(await cells(page), ORDER_CELLS);
  assert.equal(await page.locator("body.dragging").count(), 0);
});

onPage("an upload shows its progress, and no download can cut it short", async (page) => {
  await choose(page, ORDERS);
  const devtools = await page.context().newCDPSession(page);
  const network = { offline: false, latency: 0, downloadThroughput: -1 };
  const throttle = (uploadThroughput) =>
    devtools.send("Network.emulateNetworkConditions", { ...network, uploadThroughput });
  await devtools.send("Network.enable");
  await throttle(50_000);
  await page.setInputFiles("#file", file("long.csv", "id,note\n" + `1,${"x".repeat(1000)}\n`.repeat(2000)));
  await page.locator("#progress[value]:not([value='0'])").waitFor();
  assert.equal(await page.textContent("#status"), "Sending 1.9 MiB…");
  assert(await page.isDisabled("#download"));
  await answered(page, () => throttle(-1));
  assert.equal(await page.textContent("#rows .headline p"), "the first 100 of 2,000 rows, 2 columns");
  assert(await page.isHidden("#progress"));
});

onPage("one click settles an ambiguous date, and one takes that back", async (page) => {
  await choose(page, ORDERS);
  assert.match(await page.textContent(".notice.warning"), /ambiguous_date column "due"/);
  await press(page, DAY_FIRST);
  assert.equal((await cells(page))[0][4], "2024-02-01");
  assert.equal(await page.locator(".notice").count(), 0);
  await press(page, "Remove date_order: dmy");
  await press(page, "Month first (12/31)");
  assert.equal((await cells(page))[0][4], "2024-01-02");
});

onPage("one click picks a sheet, whatever it is called", async (page) => {
  const sheets = ["Spring", "1", "*", "a,b&c=d", "2"];
  await choose(page, sheetsNamed(sheets));
  for (const [at, name] of [...sheets.entries()].reverse()) {
    await press(page, name);
    assert.deepEqual(await cells(page), [["2", `sheet ${at + 1}`]]);
    assert.equal(await page.getByRole("button", { pressed: true }).textContent(), name);
  }
});

onPage("one click picks an archive's member", async (page) => {
  await choose(page, zip("both.zip", { "north.csv": "n\n1\n", "in/south.csv": "n\n2\n" }));
  await press(page, "in/south.csv");
  assert.deepEqual(await cells(page), [["2", "2"]]);
  await press(page, "north.csv");
  assert.deepEqual(await cells(page), [["2", "1"]]);
});

onPage("any option can be set", async (page) => {
  await choose(page, ORDERS);
  await page.click("summary");
  await page.selectOption("#option-name", "header");
  await page.fill("#option-value", "false");
  await press(page, "Set");
  assert.deepEqual((await cells(page))[0], ["1", "id", "item", "paid", "due"]);
});

onPage("a schema marks the cells that break it, and their rows can be skipped", async (page) => {
  const rejects = [
    ["3", 'manythe value "many" is not a whole number; write it like 42', ""],
    ["4", "", 'xthe value "x" is not a whole number; write it like 42'],
  ];
  await choose(page, STOCK);
  await choose(page, SCHEMA, "#schema");
  assert.match(await page.textContent(".refusal"), /schema_mismatch/);
  assert.deepEqual([await cells(page), await cells(page, "#rejects")], [[], rejects]);
  assert.deepEqual(await page.locator(".marked bdi").allTextContents(), ["many", "x"]);
  await press(page, "Skip the bad rows");
  assert.deepEqual([await cells(page), await cells(page, "#rejects")], [[["2", "1", "5", "01/02/2024"]], rejects]);
  await press(page, "Remove schema: stock.schema.json");
  assert.deepEqual([(await cells(page)).length, await cells(page, "#rejects")], [3, []]);
});

onPage("every download is the API's answer", async (page) => {
  const long = file("long.csv", ORDERS.buffer + "9007199254740993,nut,true,05/06/2024\n".repeat(150));
  await choose(page, long);
  await press(page, DAY_FIRST);
  const offered = await page.locator("#output option").evaluateAll((all) => all.map(({ value }) => value));
  const { outputs } = await (await fetch(`${open.url}/v1/formats`)).json();
  assert.deepEqual(offered.toSorted(), outputs.map(({ name }) => name).toSorted());
  // A report holds the time that the job took. Binary outputs embed theirs, so they are read back first.
  const untimed = async (output, body) => {
    if (!["arrow", "parquet"].includes(output)) return body.toString().replace(/"usage":\{.*?\}/, "");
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

onPage("a download that fails says so, and can be tried again", async (page) => {
  await choose(page, ORDERS);
  await page.route(/output=csv/, (route) => route.fulfill({ status: 502, body: "<h1>Bad gateway</h1>" }), { times: 1 });
  await press(page, "Download");
  assert.match(await page.textContent(".refusal"), /status 502/);
  await downloaded(page);
  assert.deepEqual([await page.locator(".refusal").count(), await cells(page)], [0, ORDER_CELLS]);
});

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
    const schema = file(`${name}.json`, '{"fields": [{"name": "place"}]}');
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

test("a key is asked for, checked, used, and neither shown nor stored", () =>
  visit(locked.url, { permissions: ["clipboard-read", "clipboard-write"] }, async (page) => {
    await page.getByText("This server needs a key").waitFor();
    await choose(page, ORDERS);
    await page.fill("#key", locked.key.slice(0, -8) + "00000000");
    await press(page, "Use this key");
    assert.match(await page.textContent(".refusal"), /unauthorized/);
    assert.deepEqual(await cells(page), []);
    await page.fill("#key", ` ${locked.key} `);
    await press(page, "Use this key");
    await page.getByText("The key works").waitFor();
    assert.deepEqual(await cells(page), ORDER_CELLS);

    const made = [await downloaded(page)];
    assert.deepEqual(await runCurl(page, [ORDERS], { env: { KEY: locked.key } }), { status: 0, made });
    await page.click("#copy");
    await page.getByText("Copied").waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), await page.textContent("#curl"));
    assert(!(page.url() + (await page.content())).includes(locked.key.slice(-32)));
    assert.deepEqual(await page.context().storageState({ indexedDB: true }), { cookies: [], origins: [] });
    assert.equal(await page.evaluate(() => sessionStorage.length), 0);
    await page.reload();
    await page.getByText("This server needs a key").waitFor();
    assert.equal(await page.inputValue("#key"), "");
  }));

test("a refusal explains itself", async () => {
  const server = await serve(["--max-upload", "1KiB"]);
  await visit(server.url, {}, async (page) => {
    await choose(page, ORDERS);
    await choose(page, file("photo.bin", [0, 1, 2, 255, 254, 0, 0, 7]));
    assert.match(await page.textContent(".refusal"), /This kind of file is not read.*unsupported_format.*one of csv/);
    assert.deepEqual([await cells(page), await page.isDisabled("#download")], [[], true]);
    await choose(page, file("long.csv", "n\n" + "1\n".repeat(4_000_000)));
    assert.match(await page.textContent(".refusal"), /upload_too_large.*1\.0 KiB/);
    await server.stop();
    await page.setInputFiles("#file", ORDERS);
    await page.getByText("The service did not answer").waitFor();
  });
});

onPage("the keyboard alone does the whole job", async (page) => {
  const focused = () => page.evaluate(() => (document.activeElement.labels?.[0] ?? document.activeElement).innerText);
  const tabTo = async (text) => {
    for (let presses = 0; presses < 12; presses++) {
      await page.keyboard.press("Tab");
      if (!(await focused()).startsWith(text)) continue;
      const ring = page.locator(":focus:not(.unseen), label:has(> :focus)");
      return assert.equal(await ring.evaluate((element) => getComputedStyle(element).outlineStyle), "solid");
    }
    assert.fail(`Tab does not reach ${text}`);
  };
  const enter = () => page.keyboard.press("Enter");
  const chooser = page.waitForEvent("filechooser");
  await tabTo("Drop a file");
  await enter();
  const archive = zip("both.zip", { "april.csv": "due\nsoon\n", "may.csv": "n,due\n1,01/02/2024\n" });
  await answered(page, async () => (await chooser).setFiles(archive));
  await tabTo("may.csv");
  await answered(page, enter);
  assert.equal(await focused(), "may.csv");
  await tabTo(DAY_FIRST);
  await answered(page, enter);
  assert.equal(await focused(), "Set an option");
  await tabTo("Download");
  assert.match((await downloaded(page, enter)).bytes.toString(), /^n,due\s+1,2024-02-01\s+$/);
  assert.equal(await focused(), "Download");
});

for (const [colorScheme, width] of [
  ["light", 1200],
  ["dark", 1200],
  ["light", 320],
  ["dark", 320],
]) {
  test(`${colorScheme} at ${width} px: axe finds nothing, and nothing scrolls sideways`, () =>
    visit(locked.url, { colorScheme, viewport: { width, height: 800 } }, async (page) => {
      await page.evaluate(axe.source);
      const inspect = async () => {
        const { violations } = await page.evaluate(() =>
          window.axe.run({ preload: false, resultTypes: ["violations"] }),
        );
        assert.deepEqual(
          violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
          [],
        );
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
      };
      const red = await page.evaluate(() => +getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
      assert.equal(red < 128 ? "dark" : "light", colorScheme);
      await page.fill("#key", locked.key);
      await inspect();
      await page.keyboard.press("Enter");
      const long = "W".repeat(120);
      const rows = [
        [long, "b", "due"],
        [long, "", "01/02/2024"],
      ];
      await choose(
        page,
        workbook(`${long}.xlsx`, [
          [long, rows],
          ["other", rows],
        ]),
      );
      await press(page, "other");
      await page.click("summary");
      await inspect();
      await choose(page, STOCK);
      await inspect();
      await choose(page, { ...SCHEMA, name: `${long}.json` }, "#schema");
      await inspect();
    }));
}

onPage("markup in values and names stays text", async (page) => {
  const rows = [
    [MARKUP, "__proto__", "_row", "constructor"],
    [`</script>${MARKUP}`, "a", "b", "c\u202ed"],
  ];
  await choose(
    page,
    workbook(`${MARKUP}.xlsx`, [
      ["first", [["n"], ["x"]]],
      [MARKUP, rows],
    ]),
  );
  await press(page, MARKUP);
  assert.equal(await page.textContent("#file-name"), `${MARKUP}.xlsx`);
  assert.deepEqual(await names(page), [MARKUP, "__proto__", "_row_2", "constructor"]);
  assert.deepEqual(await cells(page), [["2", `</script>${MARKUP}`, "a", "b", "c\\u{202e}d"]]);
  assert.equal(await page.locator("img").count(), 0);
  const fields = rows[0].map((name) => ({ name, type: name === MARKUP ? "integer" : "string" }));
  await choose(page, file(`${MARKUP}.json`, JSON.stringify({ fields: fields.slice(0, 2) })), "#schema");
  assert.match(await page.textContent(".refusal"), /<img src=x/);
  assert.equal(await page.textContent(".marked bdi"), `</script>${MARKUP}`);
  assert.equal(await page.locator("img").count(), 0);
});

onPage("numbers keep every digit", async (page) => {
  const numbers = ["9007199254740993", "0.1234567890123456789", "0.30000000000000004", "[12345678901234567891]"];
  await choose(page, file("numbers.json", `[{${numbers.map((number, at) => `"c${at}": ${number}`)}}]`));
  assert.deepEqual(await cells(page), [["1", ...numbers]]);
});

onPage("the policy stops injected markup, scripts and requests", async (page, faults) => {
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b>")),
    /TrustedHTML/,
  );
  await assert.rejects(
    page.evaluate((url) => fetch(url, { mode: "no-cors" }), `${locked.url}/healthz`),
    /Failed to fetch/,
  );
  // As if the server had let a script into the document.
  await page.route(`${open.url}/?injected`, async (route) => {
    const response = await route.fetch();
    const body = (await response.text()).replace("<main>", "<main><script id=injected>window.ran = true</script>");
    await route.fulfill({ response, body });
  });
  await page.goto(`${open.url}/?injected`);
  await choose(page, ORDERS);
  assert.deepEqual([await page.locator("#injected").count(), await page.evaluate(() => window.ran)], [1, undefined]);
  assert.deepEqual(faults.splice(0), ["require-trusted-types-for", "connect-src", "script-src-elem"]);
});
