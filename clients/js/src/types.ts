// Short names for what the OpenAPI document describes.

import type { components, operations } from "./openapi.js";

type Schemas = components["schemas"];
type Query<Id extends keyof operations> = NonNullable<operations[Id]["parameters"]["query"]>;
type Answer<Id extends keyof operations> = operations[Id]["responses"] extends {
  200: { content: { "application/json": infer Body } };
}
  ? Body
  : never;

/** A query has only text, so the document spells booleans and some numbers that way. Either is taken. */
type Natural<Value> = Value | ("true" extends Value ? boolean : never) | (string extends Value ? number : never);
/** One value stands for a list of one. */
type OneOrMore<Value> = Value extends readonly (infer Item)[] ? Item | readonly Item[] : Natural<Value>;
type Given<Parameters> = { [Name in keyof Parameters]?: OneOrMore<Parameters[Name]> };

export type Edit =
  | { row: number; column: string; value: string | number | boolean | null }
  | { row: number; drop: true }
  | { column: string; from: string; to: string | number | boolean | null };

export type Options = Given<Omit<Query<"ingest">, "output" | "schema">> & {
  /** A Table Schema, or the name of one in the server's config. */
  schema?: object | string;
  edits?: readonly Edit[];
  [own: `parser.${string}`]: string;
};
export type JobOptions = Options & { keep_upload?: number };
/** A reread keeps the earlier edits, or with an empty list drops them. */
export type RereadOptions = Omit<JobOptions, "edits"> & { edits?: [] };
export type ImportOptions = Given<Query<"sendImportFile">>;
export type Page = Omit<Query<"getRows">, "output">;
export type ReviewPage = Omit<Query<"getImportReview">, "output">;

export type Formats = Schemas["Formats"];
export type Import = Schemas["Import"];
export type ImportChange = Omit<Schemas["ImportChange"], "edits" | "options"> & {
  edits?: readonly Edit[];
  options?: ImportOptions;
};
export type ImportRequest = Omit<Schemas["ImportRequest"], "options"> & { options?: JobOptions };
export type ImportState = Schemas["ImportState"];
export type ImportStatus = Schemas["ImportStatus"];
export type Job = Schemas["Job"];
export type NewImport = Schemas["NewImport"];
export type Output = Schemas["Output"];
export type Problem = Schemas["Problem"];
export type Receipt = Schemas["Receipt"];
export type Reject = Schemas["Reject"];
export type Rejects = Answer<"getRejects">;
export type Remedy = Schemas["Remedy"];
export type Report = Schemas["Report"];
export type Review = Answer<"getImportReview">;
export type Ticket = Schemas["Ticket"];
export type TicketRequest = Omit<Schemas["TicketRequest"], "options"> & { options?: JobOptions };
export type Warning = Schemas["Warning"];

export type Result<Row = Record<string, unknown>> = Report & { rows: Row[] };
