// Counts the probes of tracing.rs, and records their first values. src/trace/mod.rs describes the file.
// The code may replace these, as a mock does.
const { appendFileSync, readFileSync } = require("node:fs");
const { Float64Array, Function, Int32Array, Uint8Array } = globalThis;
const { preview } = part("runcode_previews.cjs");

const MAX_VALUES = 5;
const MAX_FILE_BYTES = 4 << 20;
const LONG = { text: 1000, items: 100 };
/** The most hits between two records of a count. */
const MAX_GAP = 1 << 30;

const beside = (name) => path.join(__dirname, name);
const read = (name) => readFileSync(beside(name), "utf8");

/** The counters of the run that is being traced. */
let current;
/** What was last written to an output that `followPrints` has been called for. */
let printed;
const followed = new Set();

function append(...fields) {
  const record = `${fields.map((field) => String(field).replace(/[\0\x1e\x1f]/g, "?")).join("\x1f")}\x1e`;
  if ((current.bytes += record.length) > MAX_FILE_BYTES && fields[0] !== "end") return;
  appendFileSync(beside("runcode_trace"), record);
}

function followPrints(name) {
  const stream = process[name];
  printed = undefined;
  if (followed.has(stream)) return;
  followed.add(stream);
  const { write } = stream;
  stream.write = function (data, ...rest) {
    printed = typeof data === "string" ? data.slice(0, LONG.text) : undefined;
    return write.call(this, data, ...rest);
  };
}

/** A function's text may be printed, or run in a worker that has no tracer. */
function hideProbesFromToString() {
  const { toString } = Function.prototype;
  const plain = {
    toString() {
      return withoutProbes(toString.call(this === plain ? toString : this));
    },
  }.toString;
  Function.prototype.toString = plain;
}

/** What the probes call. The names are short, as each statement has them. */
function makeHandle(run) {
  const { left, gaps, counts, wanted } = run;
  /** No error may reach the code, such as that of a full stack or disk. */
  function safely(action) {
    try {
      if (run === current) action();
    } catch {
      // The value or the count is lost.
    }
  }
  /** Called when a probe has used up its gap. Each new one is longer, so that this becomes rare. */
  function hit(probe) {
    counts[probe] += gaps[probe] + 1;
    left[probe] = gaps[probe] = Math.min(Math.max(counts[probe], 15), MAX_GAP);
    safely(() => append("count", probe, counts[probe]));
  }
  function note(probe, render) {
    wanted[probe]--;
    safely(() => {
      const text = render();
      if (text !== undefined) append("value", probe, text);
    });
  }
  const show = (value) => preview(value, 0, LONG);
  const noteValue = (probe, value, always) => note(probe, () => (always || value !== undefined ? show(value) : undefined));
  return {
    w: wanted,
    h(probe) {
      if (--left[probe] < 0) hit(probe);
    },
    /** A value that is returned, and one that is thrown away. */
    r(probe, value) {
      if (wanted[probe]) noteValue(probe, value, true);
      return value;
    },
    e(probe, value) {
      if (wanted[probe]) noteValue(probe, value, false);
      return value;
    },
    n(probe, labels, ...values) {
      note(probe, () => values.map((value, at) => (labels ? `${labels.split(" ")[at]}=` : "") + show(value)).join(" "));
    },
    /** Before and after a call that prints. */
    s(probe, stream) {
      if (wanted[probe]) safely(() => followPrints(stream));
    },
    p(probe, value) {
      if (wanted[probe]) note(probe, () => printed?.replace(/\n$/, ""));
      return value;
    },
  };
}

/** Begins a run, and gives its code with the probes. */
function start() {
  const [, places, name] = read("runcode_trace").split(/[\x1e\x1f]/);
  const size = places ? places.split(" ").length : 0;
  if (current === undefined) hideProbesFromToString();
  const [left, gaps, counts] = [new Int32Array(size), new Int32Array(size), new Float64Array(size)];
  current = { left, gaps, counts, wanted: new Uint8Array(size).fill(MAX_VALUES), bytes: 0 };
  Object.defineProperty(globalThis, name, { value: Object.freeze(makeHandle(current)) });
  return { text: read("runcode_traced"), valued: read("runcode_traced_valued") || undefined };
}

/** Ends a run with no record. The probes that stay in its functions do nothing. */
function abandon() {
  current?.wanted.fill(0);
  current = null;
}

function finish() {
  try {
    if (current) append("end", current.counts.map((count, at) => count + current.gaps[at] - current.left[at]).join(" "));
  } catch {
    // The run's folder has gone.
  }
  abandon();
}

/** Loads all that a traced run needs, ahead of its code. */
function warmUp(typescript) {
  for (const name of ["modules", "output", "plain", "resolve", "traces", "tsconfig"]) part(`runcode_${name}.cjs`);
  const { Writable } = require("node:stream");
  const nowhere = new Writable({ write: (_bytes, _encoding, done) => done() });
  new console.Console(nowhere).log(preview([1, "a", { b: 2 }]), [1]);
  try {
    toJavaScript(typescript ? "function f(a: number) { return [a]; }" : "1", { file: __filename, typescript });
  } catch {
    // The run will say that this Node is too old.
  }
}

module.exports = { abandon, finish, start, warmUp };
