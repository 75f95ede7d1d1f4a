// Short texts for values. It calls no getter, no trap of a proxy and no custom `inspect`.
const { inspect, types } = util;

const SHORT = { text: 200, items: 20 };
const MAX_DEPTH = 3;
/** Stands for a property that was not read. */
const GETTER = Symbol("getter");

const shortened = (text, most = SHORT.text) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const isObject = (value) => typeof value === "object" && value !== null && !types.isProxy(value);
const isList = (value) => isObject(value) && (Array.isArray(value) || types.isTypedArray(value));
const isCollection = (value) => types.isMap(value) || types.isSet(value);

function own(object, key) {
  const found = Object(object) === object && !types.isProxy(object) && Reflect.getOwnPropertyDescriptor(object, key);
  return found ? ("get" in found ? GETTER : found.value) : undefined;
}

function typeOf(value) {
  if (value === GETTER) return "getter";
  if (types.isProxy(value)) return "Proxy";
  if (!isObject(value)) return value === null ? "null" : typeof value;
  return String(own(own(Object.getPrototypeOf(value), "constructor"), "name") || "Object");
}

const sizeOf = (value) => (typeof value === "string" || isList(value) ? value.length : isCollection(value) ? parts(value)[0] : "");

/** How many parts a value has, and a function that gives a range of them as pairs of a key and a value. */
function parts(value) {
  if (!isObject(value)) return [0, () => []];
  if (isList(value)) {
    const indexes = (start, end) => Array.from({ length: Math.min(end, value.length) - start }, (_, at) => start + at);
    return [value.length, (start, end) => indexes(start, end).map((index) => [index, own(value, index)])];
  }
  if (isCollection(value)) {
    const isMap = types.isMap(value);
    function range(start, end) {
      const pairs = [];
      for (const [key, item] of (isMap ? Map : Set).prototype.entries.call(value)) {
        if (pairs.length >= end) break;
        pairs.push([isMap ? key : pairs.length, item]);
      }
      return pairs.slice(start);
    }
    return [Reflect.get((isMap ? Map : Set).prototype, "size", value), range];
  }
  const keys = Object.keys(value);
  return [keys.length, (start, end) => keys.slice(start, end).map((key) => [key, own(value, key)])];
}

/** `most` has the limits on the text's length and on the items of one value. */
function preview(value, depth = 0, most = SHORT) {
  const cut = (text) => shortened(text, most.text);
  if (value === GETTER || types.isProxy(value)) return `<${typeOf(value)}>`;
  if (typeof value === "function") return `function ${String(own(value, "name") ?? "")}`;
  if (!isObject(value)) return cut(inspect(value, { maxStringLength: most.text, breakLength: Infinity }));
  if (types.isDate(value)) return new Date(Date.prototype.getTime.call(value)).toJSON() ?? "Invalid Date";
  if (types.isRegExp(value)) return cut(`/${Reflect.get(RegExp.prototype, "source", value)}/`);
  if (types.isNativeError(value)) return cut(`${typeOf(value)}: ${cell(own(value, "message"))}`);
  if (types.isPromise(value) || types.isGeneratorObject(value)) return types.isPromise(value) ? "<Promise>" : "<Generator>";
  const [count, range] = parts(value);
  const isKeyed = !isList(value) && !types.isSet(value);
  let text = "";
  let shown = 0;
  for (const [key, item] of range(0, depth < MAX_DEPTH ? most.items : 0)) {
    text += (shown++ ? ", " : "") + (isKeyed ? `${cell(key)}: ` : "") + preview(item, depth + 1, most);
    if (text.length > most.text) break;
  }
  if (shown < count) text += shown ? ", …" : "…";
  const kind = ["Object", "Array"].includes(typeOf(value)) ? "" : `${typeOf(value)} `;
  return cut(kind + (isKeyed ? `{${text}}` : `[${text}]`));
}

const cell = (value) => (typeof value === "string" ? shortened(value) : value === undefined ? "" : preview(value, 1));

module.exports = { GETTER, cell, isCollection, isList, isObject, own, parts, preview, sizeOf, typeOf };
