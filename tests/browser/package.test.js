// The npm package, as an application gets it from `npm pack`: in Node, under tsc, and in Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { openAsBlob, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { newFolder, serveWithKey, visit } from "./rig.js";

const [ROOT, app] = [resolve("../.."), newFolder()];
const SOURCE = join(ROOT, "clients/js");
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });

run(SOURCE, "npm", "pack", "--pack-destination", app);
writeFileSync(join(app, "package.json"), '{"type": "module"}');
run(app, "sh", "-c", "npm install --offline --no-audit --no-fund ./rowgate-*.tgz");
writeFileSync(join(app, "entry.js"), 'export * from "rowgate";');
const { Client, Refused } = await import(join(app, "entry.js"));
const packed = (name) => readFileSync(join(app, "node_modules/rowgate/dist", name), "utf8");

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const site = await listen((request, response) => {
  const isScript = request.url.endsWith(".js");
  response.setHeader("Content-Type", isScript ? "text/javascript" : "text/html");
  response.end(isScript ? packed(request.url) : "<!doctype html><title>Shop</title>");
});
const gate = await serveWithKey(["--cors-origins", site]);
const client = new Client(gate.url, gate.key);

const CSV = new Blob(["item,count\nbolt,12\nnut,twelve\nwasher,7\n"]);
const SCHEMA = { fields: [{ name: "item" }, { name: "count", type: "integer" }] };
const refusedAs = (code) => (error) => error instanceof Refused && error.code === code;

async function idsOf(items) {
  const ids = [];
  for await (const { id } of items) ids.push(id);
  return ids;
}

test("its types and its importer are the server's", async () => {
  run(SOURCE, "npm", "run", "types", "--", `${gate.url}/openapi.json`, "--check");
  assert.equal(packed("importer.js"), await (await fetch(`${gate.url}/importer.js`)).text());
});

test("tsc takes a sound use, and refuses a wrong option", () => {
  writeFileSync(
    join(app, "use.ts"),
    `import { Client } from "rowgate";
     import "rowgate/importer";
     const client = new Client("http://gate.invalid");
     const options = { header: false, skip_rows: 2, tidy: "all", columns: ["a"], date_order: "dmy" } as const;
     export const total: number = (await client.read<{ total: number }>(new Blob(), options)).rows[0].total;
     document.createElement("rowgate-importer").addEventListener("confirmed", (event) => client.result(event.detail.jobId));
     // @ts-expect-error
     client.read(new Blob(), { date_order: "ydm" });
     // @ts-expect-error
     client.read(new Blob(), { sheet: "a" });`,
  );
  run(
    app,
    resolve("node_modules/.bin/tsc"),
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "use.ts",
  );
});

test("a file is read, with no integer rounded", async () => {
  const stock = new File([await openAsBlob(join(ROOT, "fixtures/ordinary/stock.xlsx"))], "stock.xlsx");
  const { file, rows } = await client.read(stock, { columns: ["sku", "units"], limit: 1, table: undefined });
  assert.deepEqual([file.name, Object.keys(rows[0]), rows.length], ["stock.xlsx", ["sku", "units"], 1]);
  assert.deepEqual((await client.read(Buffer.from("id\n9007199254740993\n"))).rows, [{ id: "9007199254740993" }]);
  const edits = [{ row: 3, drop: true }];
  const converted = await client.convert(CSV, "ndjson", { schema: SCHEMA, edits, columns: "count" });
  assert.equal(await converted.text(), '{"count":12}\n{"count":7}\n');
  await assert.rejects(
    client.read(await openAsBlob(join(ROOT, "fixtures/hostile/excel/vba.xls"))),
    refusedAs("active_content"),
  );
});

test("a wrong argument is an error, which shows no secret", async () => {
  for (const file of ["orders.csv", undefined, CSV.stream(), Promise.resolve(CSV)]) {
    await assert.rejects(client.read(file), /give a Blob/);
  }
  const isDiscreet = (error) => error instanceof TypeError && !/rg[kj]_/.test(error.message);
  await assert.rejects(client.result(await client.submit(CSV)), isDiscreet);
  assert.throws(() => new Client(gate.url, `${gate.key}\nmore`), isDiscreet);
});

