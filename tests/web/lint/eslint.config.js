import js from "@eslint/js";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc knows the browser's names
      eqeqeq: "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...MARKUP.map((property) => ({ property, message: "Users' text stays text; see dom.js." })),
      ],
      "no-restricted-syntax": [
        "error",
        {
          selector: [
            "ImportDefaultSpecifier, ImportNamespaceSpecifier, ImportExpression",
            "ExportDefaultDeclaration, ExportAllDeclaration, ExportSpecifier",
          ].join(", "),
          message: "assets.joined knows only `import { names }` and `export` before a declaration.",
        },
      ],
    },
  },
];
