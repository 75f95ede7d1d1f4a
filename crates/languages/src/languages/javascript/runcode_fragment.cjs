// Compiles and runs a fragment of JavaScript or TypeScript under its own file name and lines.
"use strict";
const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const util = require("node:util");
const vm = require("node:vm");
// In a session the code may take any global's name.
const { Array, Buffer, Error, JSON, Math, Object, Promise, Proxy, Reflect, RegExp, Set, SyntaxError, URL, process } =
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

/** For each file whose lines moved when its types were compiled: the map back, and the lines added above. */
const moved = new Map();
/** The file of each module, by its URL. */
const files = new Map();
let lastValue, hooked, opener;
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

/** Calls each module by its file, and not by the URL that it was loaded from. */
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

/** Compiles what Node can't, with the project's own TypeScript and its settings. */
function withCompiler(text, file) {
  let ts;
  const from = file.startsWith("file:") ? fileURLToPath(file) : file;
  try {
    ts = Module.createRequire(from)("typescript");
  } catch {
    // Said below.
  }
  if (!ts?.transpileModule) throw "Decorators need the `typescript` package, 6 or older, in the project's node_modules.";
  const config = ts.findConfigFile(path.dirname(from), ts.sys.fileExists);
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const { experimentalDecorators, emitDecoratorMetadata, useDefineForClassFields, target } =
    (config && ts.getParsedCommandLineOfConfigFile(config, {}, host)?.options) ?? {};
  const chosen = { experimentalDecorators, emitDecoratorMetadata, target: "es2022", module: "esnext" };
  chosen.useDefineForClassFields = useDefineForClassFields ?? !(target < ts.ScriptTarget.ES2022);
  return ts.transpileModule(text, { compilerOptions: { ...chosen, inlineSourceMap: true } }).outputText;
}

