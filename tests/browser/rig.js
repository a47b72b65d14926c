// Servers, a browser and made-up files for the tests. ROWGATE names the binary, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import axe from "axe-core";
import { strToU8, zipSync } from "fflate";
import { chromium } from "playwright-core";

assert(process.env.ROWGATE, "set ROWGATE to the rowgate binary");
const BINARY = resolve(process.env.ROWGATE);
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const scratch = mkdtempSync(join(tmpdir(), "rowgate-browser-"));
const children = new Set();
const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: FLAGS,
});
process.on("exit", () => children.forEach((child) => child.kill("SIGKILL")));
after(async () => {
  await Promise.all([browser.close(), ...[...children].map(stop)]);
  rmSync(scratch, { recursive: true });
});

export const newFolder = () => mkdtempSync(join(scratch, "folder-"));

/** Starts a server and waits until it says where it listens. */
export function start(command, args, env = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  children.add(child);
  let log = "";
  return new Promise((resolve, reject) => {
    const read = (text) => {
      const url = (log += text).match(/listening on (http:\S+)\s/)?.[1];
      if (url) resolve({ url, stop: () => stop(child) });
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("error", reject);
    child.on("exit", () => {
      children.delete(child);
      reject(new Error(`${command} ended: ${log}`));
    });
  });
}

async function stop(child) {
  if (child.kill("SIGKILL")) await once(child, "exit");
}

export const serve = (flags = [], data = newFolder(), address = "127.0.0.1:0") =>
  start(BINARY, ["serve", "--listen", address, "--data-dir", data, ...flags]);

/** After `stop`, its `restart` starts it again with the same address and data. */
export async function serveWithKey(flags = [], keyFlags = []) {
  const data = newFolder();
  const key = execFileSync(BINARY, ["key", "create", "--project", "shop", "--data-dir", data, ...keyFlags], {
    stdio: "pipe",
  });
  const server = { ...(await serve(flags, data)), key: key.toString().trim() };
  const restart = async () => Object.assign(server, await serve(flags, data, new URL(server.url).host));
  return Object.assign(server, { restart });
}

/**
 * A test of the page at `url`. It also fails on an uncaught error, a dialog, a breach of the page's policy, or a request
 * to an origin other than the page's and those in `others`. `act` gets the page and the list of those faults.
 */
export async function visit(url, { others = [], ...settings }, act) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 800 }, ...settings });
  const faults = [];
  try {
    context.setDefaultTimeout(20_000);
    await context.exposeFunction("reportFault", (fault) => faults.push(fault));
    await context.addInitScript(() =>
      addEventListener("securitypolicyviolation", (event) => window.reportFault(event.effectiveDirective)),
    );
    context.on("request", (request) => {
      if (![new URL(url).origin, ...others].includes(new URL(request.url()).origin)) faults.push(request.url());
    });
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    await page.goto(url);
    await act(page, faults);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
  }
}

/** The value of each cell that the grid in `within` has drawn, row numbers first. */
export const gridCells = (within) =>
  within
    .locator("[role=rowgroup] [role=row]:has([role=rowheader])")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.firstChild.textContent)));

/** axe-core finds no violation, and the page does not scroll sideways. */
export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
  assert.deepEqual(
    violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
    [],
  );
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
}

export async function downloaded(page, act = () => page.click("#download")) {
  const [download] = await Promise.all([page.waitForEvent("download"), act()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

export const file = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });

export const zip = (name, members) =>
  file(name, zipSync(Object.fromEntries(Object.entries(members).map(([path, text]) => [path, strToU8(text)]))));

/** `sheets` is a list of [name, rows of strings]. */
export function workbook(name, sheets) {
  const [xmlns, office] = ["spreadsheetml/2006/main", "officeDocument/2006/relationships"].map(
    (path) => `http://schemas.openxmlformats.org/${path}`,
  );
  const escape = (text) => text.replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const each = (items, write) => items.map(write).join("");
  const link = (id, type, target) => `<Relationship Id="r${id}" Type="${office}/${type}" Target="${target}"/>`;
  const links = (inner) =>
    `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${inner}</Relationships>`;
  const row = (texts) => `<row>${each(texts, (text) => `<c t="inlineStr"><is><t>${escape(text)}</t></is></c>`)}</row>`;
  const tabs = each(sheets, ([title], at) => `<sheet name="${escape(title)}" sheetId="${at + 1}" r:id="r${at}"/>`);
  const type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml";
  return zip(name, {
    "[Content_Types].xml": `<Types><Override PartName="/xl/workbook.xml" ContentType="${type}"/></Types>`,
    "_rels/.rels": links(link(0, "officeDocument", "xl/workbook.xml")),
    "xl/workbook.xml": `<workbook xmlns="${xmlns}" xmlns:r="${office}"><sheets>${tabs}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": links(each(sheets, (_, at) => link(at, "worksheet", `worksheets/${at}.xml`))),
    ...Object.fromEntries(
      sheets.map(([, rows], at) => [
        `xl/worksheets/${at}.xml`,
        `<worksheet xmlns="${xmlns}"><sheetData>${each(rows, row)}</sheetData></worksheet>`,
      ]),
    ),
  });
}