test("a job is refused, reread, paged and deleted", async () => {
  const first = await client.submit(CSV, { schema: SCHEMA, keep_upload: 60 });
  await assert.rejects(client.result(first.id), (error) => error.rejects[0].value === "twelve");
  assert.equal((await client.rejects(first.id)).total, 1);
  const second = await client.reread(first.id, { on_bad_row: "skip", edits: [] });
  assert.deepEqual((await client.result(second.id, { offset: 1 })).rows, [{ item: "washer", count: 7 }]);
  await client.deleteJob(first.id);
  await assert.rejects(client.getJob(first.id), refusedAs("not_found"));
  assert.throws(() => client.getJob(".."), TypeError);
});

test("an import is mended and confirmed, and a list goes on past its first page", async () => {
  const { id, token } = await client.createImport({ schema: SCHEMA, options: { tidy: "all" } });
  const customer = new Client(gate.url, token);
  await customer.sendImportFile(id, CSV);
  const { revision } = await customer.getImport(id);
  assert.equal((await customer.review(id, { only: "bad" })).total, 1);
  await customer.changeImport(id, { revision, edits: [{ row: 3, column: "count", value: 12 }] });
  const { job_id } = await customer.confirmImport(id, (await customer.getImport(id)).revision);
  assert.equal((await client.result(job_id)).row_count, 3);
  for (let made = 0; made < 100; made++) await client.createImport();
  assert.equal((await idsOf(client.imports())).at(-1), id);
  await client.deleteImport(id);
});

test("a retry starts no second job, and none repeats what could do harm", async () => {
  const mishaps = [];
  const proxy = await listen(async (request, response) => {
    const [mishap, body] = [mishaps.shift(), await buffer(request)];
    if (mishap === "busy") {
      return response.writeHead(503, { "Content-Type": "application/problem+json" }).end('{"code": "busy"}');
    }
    const answer = await fetch(gate.url + request.url, { method: "POST", body, headers: request.headers });
    if (mishap === "lost") return response.destroy();
    response.writeHead(answer.status, { "Content-Type": answer.headers.get("Content-Type") }).end(await answer.text());
  });
  const [behind, before] = [new Client(proxy, gate.key, { retries: 2 }), await idsOf(client.jobs())];
  mishaps.push("busy", "lost");
  const { id } = await behind.submit(CSV);
  assert.deepEqual(await idsOf(client.jobs()), [id, ...before]);
  mishaps.push("busy", "busy", "busy");
  await assert.rejects(behind.read(CSV), refusedAs("busy"));
  mishaps.push("lost");
  await assert.rejects(behind.createTicket(), TypeError);
  mishaps.push("busy");
  await assert.rejects(behind.read(CSV, {}, { signal: AbortSignal.timeout(100) }), { name: "TimeoutError" });
  await assert.rejects(new Client(site).formats(), /did not come from rowgate/);
});

test("in a browser, a ticket uploads a file and the importer starts", async () => {
  const [ticket, draft] = [
    await client.createTicket({ read_rows: true }),
    await client.createImport({ schema: SCHEMA }),
  ];
  await visit(site, { others: [gate.url] }, async (page) => {
    const inPage = async ([url, ticket, draft]) => {
      const [{ Client }] = await Promise.all([import("/index.js"), import("/importer.js")]);
      const importer = document.createElement("rowgate-importer");
      Object.entries({ server: url, "import-id": draft.id, token: draft.token }).forEach((pair) =>
        importer.setAttribute(...pair),
      );
      document.body.append(importer);
      const { id, token } = await new Client(url, ticket.token).submit(new File(["n\n1\n"], "a.csv"));
      return (await new Client(url, token).result(id)).rows;
    };
    assert.deepEqual(await page.evaluate(inPage, [gate.url, ticket, draft]), [{ n: 1 }]);
    await page.getByRole("heading").first().waitFor();
  });
});

test("the guide's code prints what it says", () => {
  const guide = readFileSync(join(ROOT, "docs/calling.md"), "utf8");
  const code = [...guide.matchAll(/^```js\n(.*?)^```/gms)].map(([, block]) => block).join("");
  for (const [, name, text] of guide.matchAll(/`([\w.]+)`[^`]*?\n```csv\n(.*?)```/gs))
    writeFileSync(join(app, name), text);
  writeFileSync(join(app, "guide.js"), code);
  const env = { ...process.env, GATE: gate.url, KEY: gate.key };
  const said = [...code.matchAll(/\/\/ → (.*)/g)].map(([, line]) => `${line}\n`);
  assert.ok(said.length);
  assert.equal(execFileSync("node", ["guide.js"], { cwd: app, env, encoding: "utf8" }), said.join(""));
});
