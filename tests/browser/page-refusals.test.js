// The page at `/` when something stands in the way: a key, a limit, the network, or a hostile file.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { downloaded, file, serve, serveWithKey, visit, workbook } from "./rig.js";
import { cells, choose, folderOf, headers, named, onPage, open, press, remedies, runCurl } from "./workbench.js";
import { ORDER_CELLS, ORDERS, schemaOf } from "./workbench.js";

const locked = await serveWithKey();

const MARKUP = `<img src=x onerror=alert(1)>"'&amp;`;
const MACROS = file("macros.xls", readFileSync(new URL("../../fixtures/hostile/excel/vba.xls", import.meta.url)));

test("a key is asked for, checked, used, and neither shown nor stored", () =>
  visit(locked.url, { permissions: ["clipboard-read", "clipboard-write"] }, async (page) => {
    await page.getByText("This server needs a key").waitFor();
    await choose(page, ORDERS);
    await page.fill("#key", locked.key.slice(0, -8) + "00000000");
    await press(page, "Use this key");
    assert.match(await page.textContent("#key-note.bad"), /^This key does not work: [^`]+$/);
    assert.deepEqual([await cells(page), await page.getAttribute("#key", "aria-invalid")], [[], "true"]);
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

test("a key that is pasted and not confirmed is used all the same", () =>
  visit(locked.url, {}, async (page) => {
    await page.fill("#key", locked.key);
    assert.match(await page.textContent("#key-note"), /not checked yet/);
    await choose(page, ORDERS);
    assert.deepEqual(await cells(page), ORDER_CELLS);
    assert.match(await page.textContent("#key-note.good"), /The key works/);
  }));

test("a key without `ingest` is not said to work", async () => {
  const server = await serveWithKey([], ["--action", "read"]);
  await visit(server.url, {}, async (page) => {
    await page.fill("#key", server.key);
    await page.keyboard.press("Enter");
    assert.match(await page.textContent("#key-note.bad"), /may not read files.* with ingest\.$/);
  });
});

test("a refusal explains itself", async () => {
  const server = await serve(["--max-upload", "1KiB"]);
  await visit(server.url, {}, async (page) => {
    await choose(page, ORDERS);
    await choose(page, file("photo.bin", [0, 1, 2, 255, 254, 0, 0, 7]));
    assert.match(await page.textContent(".refusal"), /This kind of file is not read.*unsupported_format.*one of csv/);
    assert.deepEqual([await cells(page), await page.isDisabled("#download"), await remedies(page)], [[], true, []]);
    await choose(page, file("long.csv", "n\n" + "1\n".repeat(4_000_000)));
    assert.match(await page.textContent(".refusal"), /upload_too_large.*1\.0 KiB/);
  });
});

onPage("macros are not offered to be ignored where that is forbidden", async (page) => {
  await choose(page, MACROS);
  assert.match(await page.textContent(".refusal"), /active_content.*only saving a copy will do/);
  assert.deepEqual(await remedies(page), []);
});

test("macros can be ignored with a click where that is allowed", async () => {
  const terms = { allows: "active_ignore", for: "local", owner: "tests", reason: "Price lists", review: "2099-01-01" };
  const lines = Object.entries(terms).map(([name, value]) => `${name} = "${value}"`);
  const config = file("rowgate.toml", ["[[exception]]", ...lines].join("\n"));
  const server = await serve(["--config", join(folderOf([config]), config.name)]);
  await visit(server.url, {}, async (page) => {
    await choose(page, MACROS);
    await press(page, "Read only the plain values");
    assert.match(await page.textContent(".notice.warning"), /active_ignored/);
    assert.notDeepEqual(await cells(page), []);
  });
});

const COUNTS_AS_ROWS = { "Rowgate-Reject-Count": "0" };
for (const [failure, answer, words] of [
  ["a connection that fails", (route) => route.abort(), /the connection failed/],
  ["a 200 from something else", (route) => route.fulfill({ body: "<h1>Sign in</h1>" }), /something else answered/],
  ["a 200 that is no JSON", (route) => route.fulfill({ headers: COUNTS_AS_ROWS, body: "{" }), /something else/],
]) {
  onPage(`${failure} is no refusal, and can be tried again`, async (page) => {
    await page.route(/v1\/ingest/, answer, { times: 1 });
    await page.setInputFiles("#file", ORDERS);
    assert.match(await page.textContent(".refusal"), words);
    assert.match(await page.textContent("#status"), /no answer$/);
    await press(page, "Try again");
    assert.deepEqual(await cells(page), ORDER_CELLS);
  });
}

onPage("a list of options that did not come can be asked for again", async (page) => {
  await page.route(/openapi\.json/, (route) => route.abort(), { times: 1 });
  await page.reload();
  await choose(page, ORDERS);
  await page.getByText("Set an option").click();
  await named(page, "Try again").click();
  assert.deepEqual(await page.selectOption("#option-name", "header"), ["header"]);
});

onPage("markup in values and names stays text", async (page) => {
  const rows = [
    [MARKUP, "__proto__", "_row", "constructor"],
    [`</script>${MARKUP}`, "a", "b", "c\u202ed"],
  ];
  await choose(page, workbook(`${MARKUP}.xlsx`, Object.entries({ first: [["n"], ["x"]], [MARKUP]: rows })));
  await press(page, MARKUP);
  assert.equal(await page.textContent("#file-name"), `${MARKUP}.xlsx`);
  assert.deepEqual(await headers(page), [MARKUP, "__proto__", "_row_2", "constructor"]);
  assert.deepEqual(await cells(page), [["2", rows[1][0], "a", "b", "c\\u{202e}d"]]);
  assert.equal(await page.locator("img").count(), 0);
  await choose(page, schemaOf([{ name: MARKUP, type: "integer" }], `${MARKUP}.json`), "#schema");
  assert.match(await page.textContent(".refusal"), /<img src=x/);
  assert.match(await page.textContent("#matches"), /<img src=x/);
  assert.match((await cells(page, "#rejects"))[0][1], /^<\/script><img src=x/);
  assert.equal(await page.locator("img").count(), 0);
});

onPage("markup in what was guessed, suggested and tidied stays text", async (page) => {
  const quoted = `"${MARKUP.replace('"', '""')}"`;
  await choose(page, file("money.csv", `${quoted},note\n"$1,200.50",a\n$5.00,b\n`));
  assert.match(await page.textContent("#tidy-list"), /<img src=x.*could be read/);
  await press(page, "tidy=amounts");
  assert.match(await page.textContent("#tidy-list"), /^amounts.*<img src=x/);
  assert.match(await page.textContent("#read-as"), /<img src=x/);
  assert.equal(await page.locator("img").count(), 0);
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
    const body = (await response.text()).replace("</main>", "<script id=injected>window.ran = true</script></main>");
    await route.fulfill({ response, body });
  });
  await page.goto(`${open.url}/?injected`);
  await choose(page, ORDERS);
  assert.deepEqual([await page.locator("#injected").count(), await page.evaluate(() => window.ran)], [1, undefined]);
  assert.deepEqual(faults.splice(0), ["require-trusted-types-for", "connect-src", "script-src-elem"]);
});
