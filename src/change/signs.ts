/** What gives away a generated file or a skipped test. These prompt a closer look, and no decision rests on them. */

const anyOf = (patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

export const GENERATED_PATH = anyOf([
  /(^|\/)(dist|generated|__generated__)\//,
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|packages\.lock\.json)$/,
  /\.(lock|lockfile|snap|min\.js|min\.css|js\.map|css\.map)$/,
  /(\.pb\.(go|cc|h)|_pb2(_grpc)?\.pyi?|\.g\.(cs|dart)|\.[Dd]esigner\.cs|[._](gen|generated)\.\w+)$/,
]);

/** Looked for in a file's first lines. */
export const GENERATED_MARK = /@generated\b|\bDO NOT EDIT\b|\b[Aa]uto-?generated\b/;

export const TEST_SKIP = anyOf([
  // Jest, Vitest, Mocha, Jasmine, Playwright and node:test. Focusing on one test skips the others.
  /\b(it|test|describe|suite|context|t|this)(\.\w{1,20}){0,2}\.(skip|skipIf|runIf|todo|only|fixme)\b/,
  /(?<![.\w])(x(it|test|describe|context|specify)|f(it|describe))\s?\(?\s?["'`]/,
  /\{ ?(skip|todo|only): ?(true|["'`])/,
  // pytest and unittest
  /\b(mark|pytest)\.(skip|skipif|xfail|importorskip)\b/,
  /@(unittest\.)?(skip|skipIf|skipUnless|expectedFailure)\b|\b[sS]kipTest\b/,
  // Go, Rust, Swift, GoogleTest
  /\b(t|b|tb|T\(\))\.Skip(f|Now)?\(/,
  /#\[(cfg_attr\(.{0,200}, ?)?ignore\b/,
  /\bXCTSkip|\bGTEST_SKIP\b|\bDISABLED_\w/,
  // JUnit and TestNG
  /@(Disabled\w{0,40}|Ignore)\b|@Test\(.{0,200}enabled ?= ?false/,
  // xUnit, NUnit and MSTest
  /\[(Fact|Theory)\(.{0,200}Skip ?=|\[(Ignore|Explicit)[(\]]|\bAssert\.(Ignore|Inconclusive)\(/,
  // RSpec, Minitest and PHPUnit
  /^\s*(skip|pending)(\s*$|[ (]["'])|, (skip|pending): (true|["'])/,
  /\bmarkTest(Skipped|Incomplete)\b/,
]);
