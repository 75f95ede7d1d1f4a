// Runs fragments one after another with one set of globals. src/session.rs describes the pipes.
"use strict";
const { AsyncLocalStorage } = require("node:async_hooks");
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { Readable, Writable } = require("node:stream");
// Keep our own references, as the code may replace any global.
const { ArrayBuffer, Atomics, Buffer, Int32Array, Math, Number, Object, Promise, SharedArrayBuffer } = globalThis;
const process = require("node:process");
const { clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } = require("node:timers");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");
const { terminable, terminate } = require("./runcode_terminate.cjs");

const MAX_VALUE = 1 << 21;
/** How long a run waits for work that may never end. */
const LINGER_MS = 2000;
/** How often a run checks its remaining work. Node has no event for the end of one run's work. */
const POLL_INTERVAL_MS = 10;
const WORK_LEFT_NOTE = "Note: work such as an interval, a server or a process goes on in the session. Await it to get its output.\n";
/** The engine reads the pipes of this many earlier runs. */
const FOLLOWED = 64;
/** How long the main thread has to handle an interrupt by itself. */
const BUSY_MS = 100;
/** The pause between attempts to terminate the main thread's callback. */
const RETRY_MS = 1;
/** Shared with the worker: the run's number, and how many interrupts the main thread has taken. */
const [SERIAL, TAKEN] = [0, 1];

/** src/session.rs adds it to NODE_OPTIONS. With it, Node checks its async ids only while a hook is enabled. */
const OPTION = / ?--no-force-async-hooks-checks$/;
const { O_NONBLOCK, O_RDONLY, O_WRONLY } = fs.constants;

const beside = (name) => path.join(__dirname, name);
const reader = (fd) => new net.Socket({ fd, readable: true, writable: false });

/** Runs in a worker, which can still act when the main thread is in a loop. */
function watch({ counters, termination }) {
  let isTerminating = false;
  reader(fs.openSync(beside("runcode_interrupts"), "r")).on("data", (bytes) => {
    const serial = bytes.at(-1);
    const taken = Atomics.load(counters, TAKEN);
    const isBusyFor = (ms) => Atomics.wait(counters, TAKEN, taken, ms) === "timed-out";
    parentPort.postMessage({ serial });
    if (isTerminating || !isBusyFor(BUSY_MS)) return;
    // Terminate only if the interrupt is for the current run, or for the next, which a busy
    // callback keeps from starting.
    if (((serial - Atomics.load(counters, SERIAL)) & 255) > 1) return;
    function resume() {
      isTerminating = false;
      parentPort.postMessage({ serial, resumes: true });
    }
    isTerminating = terminate(termination, () => isBusyFor(RETRY_MS), resume);
  });
  parentPort.postMessage({ isReady: true });
}

