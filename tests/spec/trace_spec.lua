-- Traces and locals, through the API and the tool.
local sessions = require("support.sessions")
local t = require("support")

local PROGRAMS = { python = "python3", javascript = "node", typescript = "typescript", lua = vim.v.progpath }

-- Adds the test twice: in new processes, and in a session.
local function test(language, name, body)
  for _, session in ipairs({ "", "s" }) do
    t.test(("%s%s: %s"):format(language, session ~= "" and " session" or "", name), function()
      t.need(PROGRAMS[language])
      body(sessions.open({ language = language, session = session }), session ~= "")
    end)
  end
end

-- Each line of the code may end in a comment `» COUNT TEXT`, which is what the trace must have for it.
local function check(s, code, more)
  local result = s.run(code, vim.tbl_extend("error", { trace = true }, more or {}))
  local found, expected = {}, {}
  for _, line in ipairs(t.ok(result.trace, vim.inspect(result))) do
    found[line.line] = vim.trim(line.count .. " " .. line.text)
  end
  for number, line in ipairs(vim.split(code, "\n")) do
    expected[number] = line:match("» (.*)")
    t.eq(expected[number] and found[number], expected[number], line .. "\n" .. result.stderr)
  end
  return result
end

-- The traced run must give all that the plain one does. Returns its result.
local function check_same(s, code)
  local plain, traced = s.run(code), check(s, code)
  for _, field in ipairs({ "status", "exit_code", "stdout", "stderr", "value", "diagnostics", "warnings" }) do
    t.eq(traced[field], plain[field], field)
  end
  return traced
end

