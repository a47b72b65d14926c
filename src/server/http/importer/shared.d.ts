/** mod.rs puts this before the scripts. It holds the style of the parts and of the importer. */
declare const IMPORTER_STYLE: string;

type Step = "file" | "columns" | "review";

/** What every view is drawn from. */
type Scene = { draft: Draft; state: Import; words: Words };