/** Removes the types from `text`, which has `above` lines more than the file. */
function withoutTypes(text, file, above) {
  if (!Module.stripTypeScriptTypes) throw `TypeScript needs Node 22.13 or newer, and this is ${process.version}.`;
  const strip = (code, options) => quietly(() => Module.stripTypeScriptTypes(code, options));
  try {
    try {
      // Only in code is this character an error, so it tells a decorator from an `@` in a string.
      if (text.includes("@")) strip(text.replaceAll("@", "\x01"), { mode: "strip" });
      return strip(text, { mode: "strip" });
    } catch {
      // Enums and the like need new code, which moves the lines.
      let compiled = strip(text, { mode: "transform", sourceMap: true });
      try {
        if (text.includes("@")) strip(text.replaceAll("@", "\x01"), { mode: "transform" });
      } catch {
        compiled = withCompiler(text, file);
      }
      const [code, map] = compiled.split(/\/\/# sourceMappingURL=data:.*;base64,(?=\S*\s*$)/);
      moved.set(file, { map: new Module.SourceMap(JSON.parse(Buffer.from(map, "base64").toString())), above });
      return code;
    }
  } catch (error) {
    const line = /^.*:(\d+)\n/.exec(error.stack)?.[1];
    const last = text.split("\n").slice(above, above ? -1 : undefined).join("\n").trimEnd().split("\n").length;
    throw line ? `${file}:${Math.min(line - above, last)}\nSyntaxError: ${error.message}` : error;
  }
}

/** The fragment as the body of a function, which takes CommonJS's variables and may `await` and `return`. */
function compileScript({ text, valued, file, typescript }) {
  const importModuleDynamically = vm.constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  const compile = (kind, body) => {
    const code = `(function (exports, require, module, __filename, __dirname) { return ${kind} () {\n${body}\n}; })`;
    const options = { filename: file, lineOffset: -1, importModuleDynamically };
    return new vm.Script(typescript ? withoutTypes(code, file, 1) : code, options).runInThisContext();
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
  if (!typescript && Number(/^.*:(\d+)\n/.exec(problem.stack)?.[1]) > text.trimEnd().split("\n").length) {
    // Brackets that don't match were noticed only in the wrapper.
    vm.compileFunction(text.trimEnd().replace(/\bawait\b/g, "     "), [], { filename: file });
  }
  throw problem;
}

/** Module hooks that serve `source` as `url`. Old versions of Node run them on another thread, from their text. */
function hooks({ url, from, source, typescript }, compileFile) {
  return {
    resolve(specifier, context, next) {
      if (specifier === url) return { url, format: "module", shortCircuit: true };
      const parentURL = context.parentURL === url ? from : context.parentURL;
      const attempt = (name) => next(name, { ...context, parentURL });
      try {
        return attempt(specifier);
      } catch (error) {
        // TypeScript's compiler and bundlers accept these, so projects are full of them.
        const stem = specifier.replace(/\.js$/, "");
        const typed = typescript || /\.[cm]?ts$/.test(parentURL);
        const endings = typed ? [".ts", ".js", "/index.ts", "/index.js"] : [".js", "/index.js"];
        for (const ending of specifier.startsWith(".") ? endings : []) {
          try {
            return attempt(stem + ending);
          } catch {
            // On to the next.
          }
        }
        throw error;
      }
    },
    load(wanted, context, next) {
      if (wanted === url) return { format: "module", source, shortCircuit: true };
      const compiled = compileFile?.(wanted, context);
      return compiled ? { format: "module", source: compiled, shortCircuit: true } : next(wanted, context);
    },
  };
}

/** Where a module's syntax error is, which Node tells only when it dies of one. */
function placeOfSyntaxError(source) {
  const { spawnSync } = require("node:child_process");
  const check = spawnSync(process.execPath, ["--input-type=module", "--check"], { input: source.trimEnd() });
  return /^\[stdin\](:\d+\n.*\n.*\n)/.exec(check.stderr ?? "")?.[1];
}

/** Blanks the imported names that only types used, as TypeScript's compiler would. */
function withoutTypeImports(code) {
  const head = /^(?:\s|\/\/.*|\/\*[^]*?\*\/|import\b[^"'(]*(["']).*?\1;?)*/.exec(code)[0];
  const used = new Set(code.slice(head.length).match(/[\p{ID_Continue}$]+/gu));
  const blank = (item, name) => (used.has(name) ? item : item.replace(/\S/g, " "));
  const prune = (list) => list.replace(/(?:[\w$]+\s+as\s+)?([\w$]+)\s*(?:,|(?=\}))/g, blank);
  const pruneDefault = (all, name, comma) => (used.has(name) ? all : (comma ? "" : "{}").padEnd(all.length));
  const pruned = head.replace(/\{[\w$\s,]*\}(?=\s*from\b)/g, prune);
  return pruned.replace(/(?<=\bimport )([\w$]+)(?:( *,)|(?=\s+from\b))/g, pruneDefault) + code.slice(head.length);
}

/** A TypeScript module of the project. Node itself would refuse its enums, and keep its imports of types. */
function compileProjectFile(url, { conditions, importAttributes }) {
  // Compilers and bundlers let JSON be imported without `with { type: "json" }`.
  const json = url.endsWith(".json") && !importAttributes?.type && ![...conditions].includes("require");
  if (!url.startsWith("file:") || !(json || /\.m?ts$/.test(url)) || url.includes("/node_modules/")) return undefined;
  const text = require("node:fs").readFileSync(new URL(url), "utf8").replace(/^\uFEFF|^#!.*/, "");
  if (json) return `export default JSON.parse(${JSON.stringify(text)});`;
  const code = withoutTypes(text, url, 0);
  return isModule(code) ? withoutTypeImports(code) : undefined;
}

function isModule(code) {
  try {
    return !vm.compileFunction(code);
  } catch {
    return true;
  }
}

async function runModule(fragment, variables) {
  const { text, valued, file, itself, typescript } = fragment;
  const plainURL = pathToFileURL(itself).href;
  // A module is loaded once for each URL.
  const url = files.size === 0 ? plainURL : `${plainURL}?${files.size}`;
  files.set(url, file);
  const prepare = (code) => (typescript ? withoutTypeImports(withoutTypes(code, url, 0)) : code);
  const plain = prepare(text);
  let source = plain;
  try {
    if (valued) source = prepare(valued);
  } catch {
    // It runs without giving a value.
  }
  const named = url !== plainURL && text.includes("import.meta") ? `import.meta.url = ${JSON.stringify(plainURL)};` : "";
  const job = { url, from: pathToFileURL(file).href, source: named + source, typescript };
  if (Module.registerHooks) {
    Module.registerHooks(hooks(job, compileProjectFile));
  } else if (Module.register) {
    const code = `export const { resolve, load } = (${hooks})(${JSON.stringify(job)});`;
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
  if (fragment.itself !== fragment.file) {
    // For `createRequire(import.meta.url)`, which names a file that is not in the project.
    const resolve = Module._resolveFilename;
    Module._resolveFilename = (name, parent, ...rest) =>
      resolve.call(Module, name, parent?.filename === fragment.itself ? main : parent, ...rest);
  }
  lastValue = undefined;
  noteOpener(fragment);
  if (fragment.module) return runModule(fragment, variables).then(() => ({ value: lastValue }));
  if (!hooked && (fragment.typescript || /\.[cm]?ts["'`]|\bimport\b/.test(fragment.text))) {
    // Only a script that may need them pays for the hooks.
    hooked = Module.registerHooks?.(hooks({ url: "", typescript: fragment.typescript }, compileProjectFile));
  }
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

module.exports = { compileScript, describe, hideWrapperFrames, printError, run, unbuffer, withoutTypes };
