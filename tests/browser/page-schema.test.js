// The page at `/` with a schema: matching columns, and every reject.

import assert from "node:assert/strict";
import { test } from "node:test";
import { strFromU8, unzipSync } from "fflate";
import { downloaded, file, serveWithKey, visit } from "./rig.js";
import { answered, cells, chips, choose, named, onPage, open, press, schemaOf, setOption } from "./workbench.js";
import { COUNTS, COUNTS_SCHEMA, PEOPLE, PEOPLE_SCHEMA } from "./workbench.js";

const ADA = [["2", "1", "ada@a.invalid"]];

async function chooseBoth(page, data, schema) {
  await choose(page, data);
  await choose(page, schema, "#schema");
}

const match = (page, field, position) =>
  answered(page, () => page.getByLabel(field, { exact: true }).selectOption(`${position}`));

async function matchPeople(page) {
  await chooseBoth(page, PEOPLE, PEOPLE_SCHEMA);
  await match(page, "id", 1);
  await match(page, "email", 3);
}

async function lastReject(page) {
  await page.getByRole("grid", { name: "Rejects" }).press("Control+End");
  return (await cells(page, "#rejects")).at(-1);
}

const rejectsAs = (page, label) => downloaded(page, () => named(page, label).click());
const noTransfer = (page) => page.locator(".transfer").waitFor({ state: "detached" });

onPage("a column is chosen for each field, and a wrong choice is mended alone", async (page) => {
  await chooseBoth(page, PEOPLE, PEOPLE_SCHEMA);
  assert.equal(await page.textContent("#matched"), "0 of 2 fields matched");
  await answered(page, () => named(page, "Use E-mail address").last().click());
  await match(page, "id", 2);
  assert.deepEqual(await cells(page, "#rejects"), [["2", "Ada"]]);
  await match(page, "id", 1);
  assert.deepEqual([await cells(page), await page.textContent("#matched")], [ADA, "2 of 2 fields matched"]);
  assert.deepEqual(await chips(page), ["schema: schema.json", "map: E-mail address:email", "map: Nr:id"]);
});

onPage("a header with a colon is matched by its position, which another file does not inherit", async (page) => {
  await chooseBoth(page, file("mail.csv", "Mail: home,Mail: work\nhome,work\n"), schemaOf([{ name: "email" }]));
  await match(page, "email", 2);
  assert.deepEqual([await cells(page), (await chips(page))[1]], [[["2", "work"]], "map: #2:email"]);
  await choose(page, PEOPLE);
  assert.deepEqual(await chips(page), ["schema: schema.json"]);
});

onPage("the schema and its matches stay together, and go together", async (page) => {
  await matchPeople(page);
  await setOption(page, "delimiter", ",");
  const all = await chips(page);
  await choose(page, PEOPLE);
  await choose(page, PEOPLE_SCHEMA, "#schema");
  assert.deepEqual([await cells(page), await chips(page)], [ADA, all]);
  await choose(page, file("others.csv", "E-mail address;Nr\nada@a.invalid;1\n"));
  assert.deepEqual([await cells(page), await chips(page)], [ADA, all.slice(0, -1)]);
  await press(page, "Remove schema: schema.json");
  assert.deepEqual([await cells(page), await chips(page)], [[["2", "ada@a.invalid", "1"]], []]);
  assert(await page.isHidden("#matching"));
});

onPage("a schema marks the cells that break it, and their rows can be left out", async (page) => {
  const rejects = [
    ["3", "many", ""],
    ["4", "", "x"],
  ];
  await chooseBoth(page, file("few.csv", "a,b,c\n1,2,3\nmany,2,3\n1,x,3\n"), COUNTS_SCHEMA);
  assert.match(await page.textContent(".refusal"), /schema_mismatch/);
  assert.deepEqual([await cells(page), await cells(page, "#rejects")], [[], rejects]);
  const reasons = await page.locator("#rejects [aria-invalid] small").allTextContents();
  assert.equal(reasons[0], 'the value "many" is not a whole number; write it like 42 (type)');
  assert.deepEqual([reasons.length, await page.isHidden("#all-rejects")], [2, true]);
  await press(page, "Leave the bad rows out");
  assert.deepEqual([await cells(page), await cells(page, "#rejects")], [[["2", "1", "2", "3"]], rejects]);
  await press(page, "Remove schema: schema.json");
  assert.deepEqual([(await cells(page)).length, await cells(page, "#rejects")], [3, []]);
});

onPage("of 120 bad cells, only whole rows are shown, and then every one", async (page) => {
  await chooseBoth(page, COUNTS, COUNTS_SCHEMA);
  assert.equal(await page.textContent("#rejects-about"), "the first 33 of 40 bad rows");
  assert.deepEqual(await lastReject(page), ["35", "x", "y", "z"]);
  await named(page, "Show all").click();
  await noTransfer(page);
  assert.equal(await page.textContent("#rejects-about"), "40 bad rows");
  assert.deepEqual(await lastReject(page), ["42", "x", "y", "z"]);
});

onPage("every reject can be downloaded, and no job is left behind", async (page) => {
  await chooseBoth(page, COUNTS, COUNTS_SCHEMA);
  const csv = await rejectsAs(page, "Download all as CSV");
  const lines = csv.bytes.toString().trim().split("\r\n");
  assert.deepEqual([csv.name, lines.length], ["counts.rejects.csv", 121]);
  assert.match(lines.at(-1), /^42,c,z,type,/);
  const book = await rejectsAs(page, "Download the bad rows for Excel");
  assert.equal(book.name, "counts.rejects.xlsx");
  assert.equal(strFromU8(unzipSync(book.bytes)["xl/worksheets/sheet1.xml"]).match(/<row /g).length, 41);
  assert.deepEqual((await (await fetch(`${open.url}/v1/jobs`)).json()).jobs, []);
  assert.equal(await page.textContent("#kept-jobs"), "");
});

test("a key with only `ingest` gets every reject too, and hears that the job stays", async () => {
  const server = await serveWithKey([], ["--action", "ingest"]);
  await visit(server.url, {}, async (page) => {
    await page.fill("#key", server.key);
    await chooseBoth(page, COUNTS, COUNTS_SCHEMA);
    assert.match((await rejectsAs(page, "Download all as CSV")).bytes.toString(), /\n42,c,z,type,/);
    assert.match(await page.textContent("#kept-jobs"), /^Job \S+ could not be erased.*until it expires.*delete/);
    assert.equal((await rejectsAs(page, "Download the bad rows for Excel")).bytes.toString("latin1", 0, 2), "PK");
  });
});
