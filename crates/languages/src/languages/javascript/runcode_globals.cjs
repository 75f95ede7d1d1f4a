// Makes a fragment's outermost declarations global, so that they last and can be run again. Lines stay as they are.
"use strict";
const process = require("node:process");
const { isProxy } = require("node:util").types;
const vm = require("node:vm");
// The code may take any global's name.
const { Array, JSON, Object, Reflect, RegExp, String, SyntaxError } = globalThis;
const builtIn = { Array, Object, RegExp, String, SyntaxError };

/** One of Node's own bindings, without the warning. */
function internal(name) {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return process.binding(name);
  } finally {
    process.emitWarning = emitWarning;
  }
}

let acorn;
/** The parser that Node carries for its own REPL. */
function parser() {
  if (!acorn) {
    const source = internal("natives")["internal/deps/acorn/acorn/dist/acorn"];
    vm.compileFunction(source, ["exports", "module", ...Object.keys(builtIn)])((acorn = {}), {}, ...Object.values(builtIn));
  }
  return acorn;
}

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
  // The getter of a function's name is ours.
  let found = setters.has(name) ? { value: globalThis[name] } : Reflect.getOwnPropertyDescriptor(globalThis, name);
  for (const member of members) {
    if (found && ("get" in found || isProxy(found.value))) return true;
    found = Reflect.getOwnPropertyDescriptor(Object(found?.value), member);
  }
  return found !== undefined;
}

function declare(name) {
  if (setters.has(name)) return;
  if (!declared.has(name)) declared.set(name, globalThis[name]);
  Reflect.defineProperty(globalThis, name, { value: globalThis[name], writable: true, configurable: true, enumerable: true });
}

/** A function stays declared where it was, for hoisting, and follows the global of its name. */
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

const inHead = (node, parent) => parent.type.startsWith("For") && parent.body !== node;

function namesIn(pattern) {
  if (!pattern) return [];
  if (pattern.type === "Identifier") return [pattern.name];
  const parts = pattern.properties ?? pattern.elements ?? [pattern.value ?? pattern.left ?? pattern.argument];
  return parts.flatMap(namesIn);
}

/** The changed text. Text that does not parse is left for Node to complain of. */
function withGlobals(text, { module, typescript }) {
  let program;
  try {
    const sourceType = module ? "module" : "script";
    const lenient = { allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true };
    program = parser().parse(text, { ecmaVersion: "latest", sourceType, ...lenient });
  } catch (error) {
    if (error instanceof SyntaxError) return text;
    throw error;
  }
  const [edits, prologue] = [[], []];
  const insert = (at, added) => edits.push([at, at, added]);
  /** What follows keeps its line, and its column too if there is room. */
  function replace(start, end, added) {
    const [first, ...rest] = text.slice(start, end).replace(/[^\n]/g, " ").split("\n");
    edits.push([start, end, [added.padEnd(first.length), ...rest].join("\n")]);
  }

  function variables(node, parent) {
    const inList = Array.isArray(parent.body ?? parent.consequent);
    replace(node.start, node.start + node.kind.length, inHead(node, parent) ? "" : inList ? ";0," : "0,");
    for (const { id, init } of node.declarations) {
      namesIn(id).forEach(declare);
      if (!init && node.kind === "let") insert(id.end, "=void 0");
    }
  }

  function imports(node) {
    const namespace = `__runcode_import${node.start}`;
    replace(node.start, node.source.start, `;import * as ${namespace} from `);
    for (const { type, local, imported } of node.specifiers) {
      const [name, from] = [imported?.name ?? imported?.value ?? "default", node.source.value].map((word) => JSON.stringify(word));
      // In TypeScript it may have been a type.
      const member = typescript ? `${namespace}[${name}]` : `__runcode.exported(${namespace}, ${name}, ${from})`;
      declare(local.name);
      prologue.push(`${local.name} = ${type === "ImportNamespaceSpecifier" ? namespace : member};`);
    }
  }

  function visit(node, parent, inFunction, inLoop) {
    const { type } = node;
    const outermost = parent === program;
    if (type === "ExportNamedDeclaration" && !node.source) {
      replace(node.start, node.declaration?.start ?? node.end, ";");
      return node.declaration && visit(node.declaration, program, false, false);
    }
    const isVariables = type === "VariableDeclaration" && !inFunction && (node.kind === "var" || (outermost && !node.kind.includes("using")));
    if (isVariables) variables(node, parent);
    if (type === "ImportDeclaration" && node.specifiers.length > 0) imports(node);
    if (type === "FunctionDeclaration" && outermost) {
      const { name } = node.id;
      prologue.push(`__runcode.share("${name}", ${name}, (__runcode_next) => (${name} = __runcode_next));`);
    }
    const isClass = type === "ClassDeclaration" && outermost;
    if (isClass) {
      declare(node.id.name);
      insert(node.start, `;${node.id.name} = `);
    }
    // An interrupted run must not go on when its wait is over.
    const guarded = type === "AwaitExpression" && (inLoop || !inFunction);
    if (guarded) insert(node.start + "await".length, ` __runcode.${inFunction ? "before" : "after"}((`);
    const entersFunction = inFunction || /Function|StaticBlock/.test(type);
    const entersLoop = inLoop || /^(For|While|DoWhile)/.test(type);
    for (const child of Object.values(node).flat()) {
      if (typeof child?.type === "string") visit(child, node, entersFunction, entersLoop);
    }
    if (guarded) insert(node.end, "))");
    // As an expression, it could run on into the next line.
    if (isClass || (isVariables && !inHead(node, parent) && text[node.end - 1] !== ";")) insert(node.end, ";");
  }

  for (const node of program.body) visit(node, program, false, false);
  const start = program.body.findLast((node) => node.directive)?.end ?? 0;
  if (prologue.length > 0) edits.unshift([start, start, `;${prologue.join(" ")}`]);
  let [changed, at] = ["", 0];
  for (const [from, to, added] of edits.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    changed += text.slice(at, from) + added;
    at = to;
  }
  return changed + text.slice(at);
}

module.exports = { has, internal, withGlobals };
