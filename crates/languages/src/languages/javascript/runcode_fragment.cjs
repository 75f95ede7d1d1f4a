// Compiles and runs a fragment of JavaScript or TypeScript under its own file name and lines.
"use strict";
const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const util = require("node:util");
const vm = require("node:vm");
// Keep our own references, as a session's code may replace any global.
const { Array, Buffer, Date, Error, JSON, Map, Math, Object, Promise, Proxy, Reflect, RegExp, Set, String } = globalThis;
const { SyntaxError, URL, process } = globalThis;

/**
 * @typedef {object} Fragment
 * @property {string} text The code, padded to its true lines.
 * @property {string} [valued] The same code, changed to pass its last expression to `__runcode_value`.
 * @property {string} file What stack traces call it, and where its imports are looked up from. Absolute.
 * @property {string} itself What `__filename` and `import.meta.url` say.
 * @property {boolean} module Whether it is an ES module.
 * @property {boolean} typescript
 * @property {boolean} saved Whether `itself` is a buffer's file.
 * @property {boolean} [copy] Whether another run of the fragment started this one.
 */

/** The files that drivers.rs appends to this one. They share its constants, and each is run when first needed. */
const parts = {};
const exported = {};

function part(name) {
  if (!exported[name]) parts[name]((exported[name] = {}));
  return exported[name].exports;
}

/** For each piece of code whose lines moved when it was compiled: the map back, and the lines added above. */
const maps = [];
/** The entries of `maps`, by the name that V8 has for the code. */
const moved = new Map();
/** The file of each module by its URL, and of each script that has another name. */
const files = new Map();
let lastValue;
/** The latest fragment. */
let latest;
/** How many fragments have run. */
let runs = 0;
Object.defineProperty(globalThis, "__runcode_value", { value: (value) => (lastValue = value) });

/** What tracing.rs has added to the code. */
const PROBES = / \/\*rc\{\*\/.*?\/\*\}rc\*\//g;
const hasProbes = (text) => text.includes("/*rc{*/");
const withoutProbes = (text) => text?.replace(PROBES, "");

/** Keeps an endless generator from filling the memory. */
const MAX_YIELDED = 1000;
Object.defineProperty(globalThis, "__runcode_yielded", {
  async value(generator) {
    const items = [];
    for await (const item of generator) {
      if (items.length <= MAX_YIELDED) items.push(items.length < MAX_YIELDED ? item : "...");
    }
    return items;
  },
});

