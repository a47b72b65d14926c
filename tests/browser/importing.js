// A page that holds the importer under a strict policy, and the moves that the importer's tests share.

import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { file, serveWithKey, visit } from "./rig.js";

/** Another origin than rowgate's, as an application's is. The query gives the element's attributes. */
const host = createServer((request, response) => {
  const query = new URL(request.url, origin).searchParams;
  const policy =
    `default-src 'none'; script-src ${rowgate.url}; connect-src ${rowgate.url}; form-action 'none'; ` +
    "require-trusted-types-for 'script'; trusted-types 'none'";
  response.writeHead(200, { "Content-Type": "text/html", "Content-Security-Policy": policy });
  response.end(`<!doctype html><html lang="en"><title>Import</title><meta name="color-scheme" content="light dark">
    <meta name="viewport" content="width=device-width"><script type="module" src="${rowgate.url}/importer.js"></script>
    <main><h1>Import</h1>
    <rowgate-importer server="${rowgate.url}" import-id="${query.get("id")}" token="${query.get("token")}">`);
}).listen(0, "127.0.0.1");
await once(host, "listening");
after(() => host.close());
const origin = `http://127.0.0.1:${host.address().port}`;

export const MOST_READS = 30;
export const rowgate = await serveWithKey(["--cors-origins", origin, "--max-import-reads", `${MOST_READS}`]);

/** A request with the application's key. */
export async function withKey(path, method = "GET", body = undefined) {
  const headers = { Authorization: `Bearer ${rowgate.key}`, "Content-Type": "application/json" };
  const answer = await fetch(rowgate.url + path, { method, headers, body: JSON.stringify(body) });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.status === 204 ? null : answer.json();
}

export const STOCK = {
  fields: [
    { name: "sku", title: "Article", constraints: { required: true } },
    { name: "count", title: "In stock", type: "integer", constraints: { minimum: 0 } },
    { name: "state", title: "State", constraints: { enum: ["new", "used"] } },
  ],
};

export const csv = (...lines) => file("stock.csv", lines.join("\n") + "\n");

/** A test of a new import on these `terms`. `act` gets the page and the import's id. */
export const importing = (name, terms, act, settings = {}) =>
  test(name, async () => {
    const { id, token } = await withKey("/v1/imports", "POST", terms);
    const url = `${origin}/?${new URLSearchParams({ id, token })}`;
    await visit(url, { others: [rowgate.url], ...settings }, (page) => act(page, id));
  });

/** The rows of an import, once the customer has confirmed it. */
export async function confirmedRows(page, id) {
  await page.getByRole("button", { name: /^Import \d/ }).click();
  await page.getByRole("heading", { name: "Import complete" }).waitFor();
  const { job_id } = await withKey(`/v1/imports/${id}`);
  return (await withKey(`/v1/jobs/${job_id}/rows`)).rows;
}
