// Deno's code imports this first. It gives it its working folder, `require`, and a place for its value.
import { createRequire } from "node:module";

const beside = (name) => new URL(name, import.meta.url);
const [, , itself, folder, cwd] = Deno.readTextFileSync(beside("runcode_job")).split("\x1f");
Deno.chdir(cwd);

Object.assign(globalThis, { require: createRequire(`${folder}/`), __filename: itself, __dirname: folder });
globalThis.__runcode_value = (value) => {
  if (value !== undefined && !(value instanceof Promise)) Deno.writeTextFileSync(beside("value"), Deno.inspect(value));
  return value;
};
globalThis.__runcode_yielded = Array.fromAsync.bind(Array);
