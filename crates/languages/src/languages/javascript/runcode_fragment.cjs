// Compiles and runs a fragment of JavaScript or TypeScript under its own file name and lines.
"use strict";
const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const util = require("node:util");
const vm = require("node:vm");
// In a session the code may take any global's name.
const { Array, Buffer, Error, JSON, Map, Math, Object, Promise, Proxy, Reflect, RegExp, Set, SyntaxError, URL, process } =
  globalThis;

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

/** The files that mod.rs appends to this one. They share its constants, and each is run when first needed. */
const [parts, exported] = [{}, {}];

function part(name) {
  if (!exported[name]) parts[name]((exported[name] = {}));
  return exported[name].exports;
}

/** For each piece of code whose lines moved when it was compiled: the map back, and the lines added above. */
const maps = [];
/** The same by the name that V8 has for the code. */
const moved = new Map();
/** The file of each module by its URL, and of each script that has another name. */
const files = new Map();
let lastValue, hooked, opener;
/** The latest fragment, and how many there have been. */
let [latest, runs] = [undefined, 0];
Object.defineProperty(globalThis, "__runcode_value", { value: (value) => (lastValue = value) });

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

/** Makes writes to a pipe finish before the code goes on, so that none is lost to an exit or a signal. */
function unbuffer() {
  for (const stream of [process.stdout, process.stderr]) stream._handle?.setBlocking?.(true);
}

/** Calls each fragment by its file, and not by the name that it was loaded under. */
function withFileNames(text) {
  for (const [url, file] of files) text = text.replaceAll(`${url}:`, () => `${file}:`);
  return text;
}

