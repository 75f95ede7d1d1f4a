// Runs the fragment in this folder as the main module. A copy of the fragment passes its own to `main`.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");
const fragment = require("./runcode_fragment.cjs");

const beside = (name) => path.join(__dirname, name);
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined);

function fail(error) {
  fragment.printError(error);
  process.exit(1);
}

/** node:test would take an error outside every test for one of its own, and drop its stack trace. */
function rethrow(error, job) {
  if (/["']node:test["']/.test(job.text)) fail(error);
  throw error;
}

function chooseTests() {
  const [, pattern] = process.execArgv.map((word) => /^--test-name-pattern=([^]*)/.exec(word)).find(Boolean) ?? [];
  if (pattern && parseInt(process.versions.node) < 22) fragment.nameTestsInFull(new RegExp(pattern));
}

function keep(value) {
  const text = fragment.describe(value);
  if (text !== undefined) fs.writeFileSync(beside("value"), text);
}

/**
 * @param {import("./runcode_fragment.cjs").Fragment} job
 * @param {import("./runcode_fragment.cjs").Fragment} asWritten The same without probes.
 */
function main(job, asWritten = job) {
  fragment.hideWrapperFrames();
  if (isMainThread) {
    fragment.unbuffer();
    chooseTests();
    process.argv[1] = job.itself;
    // Node's own report would quote a line of the changed code.
    process.on("uncaughtException", (error) => {
      if (process.listenerCount("uncaughtException") <= 1) fail(error);
    });
  }

  let running;
  try {
    running = fragment.run(job, asWritten);
  } catch (error) {
    rethrow(error, job);
  }
  let settled = false;
  let drained = false;
  process.once("beforeExit", () => (drained = true));
  process.once("exit", (code) => {
    if (settled || !drained || code !== 0) return;
    process.stderr.write("Warning: the code ended while an await was still waiting.\n");
    process.exitCode = 13;
  });
  running.then(
    ({ value }) => {
      settled = true;
      if (job.copy) return;
      // A handler added any sooner would hide the promise's rejection.
      if (value instanceof Promise) process.once("beforeExit", () => value.then(keep, () => {}));
      else keep(value);
    },
    (error) => {
      settled = true;
      process.nextTick(rethrow, error, job);
    },
  );
}

module.exports = main;
// runcode_enter.cjs may be the main module.
if (path.basename(process.argv[1]) === path.basename(__filename)) {
  const standby = read(beside("runcode_standby"));
  if (standby !== undefined) {
    fragment.part("runcode_tracer.cjs").warmUp(standby === "typescript");
    fs.readSync(0, Buffer.alloc(1));
  }
  const [, source, itself, folder, , ...flags] = read(beside("runcode_job")).split("\x1f");
  const job = {
    text: read(source),
    valued: read(beside("runcode_valued")),
    file: itself === source ? path.resolve(folder, path.basename(source)) : itself,
    itself,
    saved: itself !== source,
    module: flags.includes("module"),
    typescript: flags.includes("typescript"),
  };
  const tracer = fs.existsSync(beside("runcode_trace")) && fragment.part("runcode_tracer.cjs");
  if (tracer) process.on("exit", tracer.finish);
  main(tracer ? { ...job, ...tracer.start() } : job, job);
}
