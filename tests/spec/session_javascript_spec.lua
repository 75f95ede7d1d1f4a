-- Live JavaScript and TypeScript.
local sessions = require("support.sessions")
local t = require("support")

local s
t.before_each(function()
  t.need("node")
  s = sessions.open({ session = "s", language = "javascript" }, { ["lib.mjs"] = "export const n = 7\n" })
end)

t.test("every kind of declaration lasts, and can be run again", function()
  local code = [[
import path, { basename as base } from 'node:path'
import * as lib from './lib.mjs'
const { a, b: [c = 3] } = await Promise.resolve({ a: 1, b: [] })
let d, e = twice(2)
for (var i = 0; i < 2; i++) {}
function twice(n) { return 2 * n }
export class K { static k = 5 }]]
  for _ = 1, 2 do
    s.ok(code)
    t.eq(s.ok("[a, c, d, e, i, twice(K.k), lib.n, base('/x/y'), path.sep].join()").value, "'1,3,,4,2,10,7,y,/'")
    s.ok("d = 9")
  end
  t.eq(s.ok("const { setTimeout } = require('node:timers/promises')\nawait setTimeout(1, 6)").value, "6")
  t.eq(s.ok("let z\n[1].forEach((n) => (z = n))\nif (z) var w = 2\nelse w = 3\nw").value, "2")
  t.contains(s.run("import { nope } from 'node:path'").stderr, "does not provide an export named 'nope'")
end)

