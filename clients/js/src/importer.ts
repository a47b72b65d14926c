// The types of `rowgate/importer`. Its code is the server's, which join-importer.js puts in this file's place.

export interface RowgateImporter extends HTMLElement {
  /** Replaces any of the element's words. */
  words: Record<string, string | ((...values: never[]) => string)>;
}

declare global {
  interface HTMLElementTagNameMap {
    "rowgate-importer": RowgateImporter;
  }
  interface HTMLElementEventMap {
    confirmed: CustomEvent<{ id: string; jobId: string }>;
    closed: CustomEvent<{ id: string }>;
  }
}