test("python", "values, counts and lines that never ran", function(s)
  local result = check_same(
    s,
    [[
def scale(n, by=2):                 # » 7 n=0 by=2 | n=1 by=2 | n=2 by=2 | n=3 by=2 | n=4 by=2
    "Scales."
    if n > 99:                      # » 7
        raise ValueError(n)         # » 0
    return n * by                   # » 7 0 | 2 | 4 | 6 | 8
xs, seen = [], {"k": 0}             # » 1 xs=[] seen={'k': 0}
for i in range(7):                  # » 7 0 | 1 | 2 | 3 | 4
    xs.append(scale(i))             # » 7
for _ in range(100000):
    seen["k"] += 1                  # » 100000 1 | 2 | 3 | 4 | 5
class Point:
    def __init__(self, x):          # » 1 x=1
        self.x = x                  # » 1 1
p = Point(1)                        # » 1 Point(x=1)
print("sum", sum(xs), sep=": ")     # » 1 sum: 42
scale.__doc__                       # » 1 'Scales.']]
  )
  t.eq(result.value, "'Scales.'")
end)

test("python", "nothing is evaluated twice, used up or called", function(s)
  local result = check_same(
    s,
    [[
import sys
calls = []
class Loud:
    n = property(lambda self: calls.append("get") or 1, lambda self, value: calls.append("set"))
    def __getattr__(self, name): calls.append(name)
    def __len__(self): calls.append("len")
    def __repr__(self):
        calls.append("repr"); print("noise")
        return "loud!"
class Failing:
    def __repr__(self): raise SystemExit
class Huge:
    def __repr__(self): return "x" * 10 ** 7
class Endless:
    def __repr__(self):
        while True: pass
loud = Loud()                           # » 1 loud!
loud.n += 1                             # » 1
numbers = (calls.append(n) for n in range(2))
failing = Failing()                     # » 1 <Failing>
huge = Huge()
endless = Endless()                     # » 1 <Endless>
sys.stdout.write(str(calls.pop()))      # » 1 'set'
print(list(numbers), calls, [name for name in dir() if "runcode" in name])]]
  )
  t.eq(result.stdout, "set[None, None] ['get', 0, 1] []\n")
  t.ok(#vim.json.encode(result.trace) < 8000)
end)

test("python", "errors, deep recursion, threads and other processes", function(s)
  check_same(s, "def f(n):\n    return f(n + 1)\nf(0)")
  check_same(s, "x = 1  # » 1 1\nprint(x is 1, 1 / 0)  # » 1\ny = 2  # » 0")
  t.eq(s.run("x = (", { trace = true }).trace, nil)
  local result = check_same(
    s,
    [[
import concurrent.futures as futures, marshal, subprocess, sys
def double(n):
    return 2 * n    # » 1 4
with futures.ThreadPoolExecutor() as pool:
    print(*pool.map(double, [2]))
child = "import marshal, sys, types; print(types.FunctionType(marshal.load(sys.stdin.buffer), {'__builtins__': __builtins__})(3))"
subprocess.run([sys.executable, "-c", child], input=marshal.dumps(double.__code__)).returncode]]
  )
  t.eq(result.stdout, "4\n6\n")
end)

for _, language in ipairs({ "javascript", "typescript" }) do
  test(language, "values, counts and lines that never ran", function(s)
    check_same(s, (([[
function scale(n‹: number›, { by } = { by: 2 }) { // » 7 n=0 by=2 | n=1 by=2 | n=2 by=2 | n=3 by=2 | n=4 by=2
  if (n > 99)                           // » 7
    throw new Error("big")              // » 0
  else return n * by                    // » 7 0 | 2 | 4 | 6 | 8
}
function strict() { "use strict"; return this } // » 1 undefined
const half = (n‹: number›) => n / 2     // » 1 21
let [sum, seen] = [0, new Map().set("k", 1)] // » 1 sum=0 seen=Map {k: 1}
outer: for (let i = 0; i < 7; i++) {    // » 7 0 | 1 | 2 | 3 | 4
  sum += scale(i)                       // » 7 0 | 2 | 6 | 12 | 20
  switch (i) { case 9: break outer }
}
let n = 0
while (n < 100000)
  n++                                   // » 100000 0 | 1 | 2 | 3 | 4
console.log("sum: %d", await sum,)      // » 1 sum: 42
console.log(half.name, String(scale), strict())
half(sum)                               // » 1 21]]):gsub("‹(.-)›", language == "typescript" and "%1" or "")))
  end)
end

test("javascript", "nothing is evaluated twice, used up or called, and errors stay", function(s)
  local result = check_same(
    s,
    [[
const calls = []
const loud = { get n() { return calls.push("get") }, set n(v) { calls.push("set") }, toString() { calls.push("s") } }
loud.n = 5                                           // » 1 5
const proxy = new Proxy({}, { ownKeys() { calls.push("keys") }, get() { calls.push("get") } }) // » 1 <Proxy>
const numbers = (function* () { yield 1 })()
const huge = { text: "x".repeat(1e7), list: new Array(1e6).fill(0) }; huge.self = huge
const shown = { [Symbol.for("nodejs.util.inspect.custom")]() { throw new Error("no") } }
console.log([...numbers], calls)]]
  )
  t.eq(result.stdout, "[ 1 ] [ 'set' ]\n")
  t.ok(#vim.json.encode(result.trace) < 12000)
  for _, code in ipairs({
    "const o = {}\no.f = function () { return o.a.b }\nlet x = 1; x = o.f()",
    "const { a } = null",
  }) do
    t.eq(check_same(s, code).status, "failed")
  end
  for _, code in ipairs({ "let a = 1; let a = 2", "import 'node:fs'\nlet a = 1; let a = 2", "let a = (" }) do
    local traced = s.run(code, { trace = true })
    t.eq({ traced.stderr, traced.trace }, { s.run(code).stderr })
  end
end)

test("lua", "values, counts and lines that never ran", function(s)
  check_same(
    s,
    [[
local function scale(n, by)         -- » 7 n=0 by=2 | n=1 by=2 | n=2 by=2 | n=3 by=2 | n=4 by=2
  if n > 99 then                    -- » 7
    error("big")                    -- » 0
  end
  return n * by;                    -- » 7 0 | 2 | 4 | 6 | 8
end
local function pair(text) return text:upper(), nil end -- » 1 text="a" → "A", nil
local function label(n)
  return ("%d!"):format(n)          -- » 1 "42!"
end
local sum, seen = 0, { k = 0 }      -- » 1 sum=0 seen={k = 0}
for i = 0, 6 do                     -- » 7 0 | 1 | 2 | 3 | 4
  sum = sum + scale(i, 2)           -- » 7 0 | 2 | 6 | 12 | 20
end
for _ = 1, 100000 do
  seen.k = seen.k + 1               -- » 100000 1 | 2 | 3 | 4 | 5
end
print(select("#", pair("a")), setmetatable({}, { __tostring = function() return "own" end }))
io.write("n=", 1, "\n")             -- » 1 n=1
print("sum", sum)                   -- » 1 sum	42
label(sum)                          -- » 1 "42!"]]
  )
end)

test("lua", "an assignment shows its first values, however late they come", function(s)
  check_same(
    s,
    [[
local late, depth
local function try(n)               -- » 30 n=1 | n=2 | n=3 | n=4 | n=5
  late = assert(n > 20 and n)       -- » 30 21 | 22 | 23 | 24 | 25
end
for i = 1, 30 do pcall(try, i) end
local function down(n)
  if n == 0 then return 0 end
  depth = down(n - 1) + 1           -- » 40 1 | 2 | 3 | 4 | 5
  return depth
end
down(40)]]
  )
end)

test("lua", "no metamethod is called, and tail calls and errors stay", function(s)
  local result = check_same(
    s,
    [[
local calls = {}
local function note(name) return function() calls[#calls + 1] = name end end
local loud = setmetatable({}, { __index = note("get"), __newindex = note("set"), __tostring = note("s"), __len = note("#") })
loud.n = 5                          -- » 1 5
local function down(n)
  if n == 0 then return "done" end
  return down(n - 1)                -- » 1000000 "done" | "done" | "done" | "done" | "done"
end
local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end
local function twice(n) return n * 2 end
print(down(1000000), depth(5000), loadstring(string.dump(twice))(2), table.concat(calls))]]
  )
  t.eq(result.stdout, "done\t5000\t4\tset\n")
  for _, call in ipairs({ "blame()", "math.floor({})", "nothing()", "t.a.b()", "t:m()" }) do
    local code =
      "local t = {}\nlocal function blame()\n  error('yours', 2)\nend\nlocal function f()\n  return %s\nend\nf()"
    t.eq(check_same(s, code:format(call)).status, "failed")
  end
end)

for language, case in pairs({
  python = { "x = 1\nwhile True:\n    x += 1", "import os\nx = 2\nos.kill(os.getpid(), 9)" },
  javascript = { "let x = 1\nwhile (true)\n  x += 1", "let y\nlet x = 2\nprocess.kill(process.pid, 9)" },
  lua = { "local x = 1\nwhile true do\n  x = x + 1 end", "local y\nlocal x = 2\nvim.uv.kill(vim.uv.os_getpid(), 9)" },
}) do
  test(language, "a stop or a crash keeps the values so far", function(s)
    local function line(result, number)
      return vim.iter(result.trace):find(function(found)
        return found.line == number
      end)
    end
    local result = s.run(case[1], { trace = true, timeout_ms = 1500 })
    t.eq({ result.status, line(result, 3).text }, { "timeout", "2 | 3 | 4 | 5 | 6" })
    t.ok(line(result, 3).count > 100)
    result = s.run(case[2], { trace = true })
    t.eq({ result.status, line(result, 2).text, line(result, 2).at_least }, { "failed", "2", true })
  end)
end

test("python", "a selection's definitions have their lines, and later runs are plain", function(s, is_session)
  local context = "def f(n):\n    return n + 1\n\nf(1)"
  local origin = { name = "a.py", line = 4, context = context }
  local result = s.ok("f(1)", { trace = true, origin = origin })
  t.eq(
    vim.iter(result.trace):fold("", function(all, line)
      return all .. line.line .. ":" .. line.text .. " "
    end),
    "1:n=1 2:2 4:2 "
  )
  t.eq(s.ok("f(1)", { origin = origin }).trace, nil)
  t.eq(#s.ok("f(2)", { trace = true, origin = origin }).trace, is_session and 1 or 3)
end)

for language, code in pairs({
  python = "import json\nouter = 1\ndef f(count, api_key, config):\n    big = list(range(10 ** 6))\n    json.loads(count)\n"
    .. "f(3, 'abc', {'password': 'hunter2'})",
  lua = "local outer = 1\nlocal function f(count, api_key, config)\n  local big = vim.fn.range(1e5)\n  vim.split(count)\nend\n"
    .. "f(3, 'abc', { password = 'hunter2' })",
}) do
  test(language, "an uncaught error leaves the variables of the code's innermost frame", function(s)
    local locals = s.run(code).locals
    t.eq({ #locals, locals[1].name, locals[1].preview, locals[2].preview }, { 4, "count", "3", "***" })
    t.ok(#locals[4].preview < 300)
    t.lacks(vim.inspect(locals), "hunter2")
    t.eq({ s.ok("1").locals, s.run("(").locals }, {})
  end)
end

t.test("what can't be traced says so", function()
  local s = sessions.open({ trace = true })
  for part, more in pairs({
    ["sh can't be traced"] = { language = "sh" },
    ["is for code"] = { kind = "command" },
    ["test runner"] = { test = true },
    ["in a kernel"] = { kernel = "python3" },
  }) do
    t.raises(function()
      s.start("1", more)
    end, part)
  end
  local locals = {}
  for index = 1, 200 do
    locals[index] = "v" .. index
  end
  t.contains(s.ok("local " .. table.concat(locals, ","), { language = "lua" }).warnings[1], "it was not traced")
end)

t.test("the tool gives the values, and the locals, within its limit", function()
  t.need("python3")
  sessions.open({})
  require("runcode").setup({ confirm = { agent = "never" } })
  local body = sessions.call("executeCode", { code = "x = 2\nif x > 5:\n    x = 0\n1 / (x - 2)", trace = true })
  t.eq({ body.trace, body.never_ran }, { { { line = 1, text = "2", count = 1 } }, { 3 } })
  t.eq(body.locals, { { name = "x", type = "int", preview = "2" } })
  local reply
  body, reply = sessions.call("executeCode", { code = ("x = 'é' * 999; print(x)\n"):rep(900), trace = true })
  t.ok(vim.fn.strchars(reply.content[1].text) <= 30000 and #body.trace > 10)
  t.contains(body.trace_note, "later lines are left out")
end)
