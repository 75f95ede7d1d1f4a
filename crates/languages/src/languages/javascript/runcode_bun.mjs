// Bun loads this first. It gives it the fragment in place of the file that it was told to run.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";

const beside = (name) => `${import.meta.dir}/${name}`;
const [, source, itself] = readFileSync(beside("runcode_job"), "utf8").split("\x1f");
const valued = beside("runcode_valued");
const contents = readFileSync(existsSync(valued) ? valued : source, "utf8");
const filter = new RegExp(`^${realpathSync(itself).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`);
const loader = /\.[cm]?ts$/.test(source) ? "ts" : source.endsWith(".tsx") ? "tsx" : "jsx";
Bun.plugin({ setup: (build) => void build.onLoad({ filter }, () => ({ contents, loader })) });

globalThis.__runcode_value = (value) => {
  if (value !== undefined && !(value instanceof Promise)) writeFileSync(beside("value"), Bun.inspect(value));
  return value;
};
globalThis.__runcode_yielded = Array.fromAsync.bind(Array);
