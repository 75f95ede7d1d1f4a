// Runs fragments one after another with one set of globals. src/session.rs describes the pipes.
"use strict";
const { AsyncLocalStorage, createHook } = require("node:async_hooks");
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { Writable } = require("node:stream");
// The code may take any global's name.
const { ArrayBuffer, Atomics, Buffer, Number, Object, Promise, queueMicrotask } = globalThis;
const process = require("node:process");
const { clearInterval, setImmediate, setInterval } = require("node:timers");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");

const MAX_VALUE = 1 << 21;
/** How long a run waits for work that may never end, and the longest timer that is not taken for such. */
const [LINGER_MS, LOOK_MS, LONGEST_TIMER_MS] = [2000, 10, 30_000];
const LEFT = "Note: work such as an interval, a server or a process goes on in the session. Await it to get its output.\n";
/** The engine reads the pipes of this many earlier runs. */
const FOLLOWED = 64;
/** How long the main thread has to take an interrupt by itself. */
const BUSY_MS = 150;
/** Shared with the worker: the run's number, and how many interrupts the main thread has taken. */
const [SERIAL, TAKEN] = [0, 1];

const beside = (name) => path.join(__dirname, name);
const reader = (fd) => new net.Socket({ fd, readable: true, writable: false });

/** Runs in a worker, which can still act when the main thread is in a loop. */
function watch(counters) {
  const pipe = reader(fs.openSync(beside("runcode_interrupts"), "r"));
  pipe.on("data", (bytes) => {
    const [serial, taken] = [bytes.at(-1), Atomics.load(counters, TAKEN)];
    parentPort.postMessage(serial);
    if (Atomics.wait(counters, TAKEN, taken, BUSY_MS) !== "timed-out") return;
    // The run itself is busy, or something keeps it from starting.
    if (((serial - Atomics.load(counters, SERIAL)) & 255) > 1) return;
    const session = new (require("node:inspector").Session)();
    session.connectToMainThread();
    session.post("Runtime.evaluate", { expression: "__runcode.disarm()" });
    session.post("Runtime.terminateExecution", () => session.disconnect());
  });
  parentPort.postMessage("ready");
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

/** Gives a function that lists the timers and handles that keep Node alive, each with the run that made it. */
function trackWork(owner) {
  const all = new Map();
  let room = 1000;
  function list() {
    for (const work of all.keys()) if (work._destroyed || work.hasRef() === undefined) all.delete(work);
    room = 2 * all.size + 1000;
    return [...all].filter(([work]) => work.hasRef());
  }
  function init(_id, type, _trigger, work) {
    if (type === "PROMISE" || type === "TickObject" || type === "Microtask") return;
    const run = owner.getStore();
    if (run) run.hasNewWork = true;
    // Not at once, as a handle is only half made here.
    if (work.hasRef && type !== "Immediate" && all.set(work, run).size === room) queueMicrotask(list);
  }
  createHook({ init }).enable();
  return list;
}

const mayNotEnd = (work) => work._repeat || !(work._idleTimeout <= LONGEST_TIMER_MS);

function serve() {
  const fragment = require("./runcode_fragment.cjs");
  const { has, internal, withGlobals } = require("./runcode_globals.cjs");
  const counters = new Int32Array(new SharedArrayBuffer(8));
  /** The run that the running callback descends from. */
  const owner = new AsyncLocalStorage();
  const replies = fs.openSync(beside("runcode_replies"), "a");
  const requests = reader(fs.openSync(beside("runcode_requests"), "r"));
  const between = [1, 2].map((fd) => fs.openSync(`/dev/fd/${fd}`, "a"));
  const standard = [0, 1, 2];
  const [listWork, followed] = [trackWork(owner), []];
  let current, stdin;

  function reply(word, status = 0, value = undefined) {
    let folder = "";
    try {
      folder = process.cwd();
    } catch {
      // It has been removed.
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
      standard[number] = fs.openSync(file, number === 0 ? "r" : "a");
    });
  }

  /** Each write stands alone, as an interrupt may cut one short, and `end` must not close the stream. */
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
    stdin ??= current?.hasInput ? reader(standard[0]) : fs.createReadStream("/dev/null");
    if (stdin.fd !== 0 && current?.hasInput) {
      Object.assign(stdin, { fd: 0 }).unref().on("pause", stdin.unref).on("resume", stdin.ref);
    }
    return stdin;
  }

  function finish(run, status, value) {
    if (run !== current) return;
    [run.over, current] = [true, undefined];
    clearInterval(run.looking);
    requests.ref();
    connect(["/dev/null", ...between.map((fd) => `/dev/fd/${fd}`)]);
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
    writeAll(standard[2], Buffer.from(LEFT));
    run.pipes = [1, 2].map((number) => fs.openSync(`/dev/fd/${standard[number]}`, "a"));
    if (followed.push(run) > FOLLOWED) {
      followed[0].pipes.forEach((fd) => fs.closeSync(fd));
      followed.shift().pipes = undefined;
    }
    run.done();
  }

  /** Ends a run when Node would exit, if it had only that run's work. Only Node knows of some, such as a hash. */
  function linger(run, value) {
    let looks = LINGER_MS / LOOK_MS;
    function look() {
      const isReading = stdin && !stdin.destroyed && (stdin.readableFlowing || stdin.listenerCount("readable") > 0);
      const all = listWork().filter(([work]) => work !== stdin?._handle);
      for (const [work, by] of all) if (by !== run) work.unref();
      requests[isReading ? "ref" : "unref"]();
      const own = all.filter(([, by]) => by === run).map(([work]) => work);
      // A request that shows no progress may be stuck, or an earlier run's.
      const willEnd = own.length > 0 ? !own.some(mayNotEnd) : run.hasNewWork;
      run.hasNewWork = false;
      if (!isReading && !willEnd && looks-- === 0) leave(run);
    }
    run.done = () => finish(run, 0, value);
    if (!run.hasNewWork) return run.done();
    run.looking = setInterval(look, LOOK_MS).unref();
    look();
  }

  async function evaluate(run, [cwd, , saved, folder, kind, text, valued, ...env]) {
    if (cwd) process.chdir((process.env.PWD = cwd));
    for (let at = 0; at < env.length; at += 2) process.env[env[at]] = env[at + 1];
    const form = { module: kind.includes("module"), typescript: kind.includes("typescript") };
    const file = saved || path.join(folder, form.typescript ? "snippet.ts" : "snippet.js");
    const prepare = (code) => code && withGlobals(toJavaScript(code, { file, saved: saved !== "", ...form }), form);
    process.argv[1] = file;
    const asWritten = { text, file, itself: file, saved: saved !== "", ...form };
    const ended = await fragment.run({ ...asWritten, text: prepare(text), valued: prepare(valued) }, asWritten);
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
    const run = (current = { hasInput: fields[0] !== "", serial: (counters[SERIAL] + 1) & 255 });
    Atomics.store(counters, SERIAL, run.serial);
    connect(fields.slice(0, 3).map((name) => (name ? beside(name) : "/dev/null")));
    reply("started");
    // Not at once: an interrupt would leave the stream of requests in the middle of a read.
    const begin = () => evaluate(run, fields.slice(3)).catch((error) => fail(run, error));
    owner.run(run, () => Promise.resolve().then(begin));
  }

  function answer([language, ...words]) {
    const flags = words.map((word) => (has(word.slice(1), word[0] === "1", language !== "javascript") ? 1 : 0));
    reply(`has ${flags.join("")}`);
  }

  let [chunks, size, wanted] = [[], 0, undefined];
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
    // Node would die of finding the marks of callbacks that never returned.
    disarm() {
      const { async_hook_fields: fields, constants } = internal("async_wrap");
      fields[constants.kCheck] = fields[constants.kTotals] = 0;
    },
  });
  const [stdout, stderr] = [output(1), output(2)];
  for (const [name, get] of Object.entries({ stdin: input, stdout: () => stdout, stderr: () => stderr })) {
    Object.defineProperty(process, name, { get, configurable: true, enumerable: true });
  }
  fragment.hideWrapperFrames();
  const { emit } = process;
  // The code's own listeners must not hear it, as the process goes on.
  process.emit = (name, ...rest) => (name === "beforeExit" ? current?.done?.() : emit.call(process, name, ...rest));
  process.on("SIGINT", () => {});
  process.on("uncaughtException", (error) => {
    if (process.listenerCount("uncaughtException") === 1) fail(owner.getStore() ?? current, error);
  });
  const worker = new Worker(__filename, { workerData: counters });
  worker.on("message", (serial) => {
    Atomics.add(counters, TAKEN, 1);
    Atomics.notify(counters, TAKEN);
    if (serial === "ready") reply("ready");
    else internal("async_wrap").clearAsyncIdStack();
    if (serial !== current?.serial) return;
    current.interrupted = true;
    finish(current, 130);
  });
  worker.unref();
}

if (isMainThread) serve();
else watch(workerData);
