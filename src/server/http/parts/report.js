// The members of a report or a problem document that the parts show. docs/http.md describes them.

/**
 * @typedef {Record<string, string | number | boolean>} RemedyOptions
 * @typedef {{label: string, options: RemedyOptions}} Remedy
 * @typedef {{name: string, position: number, hidden: boolean, selected: boolean}} Entry A sheet, or an archive's member.
 * @typedef {{name: string, position: number, samples?: string[]}} Header
 * @typedef {{name: string, header: string | null, candidates?: string[]}} FieldMatch
 * @typedef {{headers: Header[], fields: FieldMatch[]}} Matching
 */

/**
 * The value of `table` or `member` that chooses `entry`: its name, unless that would mean another entry, or several.
 * @type {(entry: Entry, entries: Entry[]) => string}
 */
function optionFor(entry, entries) {
  const isFirstOfItsName = entries.find(({ name }) => name === entry.name) === entry;
  return entry.name && entry.name !== "*" && isFirstOfItsName ? entry.name : `${entry.position}`;
}

/**
 * `map`, changed so that `header` feeds `field`, or with null so that no entry does. An entry gives the header's
 * position, because its name may be repeated, or cut short.
 * @type {(map: string[], field: string, header: Header | null) => string[]}
 */
function remapped(map, field, header) {
  const stale = header ? [`#${header.position}:`, `${header.name}:`] : [];
  const kept = map.filter((entry) => !entry.endsWith(`:${field}`) && !stale.some((start) => entry.startsWith(start)));
  return header ? [...kept, `#${header.position}:${field}`] : kept;
}