/** Calls `action` without the warnings that Node gives for features that the fragment did not ask for. */
function quietly(action) {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return action();
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** Removes types and JSX. If that moves the lines, a last comment says which of `maps` leads back. */
function toJavaScript(text, form) {
  const { code, map } = part("runcode_plain.cjs").toJavaScript(text, form);
  if (!map) return code;
  part("runcode_modules.cjs").useHooks();
  maps.push({ map: new Module.SourceMap(JSON.parse(map)), above: form.above ?? 0 });
  return `${code}\n// runcode map ${maps.length - 1}\n`;
}

const mapOf = (code) => maps[/\n\/\/ runcode map (\d+)\n(?![^]*\/\/ runcode map)/.exec(code)?.[1]];

/** Removes the types from `text`, which has `above` lines more than the file. */
function withoutTypes(text, file, above) {
  return toJavaScript(text, { file, above, typescript: true, module: !above });
}

/** The name for a script. In a session, code with a map can't share its name with other code of the file. */
function scriptName(file, code) {
  const map = mapOf(code);
  const name = moved.has(file) || (map && runs > 1) ? `${file}?script${files.size}` : file;
  if (name !== file) files.set(name, file);
  if (map) moved.set(name, map);
  return name;
}

/** The fragment as the body of a function, which takes CommonJS's variables and may `await` and `return`. */
function compileScript(fragment) {
  const traced = fragment.valued || fragment.text;
  if (!hasProbes(traced)) return compileForms(fragment);
  try {
    return compileForms({ ...fragment, text: traced, valued: undefined });
  } catch {
    return compileForms(untraced(fragment));
  }
}

/** Gives up tracing a fragment, whose errors must be those of the code as it was written. */
function untraced(fragment) {
  part("runcode_tracer.cjs").abandon();
  return { ...fragment, text: withoutProbes(fragment.text), valued: withoutProbes(fragment.valued) };
}

/** Compiles the first form of a script that is valid. */
function compileForms({ text, valued, file, saved, typescript }) {
  const mayImport = /\bimport\b/.test(text);
  const loader = vm.constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  const importModuleDynamically = loader ?? (mayImport ? part("runcode_modules.cjs").importerFor(file, typescript) : undefined);
  const compile = (kind, body) => {
    const wrapped = `(function (exports, require, module, __filename, __dirname) { return ${kind} () {\n${body}\n}; })`;
    const code = toJavaScript(wrapped, { file, saved, typescript, above: 1 });
    return new vm.Script(code, { filename: scriptName(file, code), lineOffset: -1, importModuleDynamically }).runInThisContext();
  };
  if (loader && mayImport) {
    quietly(() => vm.runInThisContext("import('node:vm')", { filename: file, importModuleDynamically }));
  }
  // The search for `await` only chooses which forms to try. The parser decides.
  const kinds = /\bawait\b/.test(text) ? ["async function", "function"] : ["function"];
  let problem;
  for (const kind of kinds) {
    try {
      if (valued) return compile(kind, valued);
    } catch {
      // The code as it was written gives the better message.
    }
    try {
      return compile(kind, text);
    } catch (error) {
      problem ??= error;
    }
  }
  if (!typescript && problem.stack && Number(/^.*:(\d+)\n/.exec(problem.stack)?.[1]) > text.trimEnd().split("\n").length) {
    // The error is on the wrapper's line, so a bracket is unmatched. Compile without the wrapper to
    // get the true line.
    vm.compileFunction(text.trimEnd().replace(/\bawait\b/g, "     "), [], { filename: file });
  }
  throw problem;
}

/** Whether code may ask where its own file is, or take a function with which a later run starts it. */
function mayStartItself(text) {
  return /__filename|\.filename|argv|import\.meta|cluster|child_process|worker_threads/.test(text);
}

/**
 * Runs a fragment as the main module. What it throws before its first `await` is thrown at once.
 * @param {Fragment} fragment
 * @param {Fragment} asWritten What its copies run.
 * @returns {Promise<{ value: unknown }>}
 */
function run(fragment, asWritten = fragment) {
  // A selection that only starts its own file would go on doing so for ever.
  if (mayStartItself(fragment.text) && !(fragment.copy && fragment.saved)) part("runcode_copies.cjs").redirectCopies(asWritten);
  const { packageFolders, requireFor, resolveRequires } = part("runcode_resolve.cjs");
  const main = new Module(".", null);
  Object.assign(main, { filename: fragment.file, path: path.dirname(fragment.file) });
  main.paths = packageFolders(main.path);
  process.mainModule = main;
  const variables = [main.exports, requireFor(fragment.file), main, fragment.itself, main.path];
  latest = fragment;
  if (++runs === 1) resolveRequires();
  // In a session the settings may have been edited since the last run.
  else part("runcode_tsconfig.cjs").forget();
  lastValue = undefined;
  part("runcode_traces.cjs").noteChanges(fragment);
  if (fragment.module) return part("runcode_modules.cjs").runModule(fragment, variables).then(() => ({ value: lastValue }));
  if (fragment.typescript || /\bimport\b/.test(fragment.text)) part("runcode_modules.cjs").useHooks();
  const body = compileScript(fragment)(...variables);
  const result = body.call(main.exports);
  const finish = (returned) => ({ value: returned === undefined ? lastValue : returned });
  return util.types.isAsyncFunction(body) ? result.then(finish) : Promise.resolve(finish(result));
}

/** The text that shows a value, if it has one. */
function describe(value) {
  // A script that ends by starting a timer has nothing to show.
  const isTimer = ["Timeout", "Immediate"].includes(value?.constructor?.name) && typeof value.hasRef === "function";
  return value === undefined || isTimer ? undefined : util.inspect(value, { depth: 4 });
}

/** Forwards to a part's function when called. The parts are appended below, so none can be loaded yet. */
const ofPart = (name, member) => (...given) => part(name)[member](...given);

module.exports = {
  compileScript,
  describe,
  hideWrapperFrames: ofPart("runcode_traces.cjs", "hideWrapperFrames"),
  nameTestsInFull: ofPart("runcode_node_test.cjs", "nameTestsInFull"),
  part,
  printError: ofPart("runcode_traces.cjs", "printError"),
  resolveURL: ofPart("runcode_resolve.cjs", "resolveURL"),
  run,
  toJavaScript,
  unbuffer: ofPart("runcode_output.cjs", "unbuffer"),
  withoutTypes,
};
