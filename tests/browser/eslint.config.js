import js from "@eslint/js";
import globals from "globals";

// It is run from the root of the checkout, where these paths start.
export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["tests/**"], languageOptions: { globals: globals.nodeBuiltin } },
  {
    // The page's scripts share one scope with the parts, and so do the importer's, which tsc sees whole and
    // checks for undefined names.
    files: ["src/server/http/{page,parts,importer}/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
  // It reads `import.meta`, which is an error in a script.
  { files: ["src/server/http/importer/element.js"], languageOptions: { sourceType: "module" } },
];
