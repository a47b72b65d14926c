// What a schema tells a customer: the names of its fields, and why a cell does not fit. docs/schemas.md describes it.
//
// The server's own messages are in English and may name options, so each reason is composed here from its code.

/**
 * @typedef {string | number | boolean} Scalar
 * @typedef {{
 *   name: string, title?: string, description?: string, example?: Scalar, type?: string, format?: string,
 *   default?: unknown, scale?: number, decimalChar?: string, dateOrder?: string, trueValues?: string[],
 *   categories?: (Scalar | {value: Scalar})[], constraints?: Record<string, any>,
 * }} Field
 * @typedef {{check?: string[], require?: string, when?: object, message?: string}} Rule
 * @typedef {{
 *   fields: Field[], primaryKey?: string | string[], uniqueKeys?: string[][], rules?: Rule[], minRows?: number,
 *   fieldsMatch?: string,
 * }} Schema
 */

const MOMENT_TYPES = ["date", "time", "datetime", "year"];

/** @type {(schema: Schema | null, name: string) => Field} */
const fieldOf = (schema, name) => schema?.fields.find((field) => field.name === name) ?? { name };

/** @type {(schema: Schema | null, name: string) => string} */
const titleOf = (schema, name) => visible(fieldOf(schema, name).title ?? name, 80);

/**
 * Whether the file is refused if it has no column for the field.
 * @type {(schema: Schema, field: Field) => boolean}
 */
function needsColumn({ fieldsMatch = "", primaryKey }, field) {
  const isRequired = field.constraints?.required || listOf(primaryKey).includes(field.name);
  return ["subset", "equal", "exact"].includes(fieldsMatch) || (isRequired && field.default === undefined);
}

/**
 * The only values that the field takes, or none if it takes any.
 * @type {(field: Field) => string[]}
 */
function allowedValues({ constraints, categories }) {
  const values = constraints?.enum ?? categories?.map((each) => (typeof each === "object" ? each.value : each));
  return (values ?? []).map(String);
}

/** @type {(field: Field, options: Options) => string} */
function exampleOf({ example, type = "string", format = "", decimalChar, trueValues }, options) {
  if (example !== undefined) return `${example}`;
  if (format.includes("%")) {
    /** @type {Record<string, string>} */
    // prettier-ignore
    const parts = {
      Y: "2024", y: "24", m: "03", d: "31", b: "Mar", B: "March", a: "Sun", A: "Sunday",
      H: "14", I: "02", M: "30", S: "00", f: "000", p: "PM", z: "+0100",
    };
    return format.replace(/%(.)/g, (_, letter) => parts[letter] ?? letter);
  }
  const mark = decimalChar ?? ([",", "comma"].includes(`${options.decimal}`) ? "," : ".");
  const examples = {
    number: `12${mark}5`,
    boolean: trueValues?.[0] ?? "true",
    date: "2024-03-31",
    time: "14:30:00",
    datetime: "2024-03-31T14:30:00",
    duration: "PT1H30M",
  };
  return /** @type {Record<string, string>} */ (examples)[type] ?? "";
}

/** @type {(reject: Reject, state: Import, words: Words) => string} */
const reasonFor = (reject, state, words) => words.reason(usualReason(reject, state, words), reject);

/** @type {(reject: Reject, state: Import, words: Words) => string} */
function usualReason(reject, { schema, options, fixed_options }, words) {
  const field = fieldOf(schema, reject.column ?? "");
  const { type = "string", constraints = {}, scale } = field;
  const example = exampleOf(field, { ...options, ...fixed_options });
  /** @type {(sign: string, inclusive: unknown, exclusive: unknown) => string} */
  const bound = (sign, inclusive, exclusive) =>
    words.reason_compare(
      exclusive === undefined ? `${sign}=` : sign,
      `${exclusive ?? inclusive}`,
      MOMENT_TYPES.includes(type),
    );
  switch (reject.code) {
    case "type": {
      // Three digits after a mark may as well be thousands.
      const places =
        reject.value
          ?.match(/^-?\d+(?:\.(\d+)|,(\d{4,}))$/)
          ?.slice(1)
          .join("").length ?? 0;
      if (scale !== undefined && places > scale) return words.reason_places(scale);
      return words.reason_type(type === "string" ? (field.format ?? type) : type, example);
    }
    case "enum":
      return words.reason_enum(allowedValues(field));
    case "minimum":
      return bound(">", constraints.minimum, constraints.exclusiveMinimum);
    case "maximum":
      return bound("<", constraints.maximum, constraints.exclusiveMaximum);
    case "min_length":
      return words.reason_min_length(constraints.minLength);
    case "max_length":
      return words.reason_max_length(constraints.maxLength);
    case "pattern":
      return words.reason_pattern(example);
    case "unique":
    case "primary_key":
      return duplicateReason(reject, field, schema, words);
    case "rule":
      return ruleReason(reject, field, schema, words);
    default:
      return wordsFor(words, `reason_${reject.code}`) ?? words.reason_other;
  }
}

/** @type {(reject: Reject, field: Field, schema: Schema | null, words: Words) => string} */
function duplicateReason({ code, message }, { name, constraints }, schema, words) {
  const uniqueKey = constraints?.unique ? undefined : schema?.uniqueKeys?.find(([first]) => first === name);
  const key = code === "primary_key" ? listOf(schema?.primaryKey) : (uniqueKey ?? [name]);
  // Only the message has the earlier row. It comes after the quoted values, which could say anything.
  const earlier = message.match(/\brow (\d(?:,?\d)*)[^"]*$/)?.[1].replaceAll(",", "");
  return words.reason_unique(
    key.map((name) => titleOf(schema, name)),
    earlier,
  );
}

/** @type {(reject: Reject, field: Field, schema: Schema | null, words: Words) => string} */
function ruleReason({ value, message }, { name, type = "" }, schema, words) {
  // A reject does not say which of the field's rules it broke, but its message has the rule's own, or the other field.
  const rules = (schema?.rules ?? []).filter((rule) => (value === null ? rule.require : rule.check?.[0]) === name);
  const plain = rules.filter((rule) => !rule.message);
  const rule =
    rules.find((rule) => rule.message && message.includes(rule.message)) ??
    plain.find(({ check, when = {} }) => message.includes(`"${check?.[2] ?? Object.keys(when)[0]}"`)) ??
    rules[0];
  if (!rule || rule.message) return rule?.message ?? words.reason_other;
  if (!rule.check) return words.reason_require(Object.keys(rule.when ?? {}).map((name) => titleOf(schema, name)));
  return words.reason_compare(rule.check[1], titleOf(schema, rule.check[2]), MOMENT_TYPES.includes(type));
}