t.test("declarations are found among strings, patterns and lines without semicolons", function()
  s.ok([==[
let a = 8
/2/ 2, b = /[/'"]`/.source
if (a) /'let no = 1/.test(b); var { c, ["k"]: [, d = await 4], ...e } = { c: `${`${{ x: "}" }.x}`} var no`, k: [], z: 1 }
const f = async (n) => { for (var no of [1]) n += await no; return n }
class G { static async *[Symbol.asyncIterator]() { yield 5 } static { var no } }class H extends G {}
for await (var i of H) switch (i) { case 5: label: var j = i ?.5:1 }
do var \u006b = a++; while (0) let l /* let no */]==])
  t.eq(
    s.ok("[a, b.length, c, d, e.z, await f(1), i, j, k, l, typeof no].join()").value,
    "'3,6,} var no,4,1,2,5,0.5,2,,undefined'"
  )
  for _, invalid in ipairs({ "const m", "let m; let m", "import 'node:os'; const m", "let m = (" }) do
    t.contains(s.run(invalid).stderr, "SyntaxError", invalid)
  end
end)

t.test("earlier functions see what is declared again", function()
  s.ok("'use strict'\nlet n = 1\nfunction one() { return n }\nfunction main() { return one() + n }")
  t.eq(s.ok("const n = 10; main()").value, "20")
  t.eq(s.ok("function one() { return 0 }\nmain()").value, "10")
  t.eq(s.run("const n = missing").status, "failed")
  t.eq(s.ok("n").value, "10")
end)

t.test("errors keep their lines, and the session", function()
  s.ok("const x = 1\nfunction boom() {\n  throw new Error('bad')\n}")
  local result = s.run("\nboom()")
  t.matches(result.stderr, "^Error: bad\n    at boom %(snippet.js:3:9%)\n    at [^\n]*snippet.js:2:%d+%)\n$")
  t.contains(s.run("let = = 1").stderr, "SyntaxError")
  t.eq(s.run("setTimeout(boom, 1); undefined").exit_code, 1)
  t.eq(s.run("Promise.reject(new Error('no')); 1").exit_code, 1)
  t.eq(s.ok("x").value, "1")
end)

t.test("output belongs to the run that caused it", function()
  t.eq(s.ok("setTimeout(() => console.log('soon'), 20); undefined").stdout, "soon\n")
  t.eq(s.ok("require('child_process').execSync('echo child', { stdio: 'inherit' })").stdout, "child\n")
  local left = s.ok("let ticks = 0; const timer = setInterval(() => console.log(++ticks), 5)")
  t.contains(left.stderr, "goes on in the session")
  t.eq(
    s.ok("ticks = 0; while (ticks < 2) await new Promise(r => setTimeout(r, 5)); console.log('own')").stdout,
    "own\n"
  )
end)

t.test("a run waits for work that ends, as a program would, and not for an earlier run's", function()
  s.ok("const server = require('http').createServer((_, reply) => reply.end('1')).listen(0, '127.0.0.1')")
  for _, code in ipairs({
    "setTimeout(() => setTimeout(show, 1200), 1200)",
    "require('crypto').pbkdf2('a', 'b', 1e5, 8, 'sha512', show)",
    "require('zlib').gzip(Buffer.alloc(1e7), show)",
    "require('fs').createReadStream(process.execPath, { end: 1e6 }).on('close', show).resume()",
    "require('stream').pipeline(require('stream').Readable.from(['']), process.stdout, show)",
    "await fetch(`http://127.0.0.1:${server.address().port}`).then((reply) => reply.text()).then(show)",
  }) do
    local result = s.ok("const show = () => console.log('end');\n" .. code .. "; undefined")
    t.eq({ result.stdout, result.stderr }, { "end\n", "" }, code)
  end
end)

t.test("what a background call left running goes on printing to that call", function()
  require("runcode").setup({ confirm = { agent = "never" } })
  local code = "let word; setInterval(() => word && console.log(word), 5); undefined"
  local id = sessions.call("executeCode", { code = code, language = "js", session = "s", background = true }).id
  t.eq(s.ok("1").stderr, "")
  s.ok("word = 'late'")
  t.wait_for(function()
    return sessions.call("readOutput", { id = id }).output:find("late")
  end)
end)

t.test("the code may take the names of built-in things", function()
  s.ok("function process() {}\nconst Array = 1, Error = 2, JSON = 3, Number = 4, Object = 5, String = 6, URL = 7")
  t.eq(s.ok("import { n } from './lib.mjs'\nconst [m] = [n + URL]; m").value, "14")
  t.contains(s.run("missing").stderr, "ReferenceError: missing is not defined")
  t.eq(s.ok("m").value, "14")
end)

t.test("reads input as a stream too", function()
  local code = "require('readline').createInterface({ input: process.stdin }).on('line', l => console.log(`<${l}>`)); 1"
  t.eq(s.ok(code, { stdin = "a\nb\n" }).stdout, "<a>\n<b>\n")
  t.eq(s.ok(code).stdout, "")
  t.eq(s.ok(code, { stdin = "c\n" }).stdout, "<c>\n")
  local ask =
    "const rl = require('readline/promises').createInterface({ input: process.stdin, output: process.stdout })"
  local run = s.busy(ask .. "\nconst name = await rl.question('name? '); rl.close(); name", { stdin = true })
  run:write("Ada\n")
  t.eq(run:wait(t.timeout_ms).value, "'Ada'")
end)

t.test("survives a cancel of any kind of wait", function()
  s.ok("let n = 0; const nap = (ms) => new Promise((resolve) => setTimeout(resolve, ms))")
  for _, code in ipairs({
    "while (true) {}",
    "while (true) console.log('flood')",
    "await new Promise(() => {})",
    "await nap(1); while (true) {}",
    "while (true) await null",
    "const spin = () => queueMicrotask(spin); spin(); await nap(1e4)",
    "while (true) clearTimeout(setTimeout(() => {}, 10))",
    "const again = () => process.nextTick(again); again(); await nap(1e4)",
    "while (true) { await nap(1); n++ }",
    "async function spin() { for (;;) { await nap(1); n++ } }; spin()",
    "await new Promise(() => setTimeout(() => { console.log('go'); for (;;); }))",
    "await new Promise(() => setImmediate(() => { console.log('go'); for (;;); }))",
    "await new Promise(() => require('fs').stat('.', () => { console.log('go'); for (;;); }))",
    "import 'node:fs'; for (;;);",
    "/(a+)+$/.test('a'.repeat(60) + 'b')",
    "require('child_process').execSync('exec sleep 100')",
    "require('fs').readFileSync(0)",
  }) do
    -- A callback that has yet to begin stays scheduled, and would hold up the next run.
    local run = s.busy(code:find("'go'") and code or "console.log('go');\n" .. code, { stdin = true })
    run:cancel()
    t.eq(run:wait(t.timeout_ms).message, "cancelled", code)
    local result = s.ok("await nap(5); n = 0; await nap(10); await new Promise(setImmediate); console.log(n)")
    t.eq({ result.stdout, result.stderr }, { "0\n", "" }, code)
  end
end)

t.test("an interrupt needs no private API, and leaves the code's own hooks, listeners and options alone", function()
  t.write(s.root .. "/no-binding.cjs", "delete process.binding")
  t.setenv("NODE_OPTIONS", "--require=./no-binding.cjs")
  s.ok([[
    const { AsyncLocalStorage, createHook } = require("async_hooks");
    let [heard, inits, store] = [0, 0, new AsyncLocalStorage()];
    createHook({ init: () => inits++, after() {} }).enable();
    process.on("uncaughtException", () => heard++); undefined]])
  for _, loop in ipairs({ "for (;;);", "for (;;) await store.run(1, async () => {})" }) do
    local code = "await new Promise(() => store.run(1, setTimeout, async () => { console.log('go'); %s }))"
    local run = s.busy(code:format(loop))
    run:cancel()
    t.eq(run:wait(t.timeout_ms).message, "cancelled", loop)
    local after = "inits = 0; [await store.run(2, async () => (await 0, store.getStore())), inits > 0, heard].join()"
    t.eq(s.ok(after).value, "'2,true,0'", loop)
  end
  t.eq(s.ok("process.env.NODE_OPTIONS").value, "'--require=./no-binding.cjs'")
end)

t.test("TypeScript has a session of its own", function()
  t.need("typescript")
  local ts = { language = "typescript" }
  s.ok("import { join, type ParsedPath } from 'node:path'\nconst n: number = 2\nenum E { A = 3 }", ts)
  t.eq(s.ok("join(String(n as number), `${E.A}`)", ts).value, "'2/3'")
  t.eq(s.ok("typeof n").value, "'undefined'")
end)

t.test("each module is the main one, and can start a copy of itself", function()
  s.ok("import 'node:os'")
  local result = s.ok([[
    import { spawnSync } from "node:child_process";
    import { pathToFileURL } from "node:url";
    const [, own, role] = process.argv;
    if (import.meta.url === pathToFileURL(own).href) console.log(role ?? "main");
    if (!role) spawnSync(process.execPath, [own, "copy"], { stdio: "inherit" });]])
  t.eq(result.stdout, "main\ncopy\n")
end)
