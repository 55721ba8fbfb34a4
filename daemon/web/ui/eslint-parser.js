// Debian has no typescript-eslint, and its Babel parser lacks the module for scopes. So Babel gives just the syntax
// tree, ESLint works out scopes by itself, and tsc checks types and names.
const babel = "/usr/share/nodejs/@babel/eslint-parser/lib";
const { LocalClient } = require(`${babel}/client.cjs`);
const { normalizeESLintConfig } = require(`${babel}/configuration.cjs`);
const parse = require(`${babel}/parse.cjs`);

const client = new LocalClient();

exports.parseForESLint = (code, options) => ({
  ast: parse(code, normalizeESLintConfig(options), client),
  visitorKeys: client.getVisitorKeys(),
});
