// Answers a query about a session's variables. src/look.rs describes the query and the answer.
// It calls no getter, no trap of a proxy and no custom `inspect`.
"use strict";
const { types } = require("node:util");
const vm = require("node:vm");
const { variables } = require("./runcode_globals.cjs");
// Keep our own references, as the code may replace any global.
const { Array, Map, Number, Object, Set, String } = globalThis;
const previews = require("./runcode_fragment.cjs").part("runcode_previews.cjs");
const { GETTER, cell, isCollection, isList, isObject, own, preview, sizeOf, typeOf } = previews;

const MAX_ITEMS = 20;
const COMPARISONS = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};
/** Stands for the session itself. */
const SESSION = Symbol("session");

/** The value of each caller's last expression. */
const kept = new Map();
/** The rows that were last sorted or filtered. */
let lastOrder = {};

class Refusal extends Error {}

/** As for any value, and the session's parts are its variables. */
function parts(value) {
  if (value !== SESSION) return previews.parts(value);
  const pairs = variables().map(([name, found]) => [name, "get" in found ? GETTER : found.value]);
  return [pairs.length, (start, end) => pairs.slice(start, end)];
}

function part(value, name) {
  const [count, range] = parts(value);
  const index = Number(name);
  const [found] = isList(value) && index >= 0 ? range(index, index + 1) : range(0, count).filter(([key]) => cell(key) === name);
  if (!found) throw new Refusal(`there is no \`${name}\``);
  return found[1];
}

const isRecord = (value) => isObject(value) && !isCollection(value) && !types.isDate(value);
const isTable = (value) => isList(value) && value.length > 0 && parts(value)[1](0, MAX_ITEMS).every(([, item]) => isRecord(item));
const isMissing = (value) => value === undefined || value === null || Number.isNaN(value);

function order(table, keys, [sort, descending, column, comparison, operand]) {
  function named(name) {
    if (!keys.includes(name)) throw new Refusal(`there is no column \`${name}\``);
    return name;
  }
  const at = (row, key) => own(own(table, row), key);
  let rows = Array.from({ length: table.length }, (_, row) => row);
  if (comparison) {
    const number = operand === "" ? NaN : Number(operand);
    function passes(value) {
      if (comparison === "~") return cell(value).toLowerCase().includes(operand.toLowerCase());
      if (isMissing(value)) return comparison === "!=";
      const isNumeric = typeof value === "number" && !Number.isNaN(number);
      return isNumeric ? COMPARISONS[comparison](value, number) : COMPARISONS[comparison](cell(value), operand);
    }
    const searched = column ? [named(column)] : keys;
    rows = rows.filter((row) => searched.some((key) => passes(at(row, key))));
  }
  if (!sort) return rows;
  named(sort);
  const present = rows.map((row) => ({ row, value: at(row, sort) })).filter(({ value }) => !isMissing(value));
  if (!present.every(({ value }) => typeof value === "number")) present.forEach((entry) => (entry.value = cell(entry.value)));
  present.sort((a, b) => (descending ? -1 : 1) * (a.value < b.value ? -1 : Number(a.value > b.value)));
  return present.map(({ row }) => row).concat(rows.filter((row) => isMissing(at(row, sort))));
}

const about = (value) => (value === SESSION ? [] : [typeOf(value), sizeOf(value), preview(value)]);

function tablePage(table, query) {
  const [offset, limit, firstColumn, maxColumns] = query.slice(2, 6).map(Number);
  const keys = [...new Set(parts(table)[1](0, 1000).flatMap(([, record]) => (isRecord(record) ? Object.keys(record) : [])))];
  // A callback can change the list between runs.
  const token = `${query[11]} ${table.length}`;
  if (lastOrder.token !== token) lastOrder = { token, rows: order(table, keys, query.slice(6, 11)) };
  const shown = keys.slice(firstColumn, firstColumn + maxColumns);
  const body = lastOrder.rows.slice(offset, offset + limit).map((row) => [row, ...shown.map((key) => cell(own(own(table, row), key)))]);
  const kinds = shown.map((key) => typeOf(own(own(table, 0), key)));
  return [["table", lastOrder.rows.length, keys.length, ...about(table)], shown, kinds, ...body];
}

/** What can follow the value and a dot. */
function members(value) {
  const found = new Map();
  for (let owner = Object(value); owner && owner !== Object.prototype && !types.isProxy(owner); owner = Object.getPrototypeOf(owner)) {
    const names = isList(owner) || types.isStringObject(owner) ? [] : Object.getOwnPropertyNames(owner);
    for (const name of owner === Array.prototype || owner === String.prototype ? Object.getOwnPropertyNames(owner) : names) {
      if (!found.has(name)) found.set(name, own(owner, name));
    }
  }
  return [...found];
}

function records(query) {
  const [mode, slot] = query;
  const [offset, limit] = query.slice(2, 4).map(Number);
  const value = query.slice(12).reduce(part, slot ? kept.get(slot) : SESSION);
  if (mode === "auto" && isTable(value)) return tablePage(value, query);
  if (mode === "members" && value !== SESSION) {
    const all = members(value);
    return [["parts", all.length, 0], ...all.slice(offset, offset + limit).map(([name, item]) => [name, typeOf(item), "", "", ""])];
  }
  const [count, range] = parts(value);
  const shape = (item) => (isTable(item) ? "table" : parts(item)[0] > 0 ? "parts" : "");
  return [["parts", count, 0, ...about(value)], ...range(offset, offset + limit).map(([key, item]) => [cell(key), ...about(item), shape(item)])];
}

function answer(expression, text) {
  const query = text.split("\x1f");
  if (expression) kept.set(query[1], vm.runInThisContext(`(${expression}\n)`, "expression"));
  let found;
  try {
    found = records(query);
  } catch (error) {
    found = [["error", error instanceof Refusal ? error.message : `it can't be shown: ${error.message}`]];
  }
  return found.map((record) => `${record.map((field) => String(field).replace(/[\x1e\x1f]/g, "?")).join("\x1f")}\x1e`).join("");
}

module.exports = { answer };
