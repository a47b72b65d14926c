import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

// It is run from the root of the checkout, where these paths start.
export default [
  { ignores: ["**/target/", "**/dist/", "clients/js/src/openapi.ts"] },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["clients/js/src/*.ts"] })),
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["tests/**", "clients/js/*.js"], languageOptions: { globals: globals.nodeBuiltin } },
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
