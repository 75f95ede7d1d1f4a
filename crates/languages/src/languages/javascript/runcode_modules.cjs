// Loads a fragment that is an ES module, and the files of the project that Node can't load as they are.
const { resolveURL } = part("runcode_resolve.cjs");

let hooked;

/** Registers the module hooks. They slow loading down, so only code that may need them calls this. */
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

/** A module that stands in for an imported stylesheet or picture, as a bundler's would. */
function standIn(file) {
  if (/\.(css|s[ac]ss|less)$/.test(file)) return "export default new Proxy({}, { get: (all, name) => all[name] ?? name });";
  return /\.(svg|png|jpe?g|gif|webp|avif|ico)$/.test(file) ? `export default ${JSON.stringify(file)};` : undefined;
}

/** Compiles a file of the project. Node itself would refuse its JSX and enums, and keep its imports of types. */
function compileProjectFile(url, { conditions, importAttributes }, given) {
  if (!url.startsWith("file:") || importAttributes?.type) return undefined;
  const file = fileURLToPath(url);
  const isRequired = [...(conditions ?? [])].includes("require");
  const asset = !isRequired && standIn(file);
  if (asset) return { format: "module", source: asset };
  // Compilers and bundlers let JSON be imported without `with { type: "json" }`.
  const json = file.endsWith(".json") && !isRequired;
  const typescript = /\.(m?ts|tsx)$/.test(file);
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

/** Has Node load the module that `job` describes when its URL is imported. */
function serve(job) {
  if (Module.registerHooks) {
    Module.registerHooks(hooks(job, resolveURL, compileProjectFile));
  } else if (Module.register) {
    const code = `import driver from ${JSON.stringify(pathToFileURL(__filename).href)};
      export const { resolve, load } = (${hooks})(${JSON.stringify(job)}, driver.resolveURL);`;
    Module.register(`data:text/javascript,${encodeURIComponent(code)}`);
  } else {
    throw `ES modules need Node 18.19 or newer, and this is ${process.version}.`;
  }
}

/** For each file, a module that imports as that file would. */
const importers = new Map();

/** What `import()` does in a script. Before version 20.12, Node does not lend a script its loader. */
function importerFor(file, typescript) {
  return async (name, _script, attributes) => {
    if (!importers.has(file)) {
      const url = `${pathToFileURL(__filename).href}?importer${importers.size}`;
      const source = "export default (name, options) => import(name, options);";
      serve({ url, source, from: pathToFileURL(file).href, main: { file, typescript } });
      importers.set(file, import(url));
    }
    return (await importers.get(file)).default(name, { with: attributes, assert: attributes });
  };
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
    if (hasProbes(valued)) return runModule(untraced(fragment), variables);
    // The changed code did not compile, so run the code as written, without a value.
  }
  const named = url !== plainURL && text.includes("import.meta") ? `import.meta.url = ${JSON.stringify(plainURL)};` : "";
  const savedText = url === plainURL ? savedDeclarations({ ...fragment, text: withoutProbes(text) }) : undefined;
  const savedURL = savedText && `${url}?saved`;
  if (savedURL) files.set(savedURL, file);
  const job = { url, savedURL, savedText, from: pathToFileURL(file).href, source: named + source, main: { file, typescript } };
  serve(job);
  // Packages look for `module` and `exports` to tell how they were loaded, so those two stay undefined.
  Object.assign(globalThis, { require: variables[1], __filename: variables[3], __dirname: variables[4] });
  await import(url).catch((error) => {
    if (!(error instanceof SyntaxError) || /:\d+/.test(error.stack)) throw error;
    if (hasProbes(valued || text)) return runModule(untraced(fragment), variables);
    const place = placeOfSyntaxError(plain);
    if (place) throw `${file}${place}\n${error}`;
    if (source === plain) throw error;
    return runModule({ ...fragment, valued: undefined }, variables);
  });
}

module.exports = { importerFor, runModule, useHooks };
