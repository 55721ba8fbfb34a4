module.exports = {
  root: true,
  parser: "./eslint-parser.js",
  parserOptions: {
    ecmaVersion: 2020,
    sourceType: "module",
    requireConfigFile: false,
    babelOptions: { parserOpts: { plugins: ["typescript", "jsx"] } },
  },
  extends: "eslint:recommended",
  rules: {
    // These five take types for values, and tsc checks the same.
    "getter-return": "off",
    "no-dupe-args": "off",
    "no-redeclare": "off",
    "no-undef": "off",
    "no-unused-vars": "off",

    "eol-last": "error",
    "eqeqeq": ["error", "smart"],
    "max-len": ["error", 120],
    "max-lines": ["error", 300],
    "no-console": "error",
    "no-eval": "error",
    "no-implied-eval": "error",
    "no-new-func": "error",
    "no-trailing-spaces": "error",
    "no-var": "error",
    "prefer-const": "error",
    "quotes": ["error", "double", { avoidEscape: true }],
    "no-restricted-syntax": [
      "error",
      {
        selector: "[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]",
        message: "Text from a log must stay text.",
      },
      { selector: "TSAnyKeyword", message: "Give it a type." },
    ],
  },
};
