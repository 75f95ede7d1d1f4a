// Makes a fragment's outermost declarations global, so that they last and can be run again. Lines stay as they are.
"use strict";
const { isProxy } = require("node:util").types;
const vm = require("node:vm");
const { scan } = require("./runcode_scan.cjs");
// Keep our own references, as the code may replace any global.
const { JSON, Object, Reflect, SyntaxError } = globalThis;

/** For each function's name, how to change it in every fragment that has declared it. */
const setters = new Map();

/** For each name that was declared, what it was before: one of Node's globals, or undefined. */
const declared = new Map();
/** Node's globals, and those that a module is given. */
const initial = new Set([...Object.getOwnPropertyNames(globalThis), "require", "__filename", "__dirname"]);

/**
 * Whether the code has given a name a value. No getter is called.
 * @param {boolean} known A run that gives it has succeeded, so it counts even if it is undefined, or only a type.
 */
function has(name, known, typescript) {
  if (name.includes(".")) return hasMember(name.split("."), known);
  const found = Reflect.getOwnPropertyDescriptor(globalThis, name);
  if (!found) return known && typescript && !declared.has(name) && !setters.has(name);
  if (known || setters.has(name)) return true;
  // A name is declared before its code runs, and that code may have failed.
  if (declared.has(name)) return found.value !== declared.get(name);
  return !initial.has(name);
}

function hasMember([name, ...members], known) {
  if (!known && !has(name, false, false)) return false;
  // A shared function's global is a getter that `share` made, so it is safe to call.
  let found = setters.has(name) ? { value: globalThis[name] } : Reflect.getOwnPropertyDescriptor(globalThis, name);
  for (const member of members) {
    if (found && ("get" in found || isProxy(found.value))) return true;
    found = Reflect.getOwnPropertyDescriptor(Object(found?.value), member);
  }
  return found !== undefined;
}

/** The name and the property descriptor of each global that the code has given a value, in order. */
function variables() {
  const names = Object.getOwnPropertyNames(globalThis).filter((name) => !name.startsWith("__runcode") && has(name, false, false));
  // A shared function's global is a getter that `share` made, so it is safe to call.
  const describe = (name) => (setters.has(name) ? { value: globalThis[name] } : Reflect.getOwnPropertyDescriptor(globalThis, name));
  return names.sort().map((name) => [name, describe(name)]);
}

function declare(name) {
  if (setters.has(name)) return;
  if (!declared.has(name)) declared.set(name, globalThis[name]);
  Reflect.defineProperty(globalThis, name, { value: globalThis[name], writable: true, configurable: true, enumerable: true });
}

/** Makes a function global. Its declaration stays, for hoisting, and `set` keeps that binding equal to the global. */
function share(name, value, set) {
  const all = setters.get(name) ?? [];
  setters.set(name, [...all.slice(-99), set]);
  const assign = (next) => {
    value = next;
    for (const setter of setters.get(name)) setter(next);
  };
  assign(value);
  Reflect.defineProperty(globalThis, name, { get: () => value, set: assign, configurable: true, enumerable: true });
}

function exported(namespace, name, from) {
  if (name in namespace) return namespace[name];
  throw new SyntaxError(`The requested module '${from}' does not provide an export named '${name}'`);
}

Object.defineProperty(globalThis, "__runcode", { value: { share, exported } });

/** Makes changes, each a start, an end and what replaces that. Those at one place keep their order. */
function edited(text, edits) {
  let changed = "";
  let at = 0;
  for (const [from, to, added] of edits.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    changed += text.slice(at, from) + added;
    at = to;
  }
  return changed + text.slice(at);
}

/** Throws a SyntaxError unless the text is valid. V8 can check only scripts, so a module is made one. */
function check(text, findings, module) {
  const asScript = ({ type, start, end, form, body }) => {
    if (form === "default") return [[start, body, ";0,"], [end, end, ";"]];
    return type === "meta" ? [[start, end, "meta"]] : type === "import" || type === "export" ? [[start, end, ";"]] : [];
  };
  const script = module ? `"use strict";${edited(text, findings.flatMap(asScript)).replace(/^#!.*/, "")}` : text.replace(/^#!.*/, "");
  new vm.Script(`(async function () {\n${script}\n})`);
}

/** The changed text. Text that is not valid is left for Node to complain of. */
function withGlobals(text, { module, typescript }) {
  let findings;
  try {
    check(text, (findings = scan(text)), module);
  } catch {
    return text;
  }
  const edits = [];
  const prologue = [];
  let prologueAt = 0;
  const insert = (at, added) => edits.push([at, at, added]);
  /** Replaces a range so that the text after it keeps its line, and its column too if there is room. */
  function replace(start, end, added) {
    const [first, ...rest] = text.slice(start, end).replace(/[^\n]/g, " ").split("\n");
    edits.push([start, end, [added.padEnd(first.length), ...rest].join("\n")]);
  }

  const changes = {
    directive: ({ end }) => (prologueAt = end),
    variables({ start, end, keyword, place, names, unset }) {
      replace(start, start + keyword.length, { head: "", list: ";0,", alone: "0," }[place]);
      names.forEach(declare);
      if (keyword === "let") unset.forEach((at) => insert(at, "=void 0"));
      // The declaration is now an expression, which could join the next line without a `;`.
      if (place !== "head" && text[end - 1] !== ";") insert(end, ";");
    },
    function: ({ name }) => prologue.push(`__runcode.share("${name}", ${name}, (__runcode_next) => (${name} = __runcode_next));`),
    class({ start, end, name }) {
      declare(name);
      insert(start, `;${name} = `);
      insert(end, ";");
    },
    import({ start, source, bindings }) {
      const namespace = `__runcode_import${start}`;
      if (bindings.length > 0) replace(start, source.start, `;import * as ${namespace} from `);
      for (const { local, imported } of bindings) {
        const name = JSON.stringify(imported);
        // In TypeScript it may have been a type.
        const member = typescript ? `${namespace}[${name}]` : `__runcode.exported(${namespace}, ${name}, ${source.text})`;
        declare(local);
        prologue.push(`${local} = ${imported === undefined ? namespace : member};`);
      }
    },
    export: ({ start, end, form }) => (form === "declaration" || form === "list") && replace(start, end, ";"),
    // An interrupted run must not go on when its wait is over.
    await({ start, end, inFunction, inLoop }) {
      if (inFunction && !inLoop) return;
      insert(start + "await".length, ` __runcode.${inFunction ? "before" : "after"}((`);
      insert(end, "))");
    },
  };
  for (const finding of findings) changes[finding.type]?.(finding);
  if (prologue.length > 0) edits.unshift([prologueAt, prologueAt, `;${prologue.join(" ")}`]);
  return edited(text, edits);
}

module.exports = { has, variables, withGlobals };
