// Stops a session's code that never returns to the event loop. A worker has the inspector terminate the main thread's
// callback, but only at a moment that Node and the driver survive.
"use strict";
const { createHook } = require("node:async_hooks");
const path = require("node:path");
// Keep our own references, as the code may replace any global.
const { Array, Atomics, Date, Error, Int32Array, Object, Set, SharedArrayBuffer } = globalThis;

/** The states of one attempt: the worker asks, the main thread refuses or holds still, and the worker releases it. */
const [ASKED, REFUSED, HOLDING, RELEASED] = [1, 2, 3, 4];
const LONGEST_HOLD_MS = 2000;
/** A loop that makes promises may nearly always be in an async hook. After this long, pause the hooks to get it out. */
const UNHOOK_AFTER_MS = 250;
/** Code that only reschedules itself may always be in Node's scheduler. After this long, terminate it even there. */
const URGENT_AFTER_MS = 500;
/** The files that keep the lists of timers, ticks and async contexts. */
const SCHEDULER = /^node:.*(?:async_|timers|task_queues)|runcode_work\.cjs$/;

/**
 * Gives the means to pause every async hook, the code's too. Terminating a callback leaves Node's stack of async ids
 * unbalanced, and Node aborts if it notices that, which it does only while a hook is enabled.
 */
function pausableHooks() {
  const methods = Object.getPrototypeOf(createHook({}));
  const { enable, disable } = methods;
  const enabled = new Set();
  const hooks = {
    arePaused: false,
    pause() {
      hooks.arePaused = true;
      for (const hook of enabled) disable.call(hook);
    },
    resume() {
      hooks.arePaused = false;
      for (const hook of enabled) enable.call(hook);
    },
  };
  methods.enable = function () {
    enabled.add(this);
    return hooks.arePaused ? this : enable.call(this);
  };
  methods.disable = function () {
    enabled.delete(this);
    return disable.call(this);
  };
  return hooks;
}

/** The frames that the inspector interrupted in order to call `called`. */
function interruptedFrames(called) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: Infinity });
    const trace = {};
    Error.captureStackTrace(trace, called);
    // It is text if another trace was being made. The first frame is the inspector's own expression.
    return Array.isArray(trace.stack) ? trace.stack.slice(1) : [];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

const fileOf = (frame) => frame.getFileName() ?? "";
/** `callbackTrampoline` is not a hook; it is under every callback from native code. */
const isHook = (frame) => fileOf(frame) === "node:internal/async_hooks" && frame.getFunctionName() !== "callbackTrampoline";

/** Whether Node is about to call the hooks for a promise. Once it is calling them, a pause would make it miscount. */
function isBeforePromiseHooks([innermost, ...outer]) {
  return innermost && isHook(innermost) && innermost.getFunctionName()?.startsWith("promise") && !outer.some(isHook);
}

/** Whether the person's code is running, and Node is not halfway through a change to its own bookkeeping. */
function canTerminate(frames, isUrgent) {
  const isRuntime = (file) => file.startsWith("node:") || file.startsWith(path.join(__dirname, "runcode_"));
  const isCode = (frame) => frame.isEval() || (fileOf(frame) !== "" && !isRuntime(fileOf(frame)));
  const isScheduling = (frame) => SCHEDULER.test(fileOf(frame));
  const innermost = frames.findIndex(isCode);
  // Never terminate inside an async hook: Node would think that the hook was still running.
  return innermost >= 0 && !frames.some(isHook) && (isUrgent || !frames.slice(0, innermost).some(isScheduling));
}

/** The main thread's half. `state` goes to the worker, and `hold` must become `__runcode.holdForTermination`. */
function terminable() {
  const hooks = pausableHooks();
  const state = new Int32Array(new SharedArrayBuffer(4));
  function hold(waitedMs) {
    let answer = REFUSED;
    try {
      const frames = interruptedFrames(hold);
      if (waitedMs > UNHOOK_AFTER_MS && isBeforePromiseHooks(frames)) hooks.pause();
      if (!canTerminate(frames, waitedMs > URGENT_AFTER_MS)) return;
      hooks.pause();
      answer = HOLDING;
    } finally {
      Atomics.store(state, 0, answer);
      Atomics.notify(state, 0);
    }
    // Not Atomics.wait: the interrupted code may be in one, and they do not nest.
    for (const end = Date.now() + LONGEST_HOLD_MS; Atomics.load(state, 0) === HOLDING && Date.now() < end; );
  }
  return { hooks, state, hold };
}

/**
 * The worker's half: tries for as long as `isBusy` says so. Gives whether a termination is on its way. If the main
 * thread's hooks may be paused, with a termination or without, `done` is called once they can be resumed.
 */
function terminate(state, isBusy, done) {
  const session = new (require("node:inspector").Session)();
  session.connectToMainThread();
  const startedAt = Date.now();
  let waitedMs;
  do {
    waitedMs = Date.now() - startedAt;
    Atomics.store(state, 0, ASKED);
    session.post("Runtime.evaluate", { expression: `__runcode.holdForTermination(${waitedMs})` });
    Atomics.wait(state, 0, ASKED);
    if (Atomics.load(state, 0) === HOLDING) {
      // Sent while the main thread holds still, so it is carried out before any more of the code.
      session.post("Runtime.terminateExecution", () => (session.disconnect(), done()));
      Atomics.store(state, 0, RELEASED);
      return true;
    }
  } while (isBusy());
  session.disconnect();
  if (waitedMs > UNHOOK_AFTER_MS) done();
  return false;
}

module.exports = { terminable, terminate };