/** Notes where `valued` has text in front of its last expression. */
function noteOpener({ valued = "", file }) {
  const found = /(?:return )?__runcode_value\(\(/.exec(valued);
  const lines = valued.slice(0, found?.index ?? 0).split("\n");
  opener = found && { file, line: lines.length, column: lines.at(-1).length + 1, width: found[0].length };
}

function describeFrame(frame) {
  const name = frame.getFileName();
  let [line, column] = [frame.getLineNumber(), frame.getColumnNumber()];
  const place = `:${line}:${column}`;
  const { map, above } = moved.get(name) ?? {};
  const entry = map?.findEntry(line - 1 + above, column - 1);
  if (entry?.originalLine !== undefined) [line, column] = [entry.originalLine + 1 - above, entry.originalColumn + 1];
  if (opener && opener.file === (files.get(name) ?? name) && opener.line === line && column > opener.column) {
    column = Math.max(column - opener.width, opener.column);
  }
  return withFileNames(`\n    at ${frame}`).replace(place, `:${line}:${column}`);
}

/** Keeps the frames of this folder, and of the loader under them, out of every stack trace. */
function hideWrapperFrames() {
  const own = path.join(__dirname, "runcode_");
  const loader = /^node:(vm|diagnostics_channel|internal\/(modules|main|vm|process\/task_queues))/;
  const isWrapper = (frame) => frame.getFileName()?.startsWith(own) || loader.test(frame.getFileName());
  Error.stackTraceLimit += 15;
  const heading = Error.prepareStackTrace ?? ((error) => Error.prototype.toString.call(error));
  Error.prepareStackTrace = (error, frames) => {
    const kept = frames.filter((frame) => !isWrapper(frame));
    return heading(error, []) + kept.map(describeFrame).join("");
  };
}

/** Removes types and JSX. If that moves the lines, a last comment says which of `maps` leads back. */
function toJavaScript(text, form) {
  const { code, map } = part("runcode_plain.cjs").toJavaScript(text, form);
  if (!map) return code;
  useHooks();
  return `${code}\n// runcode map ${maps.push({ map: new Module.SourceMap(JSON.parse(map)), above: form.above ?? 0 }) - 1}\n`;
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
function compileScript({ text, valued, file, saved, typescript }) {
  const importModuleDynamically = vm.constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  const compile = (kind, body) => {
    const wrapped = `(function (exports, require, module, __filename, __dirname) { return ${kind} () {\n${body}\n}; })`;
    const code = toJavaScript(wrapped, { file, saved, typescript, above: 1 });
    return new vm.Script(code, { filename: scriptName(file, code), lineOffset: -1, importModuleDynamically }).runInThisContext();
  };
  if (importModuleDynamically && /\bimport\b/.test(text)) {
    quietly(() => vm.runInThisContext("import('node:vm')", { filename: file, importModuleDynamically }));
  }
  // These searches only order the attempts; the parser decides.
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
    // Brackets that don't match were noticed only in the wrapper.
    vm.compileFunction(text.trimEnd().replace(/\bawait\b/g, "     "), [], { filename: file });
  }
  throw problem;
}

/**
 * Resolves an import or a `require` as a compiler or a bundler would, since projects are full of what only they accept.
 * `usual` asks Node, and may give a promise. `found` makes a result of a file.
 */
function resolveImport(name, from, usual, found, main = latest) {
  const isProjects = from && !/[\\/]node_modules[\\/]/.test(from) && !from.startsWith(path.join(__dirname, "runcode_"));
  if (!isProjects || !main || Module.isBuiltin(name) || /^(\/|\w+:)/.test(name)) return usual();
  const { aliased, guessed, inPackage } = part("runcode_tsconfig.cjs");
  const alias = aliased(name, from);
  if (alias) return found(alias);
  function guess(error) {
    const lacksEnding = ["ERR_MODULE_NOT_FOUND", "ERR_UNSUPPORTED_DIR_IMPORT"].includes(error?.code);
    const file = guessed(name, from, main.file, main.typescript) ?? (lacksEnding && inPackage(name, from));
    if (file) return found(file);
    throw error;
  }
  try {
    const result = usual();
    return result?.then ? result.then(undefined, guess) : result;
  } catch (error) {
    return guess(error);
  }
}

/** The same for a module hook. */
function resolveURL(name, context, next, main) {
  const from = context.parentURL?.startsWith("file:") ? fileURLToPath(context.parentURL) : undefined;
  const found = (file) => ({ url: pathToFileURL(file).href, shortCircuit: true });
  return resolveImport(name, from, () => next(name, context), found, main);
}

/** The same for `require`, which has no hooks until a file needs compiling. */
function resolveRequires() {
  const resolve = Module._resolveFilename;
  Module._resolveFilename = (name, given, ...rest) => {
    // `createRequire(import.meta.url)` may name a file that is not in the project.
    const parent = given?.filename === latest.itself && latest.itself !== latest.file ? process.mainModule : given;
    const file = resolveImport(name, parent?.filename, () => resolve.call(Module, name, parent, ...rest), (found) => found);
    if (/\.(m?ts|[jt]sx)$/.test(file)) useHooks();
    return file;
  };
}

/** Only a script that may need them pays for the hooks. */
function useHooks() {
  hooked ??= Module.registerHooks?.(hooks({ url: "" }, resolveURL, compileProjectFile));
}

/** Module hooks that serve `source` as `url`. Old versions of Node run them on another thread, from their text. */
function hooks({ url, savedURL, savedText, from, source, main }, resolveURL, compileFile) {
  return {
    resolve(specifier, context, next) {
      if (specifier === url) return { url, format: "module", shortCircuit: true };
      const found = resolveURL(specifier, context.parentURL === url ? { ...context, parentURL: from } : context, next, main);
      const whole = (result) => (savedURL && result.url === url ? { ...result, url: savedURL } : result);
      return found.then ? found.then(whole) : whole(found);
    },
    load(wanted, context, next) {
      if (wanted === url) return { format: "module", source, shortCircuit: true };
      const given = wanted === savedURL ? savedText : undefined;
      const compiled = compileFile?.(wanted, context, given) ?? (given && { format: "module", source: given });
      return compiled ? { ...compiled, shortCircuit: true } : next(wanted, context);
    },
  };
}

/** Where a module's syntax error is, which Node tells only when it dies of one. */
function placeOfSyntaxError(source) {
  const { spawnSync } = require("node:child_process");
  const check = spawnSync(process.execPath, ["--input-type=module", "--check"], { input: source.trimEnd() });
  return /^\[stdin\](:\d+\n.*\n.*\n)/.exec(check.stderr ?? "")?.[1];
}

/** A module as plain JavaScript, which V8 will call `url`. */
function compileModule(text, url, form) {
  const code = toJavaScript(text, form);
  if (mapOf(code)) moved.set(url, mapOf(code));
  return form.typescript ? part("runcode_plain.cjs").withoutTypeImports(code, text, form.file) : code;
}

/** What a bundler makes of a component's styles and pictures, as far as code can tell. */
function standIn(file) {
  if (/\.(css|s[ac]ss|less)$/.test(file)) return "export default new Proxy({}, { get: (all, name) => all[name] ?? name });";
  return /\.(svg|png|jpe?g|gif|webp|avif|ico)$/.test(file) ? `export default ${JSON.stringify(file)};` : undefined;
}

/** A file of the project. Node itself would refuse its JSX and enums, and keep its imports of types. */
function compileProjectFile(url, { conditions, importAttributes }, given) {
  if (!url.startsWith("file:") || importAttributes?.type) return undefined;
  const [file, isRequired] = [fileURLToPath(url), [...(conditions ?? [])].includes("require")];
  const asset = !isRequired && standIn(file);
  if (asset) return { format: "module", source: asset };
  // Compilers and bundlers let JSON be imported without `with { type: "json" }`.
  const [json, typescript] = [file.endsWith(".json") && !isRequired, /\.(m?ts|tsx)$/.test(file)];
  if (!(json || typescript || /\.jsx?$/.test(file)) || url.includes("/node_modules/")) return undefined;
  const text = given ?? require("node:fs").readFileSync(file, "utf8").replace(/^\uFEFF|^#!.*/, "");
  if (json) return { format: "module", source: `export default JSON.parse(${JSON.stringify(text)});` };
  if (file.endsWith(".js") && !part("runcode_plain.cjs").hasJSX(text)) return undefined;
  const module = file.endsWith("ts") || /^\s*(import\b\s*[^\s(]|export\b)/m.test(text) || !/\b(exports|require)\b/.test(text);
  const source = compileModule(text, module ? url : file, { file, typescript, module, saved: true });
  // A file of nothing but types must not be left to Node, which would look for the modules that it names.
  if (file.endsWith("ts") && !isModule(source) && !/^\s*(import|export)\b[^=\n]*$/m.test(text)) return undefined;
  return { format: module ? "module" : "commonjs", source };
}

function isModule(code) {
  try {
    return !vm.compileFunction(code);
  } catch {
    return true;
  }
}

/**
 * The saved file without the selected statements, for a module that imports it back: a selection lacks its exports.
 * Gives nothing if the file has other statements than declarations, as those were not asked for.
 */
function savedDeclarations({ text, itself, saved }) {
  const fs = require("node:fs");
  const whole = saved && fs.existsSync(itself) ? fs.readFileSync(itself, "utf8").replace(/^\uFEFF|^#!.*/, "") : "";
  const exportCount = (code) => code.match(/^[ \t]*export\b/gm)?.length ?? 0;
  if (exportCount(whole) <= exportCount(text)) return undefined;
  const declares = /^(?:import|export|const|let|var|async|function|abstract|class|interface|type|enum|declare|namespace)\b/;
  const acts = (statement) => /^[\w$([;]/.test(statement) && !declares.test(statement);
  const statements = whole.split(/^(?=[\w$([;@])/m);
  const selected = new Set(text.split("\n"));
  if (statements.some((statement) => acts(statement) && !selected.has(/.*/.exec(statement)[0]))) return undefined;
  return statements.map((statement) => (acts(statement) ? statement.replace(/.+/g, "") : statement)).join("");
}

async function runModule(fragment, variables) {
  const { text, valued, file, itself, saved, typescript } = fragment;
  const plainURL = pathToFileURL(itself).href;
  // A module is loaded once for each URL.
  const url = files.size === 0 ? plainURL : `${plainURL}?${files.size}`;
  files.set(url, file);
  const prepare = (code) => compileModule(code, url, { file, saved, typescript, module: true });
  const plain = prepare(text);
  let source = plain;
  try {
    if (valued) source = prepare(valued);
  } catch {
    // It runs without giving a value.
  }
  const named = url !== plainURL && text.includes("import.meta") ? `import.meta.url = ${JSON.stringify(plainURL)};` : "";
  const savedText = url === plainURL ? savedDeclarations(fragment) : undefined;
  const savedURL = savedText && `${url}?saved`;
  if (savedURL) files.set(savedURL, file);
  const job = { url, savedURL, savedText, from: pathToFileURL(file).href, source: named + source, main: { file, typescript } };
  if (Module.registerHooks) {
    Module.registerHooks(hooks(job, resolveURL, compileProjectFile));
  } else if (Module.register) {
    const code = `import driver from ${JSON.stringify(pathToFileURL(__filename).href)};
      export const { resolve, load } = (${hooks})(${JSON.stringify(job)}, driver.resolveURL);`;
    Module.register(`data:text/javascript,${encodeURIComponent(code)}`);
  } else {
    throw `ES modules need Node 18.19 or newer, and this is ${process.version}.`;
  }
  // Packages look for `module` and `exports` to tell how they were loaded, so those two stay undefined.
  Object.assign(globalThis, { require: variables[1], __filename: variables[3], __dirname: variables[4] });
  await import(url).catch((error) => {
    if (!(error instanceof SyntaxError) || /:\d+/.test(error.stack)) throw error;
    const place = placeOfSyntaxError(plain);
    if (place) throw `${file}${place}\n${error}`;
    if (source === plain) throw error;
    return runModule({ ...fragment, valued: undefined }, variables);
  });
}

/** The fragment that a copy runs, and the script that starts one. */
let original;

function launcher() {
  if (!original.launcher) {
    original.launcher = path.join(__dirname, `runcode_copy${require("node:crypto").randomUUID()}.cjs`);
    const job = JSON.stringify({ ...original.fragment, copy: true });
    require("node:fs").writeFileSync(original.launcher, `require("./runcode_main.cjs")(${job});`);
  }
  return original.launcher;
}

/** A command's words, with the launcher wherever Node is given the fragment's own file. */
function redirected(words) {
  const { itself } = original.fragment;
  if (/\bnode[\w.]*$/.test(words[0])) return words.map((word) => (word === itself ? launcher() : word));
  const name = itself.replace(/[^\w/]/g, "\\$&");
  const inShell = new RegExp(`(\\bnode[\\w.]*["']?(?: +-\\S+)* +)(["']?)${name}\\2(?![\\w./-])`, "g");
  return words.map((word) => (typeof word === "string" ? word.replace(inShell, (_, node) => `${node}"${launcher()}"`) : word));
}

/** Makes a process or a worker that is started from `itself` run the fragment, which that file may lack. */
function redirectCopies(fragment) {
  const watching = original;
  original = { fragment };
  if (watching) return;
  const [processes, threads] = [require("node:child_process"), require("node:worker_threads")];
  const watch = (owner, name, change) => {
    const apply = (target, self, given) => Reflect.apply(target, self, change(...given));
    const construct = (target, given, derived) => Reflect.construct(target, change(...given), derived);
    owner[name] = new Proxy(owner[name], { apply, construct });
  };
  watch(processes.ChildProcess.prototype, "spawn", (options) => [{ ...options, args: redirected(options.args ?? []) }]);
  for (const name of ["spawnSync", "execFileSync", "execSync"]) {
    watch(processes, name, (command, ...rest) => {
      if (!Array.isArray(rest[0])) return [...redirected([command]), ...rest];
      const [program, ...words] = redirected([command, ...rest[0]]);
      return [program, words, ...rest.slice(1)];
    });
  }
  watch(threads, "Worker", (file, ...rest) => {
    const { itself } = original.fragment;
    return [file === itself || file?.pathname === pathToFileURL(itself).pathname ? launcher() : file, ...rest];
  });
  Module.syncBuiltinESMExports();
}

/** Whether code may ask where its own file is. */
function namesItself(text) {
  return /__filename|\.filename|argv|import\.meta|cluster/.test(text);
}

/**
 * Runs a fragment as the main module. What it throws before its first `await` is thrown at once.
 * @param {Fragment} fragment
 * @param {Fragment} asWritten What its copies run.
 * @returns {Promise<{ value: unknown }>}
 */
function run(fragment, asWritten = fragment) {
  // A selection that only starts its own file would go on doing so for ever.
  if (namesItself(fragment.text) && !(fragment.copy && fragment.saved)) redirectCopies(asWritten);
  const main = new Module(".", null);
  Object.assign(main, { filename: fragment.file, path: path.dirname(fragment.file) });
  main.paths = Module._nodeModulePaths(main.path);
  process.mainModule = main;
  const variables = [main.exports, Module.createRequire(fragment.file), main, fragment.itself, main.path];
  latest = fragment;
  if (++runs === 1) resolveRequires();
  // In a session the settings may have been edited since the last run.
  else part("runcode_tsconfig.cjs").forget();
  lastValue = undefined;
  noteOpener(fragment);
  if (fragment.module) return runModule(fragment, variables).then(() => ({ value: lastValue }));
  if (fragment.typescript || /\bimport\b/.test(fragment.text)) useHooks();
  const body = compileScript(fragment)(...variables);
  const result = body.call(main.exports);
  const finish = (returned) => ({ value: returned === undefined ? lastValue : returned });
  return util.types.isAsyncFunction(body) ? result.then(finish) : Promise.resolve(finish(result));
}

/** The text that shows a value, if it has one. */
function describe(value) {
  // A script that ends by starting a timer has nothing to show.
  const isTimer = ["Timeout", "Immediate"].includes(value?.constructor?.name) && "_destroyed" in value;
  return value === undefined || isTimer ? undefined : util.inspect(value, { depth: 4 });
}

/** Reports an uncaught exception. */
function printError(error) {
  // inspect puts brackets around an error that has no frames.
  const bare = error instanceof Error && /^.*:\d+\n/.test(error.stack) && !error.stack.includes("\n    at ");
  const text = bare ? error.stack : typeof error === "string" ? error : util.inspect(error);
  process.stderr.write(withFileNames(`${text}\n`));
}

module.exports = {
  compileScript,
  describe,
  hideWrapperFrames,
  printError,
  resolveURL,
  run,
  toJavaScript,
  unbuffer,
  withoutTypes,
};
