// Writes dist/importer.js from the files that the server joins into /importer.js, and in its order. A test compares the two.

import { readFileSync, writeFileSync } from "node:fs";

const HTTP = new URL("../../src/server/http/", import.meta.url);

/** The texts of the files with this extension that a folder's Rust module includes. */
function included(folder, extension) {
  const read = (name) => readFileSync(new URL(`${folder}/${name}`, HTTP), "utf8");
  const names = [...read("mod.rs").matchAll(/include_str!\("(.+?)"\)/g)].map(([, name]) => name);
  return names.filter((name) => name.endsWith(extension)).map(read);
}

const style = [included("parts", ".css").join(""), ...included("importer", ".css")].join("\n");
const scripts = [...included("parts", ".js"), ...included("importer", ".js")].join("\n");
writeFileSync(
  new URL("dist/importer.js", import.meta.url),
  `const IMPORTER_STYLE = ${JSON.stringify(style)};\n${scripts}`,
);
