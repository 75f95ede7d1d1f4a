// Runs the fragment in this folder as the main module. A fork or a worker of the fragment starts here too.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");
const fragment = require("./runcode_fragment.cjs");

const beside = (name) => path.join(__dirname, name);
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined);
const [, source, saved, folder, , ...flags] = read(beside("runcode_job")).split("\x1f");
const inFile = saved !== source;
const itself = inFile ? saved : __filename;

function fail(error) {
  fragment.printError(error);
  process.exit(1);
}

function keep(value) {
  const text = fragment.describe(value);
  if (text !== undefined && isMainThread && !process.send) fs.writeFileSync(beside("value"), text);
}

fragment.hideWrapperFrames();
if (isMainThread) {
  fragment.unbuffer();
  process.argv[1] = itself;
  // Node's own report would quote a line of the changed code.
  process.on("uncaughtException", (error) => process.listenerCount("uncaughtException") > 1 || fail(error));
}

const running = fragment.run({
  text: read(source),
  valued: read(beside("runcode_valued")),
  file: inFile ? saved : path.resolve(folder, path.basename(source)),
  itself,
  module: flags.includes("module"),
  typescript: flags.includes("typescript"),
});
let [settled, drained] = [false, false];
process.once("beforeExit", () => (drained = true));
process.once("exit", (code) => {
  if (settled || !drained || code !== 0) return;
  process.stderr.write("Warning: the code ended while an await was still waiting.\n");
  process.exitCode = 13;
});
running.then(
  ({ value }) => {
    settled = true;
    // A handler added any sooner would hide the promise's rejection.
    if (value instanceof Promise) process.once("beforeExit", () => value.then(keep, () => {}));
    else keep(value);
  },
  (error) => {
    settled = true;
    process.nextTick(() => {
      throw error;
    });
  },
);
