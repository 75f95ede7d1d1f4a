// Gives stack traces the fragment's own file, lines and columns.

/** Where text was put in front of the latest fragment's last expression. */
let opener;
/** The file and the text of that fragment. */
let running;

/** Calls each fragment by its file, and not by the name that it was loaded under. */
function withFileNames(text) {
  for (const [url, file] of files) text = text.replaceAll(`${url}:`, () => `${file}:`);
  return text;
}

/** Notes where the fragment has probes, and where `valued` has text in front of its last expression. */
function noteChanges({ text, valued: withProbes, file }) {
  const valued = withoutProbes(withProbes) ?? "";
  const found = /(?:return )?__runcode_value\(\(/.exec(valued);
  const lines = valued.slice(0, found?.index ?? 0).split("\n");
  opener = found && { file, line: lines.length, column: lines.at(-1).length + 1, width: found[0].length };
  running = { file, text: withProbes || text };
}

/** The column that a place in the latest fragment would have without probes. */
function plainColumn(line, column) {
  let plain = column;
  for (const { 0: probe, index } of running.text.split("\n", line)[line - 1]?.matchAll(PROBES) ?? []) {
    plain -= Math.max(0, Math.min(probe.length, column - 1 - index));
  }
  return plain;
}

function describeFrame(frame) {
  const name = frame.getFileName();
  let line = frame.getLineNumber();
  let column = frame.getColumnNumber();
  const place = `:${line}:${column}`;
  const { map, above } = moved.get(name) ?? {};
  const entry = map?.findEntry(line - 1 + above, column - 1);
  if (entry?.originalLine !== undefined) [line, column] = [entry.originalLine + 1 - above, entry.originalColumn + 1];
  if (running?.file === (files.get(name) ?? name) && hasProbes(running.text)) column = plainColumn(line, column);
  if (opener && opener.file === (files.get(name) ?? name) && opener.line === line && column > opener.column) {
    column = Math.max(column - opener.width, opener.column);
  }
  return withFileNames(`\n    at ${frame}`).replace(place, `:${line}:${column}`);
}

/** Keeps the frames of this folder, and of the loader under them, out of every stack trace. */
function hideWrapperFrames() {
  const own = path.join(__dirname, "runcode_");
  const loader = /^node:(vm|diagnostics_channel|internal\/(modules|main|vm|process\/task_queues))/;
  const isWrapper = (frame) => frame.getFileName()?.startsWith(own) || loader.test(frame.getFileName());
  Error.stackTraceLimit += 15;
  const heading = Error.prepareStackTrace ?? ((error) => Error.prototype.toString.call(error));
  Error.prepareStackTrace = (error, frames) => {
    const kept = frames.filter((frame) => !isWrapper(frame));
    return heading(error, []) + kept.map(describeFrame).join("");
  };
}

/** Reports an uncaught exception. */
function printError(error) {
  // inspect puts brackets around an error that has no frames.
  const bare = error instanceof Error && /^.*:\d+\n/.test(error.stack) && !error.stack.includes("\n    at ");
  const text = bare ? error.stack : typeof error === "string" ? error : util.inspect(error);
  process.stderr.write(withFileNames(`${text}\n`));
}

module.exports = { hideWrapperFrames, noteChanges, printError };