function writeAll(fd, bytes) {
  for (let at = 0; at < bytes.length; ) {
    try {
      at += fs.writeSync(fd, bytes, at);
    } catch (error) {
      // A child may have made the pipe non-blocking.
      if (error.code !== "EAGAIN") return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/**
 * Reads a named pipe by trying again and again: on macOS the event loop would never hear of its end.
 * @param {(action: () => void) => void} asRun Calls a function as part of the run that reads.
 * @param {(action: () => void) => void} asDriver Calls it as part of none.
 */
function pollingReader(file, asRun, asDriver) {
  const fd = fs.openSync(file, O_RDONLY | O_NONBLOCK);
  const buffer = Buffer.alloc(1 << 16);
  let timer;
  function attempt(pauseMs) {
    let count;
    try {
      count = fs.readSync(fd, buffer);
    } catch (error) {
      if (error.code !== "EAGAIN") return stream.destroy(error);
      return asDriver(() => (timer = setTimeout(attempt, pauseMs, Math.min(pauseMs + 1, POLL_INTERVAL_MS)).unref()));
    }
    asRun(() => stream.push(count > 0 ? Buffer.from(buffer.subarray(0, count)) : null));
  }
  const stream = new Readable({
    highWaterMark: buffer.length,
    read: () => attempt(1),
    destroy(error, done) {
      clearTimeout(timer);
      fs.closeSync(fd);
      done(error);
    },
  });
  return Object.assign(stream, { fd: 0, ref: () => stream, unref: () => stream });
}

function serve() {
  const fragment = require("./runcode_fragment.cjs");
  const { has, withGlobals } = require("./runcode_globals.cjs");
  const { trackWork } = require("./runcode_work.cjs");
  const { hooks, state: termination, hold } = terminable();
  const counters = new Int32Array(new SharedArrayBuffer(8));
  /** The run that the running callback descends from. */
  const owner = new AsyncLocalStorage();
  const replies = fs.openSync(beside("runcode_replies"), O_WRONLY);
  const requests = reader(fs.openSync("/dev/fd/0", "r"));
  const between = [1, 2].map((fd) => fs.openSync(`/dev/fd/${fd}`, "a"));
  const standard = [0, 1, 2];
  const listWork = trackWork(owner);
  const followed = [];
  let current, stdin;
  const disconnect = () => connect(["/dev/null", ...between.map((fd) => `/dev/fd/${fd}`)]);

  function reply(word, status = 0, value = undefined) {
    let folder = "";
    try {
      folder = process.cwd();
    } catch {
      // The working folder has been removed.
    }
    const shown = value === undefined ? "" : `=${value.slice(0, MAX_VALUE).replaceAll("\0", "\ufffd")}`;
    writeAll(replies, Buffer.from([word, status, folder, shown, ""].join("\0")));
  }

  /** Node has no dup2, but a file gets the lowest free number. */
  function connect(paths) {
    stdin?.destroy();
    stdin = undefined;
    paths.forEach((file, number) => {
      try {
        fs.closeSync(standard[number]);
      } catch {
        // The code has closed it.
      }
      standard[number] = fs.openSync(file, number === 0 ? O_RDONLY : O_WRONLY);
    });
  }

  /** stdout or stderr. It has no queue, which an interrupt could leave stuck, and `end` does not close it. */
  function output(number) {
    const stream = new Writable();
    stream.fd = number;
    stream.write = (data, ...rest) => {
      const bytes = typeof data === "string" ? Buffer.from(data, typeof rest[0] === "string" ? rest[0] : "utf8") : data;
      if (!ArrayBuffer.isView(bytes)) return Writable.prototype.write.call(stream, data);
      const run = owner.getStore();
      writeAll(run?.over ? (run.pipes ?? between)[number - 1] : standard[number], bytes);
      if (typeof rest.at(-1) === "function") process.nextTick(rest.at(-1));
      return true;
    };
    stream.end = (data, ...rest) => {
      if (data && typeof data !== "function") stream.write(data, rest[0]);
      process.nextTick(() => ["finish", "close"].forEach((event) => stream.emit(event)));
      return stream;
    };
    return stream;
  }

  function input() {
    const run = current;
    if (!run?.input) return (stdin ??= fs.createReadStream("/dev/null"));
    run.hasNewWork = true;
    stdin ??= pollingReader(run.input, (action) => owner.run(run, action), (action) => owner.run(undefined, action));
    return stdin;
  }

  function finish(run, status, value) {
    if (run !== current) return;
    run.over = true;
    current = undefined;
    clearInterval(run.looking);
    if (run.tracer) run.tracer.finish();
    requests.ref();
    disconnect();
    reply("done", status || (Number(process.exitCode) || 0), value);
    process.exitCode = undefined;
  }

  function fail(run, error) {
    try {
      fragment.printError(error);
    } finally {
      if (run) finish(run, 1);
    }
  }

  /** Lets a run's work go on, with pipes of its own. */
  function leave(run) {
    writeAll(standard[2], Buffer.from(WORK_LEFT_NOTE));
    run.pipes = [1, 2].map((number) => fs.openSync(`/dev/fd/${standard[number]}`, "a"));
    if (followed.push(run) > FOLLOWED) {
      followed[0].pipes.forEach((fd) => fs.closeSync(fd));
      followed.shift().pipes = undefined;
    }
    run.done();
  }

  /**
   * Ends a run when Node would exit if it had only that run's work. Some work, such as computing a hash, can't be
   * listed, so the other runs' work is unreferenced and Node's `beforeExit` tells when the rest is done.
   */
  function linger(run, value) {
    let looks = LINGER_MS / POLL_INTERVAL_MS;
    function look() {
      const isReading = stdin && !stdin.destroyed && (stdin.readableFlowing || stdin.listenerCount("readable") > 0);
      const all = listWork();
      for (const { work, run: by } of all) if (by !== run) work.unref();
      requests[isReading ? "ref" : "unref"]();
      const own = all.filter(({ run: by }) => by === run);
      // A request that shows no progress may be stuck, or an earlier run's.
      const willEnd = own.length > 0 ? own.every(({ endsSoon }) => endsSoon) : run.hasNewWork;
      run.hasNewWork = false;
      if (!isReading && !willEnd && looks-- === 0) leave(run);
    }
    run.done = () => finish(run, 0, value);
    if (!run.hasNewWork) return run.done();
    run.looking = setInterval(look, POLL_INTERVAL_MS).unref();
    look();
  }

  async function evaluate(run, [cwd, , saved, folder, kind, text, valued, ...env]) {
    if (kind.endsWith(" look")) return finish(run, 0, require("./runcode_look.cjs").answer(text, valued));
    if (cwd) process.chdir((process.env.PWD = cwd));
    for (let at = 0; at < env.length; at += 2) process.env[env[at]] = env[at + 1];
    const form = { module: kind.includes("module"), typescript: kind.includes("typescript") };
    const file = saved || path.join(folder, form.typescript ? "snippet.ts" : "snippet.js");
    const prepare = (code) => code && withGlobals(toJavaScript(code, { file, saved: saved !== "", ...form }), form);
    process.argv[1] = file;
    const asWritten = { text, file, itself: file, saved: saved !== "", ...form };
    run.tracer = kind.includes(" traced ") && fragment.part("runcode_tracer.cjs");
    const code = run.tracer ? run.tracer.start() : { text, valued };
    const ended = await fragment.run({ ...asWritten, text: prepare(code.text), valued: prepare(code.valued) }, asWritten);
    const value = fragment.describe(ended.value instanceof Promise ? await ended.value : ended.value);
    await new Promise((resolve) => owner.run(undefined, setImmediate, resolve));
    if (run === current) linger(run, value);
  }

  function toJavaScript(code, form) {
    try {
      return fragment.toJavaScript(code, { ...form, keepsImports: true });
    } catch {
      // It may `return`, which only the wrapped code can. If not, running it gives the error.
      return code;
    }
  }

  function start(fields) {
    const run = (current = { input: fields[0] && beside(fields[0]), serial: (counters[SERIAL] + 1) & 255 });
    Atomics.store(counters, SERIAL, run.serial);
    connect(fields.slice(0, 3).map((name) => (name ? beside(name) : "/dev/null")));
    reply("started");
    // Start in a later microtask. Terminating the code from inside this callback would leave the
    // request stream in the middle of a read.
    const begin = () => evaluate(run, fields.slice(3)).catch((error) => fail(run, error));
    owner.run(run, () => Promise.resolve().then(begin));
  }

  function answer([language, ...words]) {
    const flags = words.map((word) => (has(word.slice(1), word[0] === "1", language !== "javascript") ? 1 : 0));
    reply(`has ${flags.join("")}`);
  }

  let chunks = [];
  let size = 0;
  let wanted;
  requests.on("end", () => process.exit(0));
  requests.on("data", (chunk) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= 10) wanted ??= 10 + Number(Buffer.concat(chunks, 9));
    if (size !== wanted) return;
    const fields = Buffer.concat(chunks).toString("utf8", 10).split("\0");
    [chunks, size, wanted] = [[], 0, undefined];
    if (fields[0] === "names") answer(fields.slice(1));
    else start(fields);
  });

  const never = () => new Promise(() => {});
  Object.assign(globalThis.__runcode, {
    before: (awaited) => (owner.getStore()?.interrupted ? never() : awaited),
    after: (awaited) => Promise.resolve(awaited).finally(globalThis.__runcode.before),
    holdForTermination: hold,
  });
  const stdout = output(1);
  const stderr = output(2);
  for (const [name, get] of Object.entries({ stdin: input, stdout: () => stdout, stderr: () => stderr })) {
    Object.defineProperty(process, name, { get, configurable: true, enumerable: true });
  }
  fragment.hideWrapperFrames();
  const { emit } = process;
  // This is thrown on purpose after a termination, because Node resets its stack of async ids after
  // an uncaught exception.
  const CLEARING = {};
  process.emit = (name, ...rest) => {
    if (rest[0] === CLEARING) return true;
    // Hide `beforeExit` from the code's own listeners, as the process goes on.
    return name === "beforeExit" ? current?.done?.() : emit.call(process, name, ...rest);
  };
  process.on("SIGINT", () => {});
  process.on("uncaughtException", (error) => {
    if (process.listenerCount("uncaughtException") === 1) fail(owner.getStore() ?? current, error);
  });

  function interrupt(serial) {
    if (serial !== current?.serial) return;
    current.interrupted = true;
    finish(current, 130);
  }

  // Do this before the worker starts, or a file that it opens could take descriptor 0, 1 or 2.
  disconnect();
  const worker = new Worker(__filename, { workerData: { counters, termination } });
  worker.on("message", ({ isReady, serial, resumes }) => {
    if (isReady) return reply("ready");
    if (resumes) {
      setImmediate(() => {
        hooks.resume();
        interrupt(serial);
      });
      throw CLEARING;
    }
    Atomics.add(counters, TAKEN, 1);
    Atomics.notify(counters, TAKEN);
    if (!hooks.arePaused) interrupt(serial);
  });
  worker.unref();
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS ?? "").replace(OPTION, "");
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
}

if (isMainThread) serve();
else watch(workerData);
