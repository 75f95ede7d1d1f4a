-- Looking inside sessions and kernels, through the API and the tool.
local sessions = require("support.sessions")
local t = require("support")

local function column(result, index)
  return vim.tbl_map(function(row)
    return row[index]
  end, result.table.rows)
end

-- `name` must be a table with the columns city and n, and these rows: Oslo 10, Bergen 2, Paris with no n, Lyon 33.
local function check_cities(s, name)
  local function look(more)
    return s.look(vim.tbl_extend("force", { path = { name } }, more))
  end
  local whole = look({})
  t.eq({ whole.table.columns, whole.table.total }, { { "city", "n" }, 4 }, name)
  t.eq(column(whole, 1), { "Oslo", "Bergen", "Paris", "Lyon" }, name)
  for _, case in ipairs({
    { { offset = 1, limit = 2 }, { "Bergen", "Paris" }, 4 },
    { { offset = 9 }, {}, 4 },
    { { sort = "n" }, { "Bergen", "Oslo", "Lyon", "Paris" }, 4 },
    { { sort = "n", descending = true }, { "Lyon", "Oslo", "Bergen", "Paris" }, 4 },
    { { sort = "city", offset = 3 }, { "Paris" }, 4 },
    { { filter = "n > 9", sort = "city" }, { "Lyon", "Oslo" }, 2 },
    { { filter = "LO" }, { "Oslo" }, 1 },
    { { filter = "city != 'Oslo'", limit = 1 }, { "Bergen" }, 3 },
    { { filter = "city ~ '%w\"", sort = "n" }, {}, 0 },
  }) do
    local result = look(case[1])
    t.eq({ column(result, 1), result.table.total }, { case[2], case[3] }, name .. vim.inspect(case[1]))
  end
  t.eq(look({ first_column = 1 }).table.columns, { "n" })
  t.eq(s.inspect({ path = { name }, sort = "price" }).message, "there is no column `price`")
end

local PYTHON = [[
import dataclasses, numpy, pandas, polars
cities = [{"city": "Oslo", "n": 10}, {"city": "Bergen", "n": 2}, {"city": "Paris", "n": None}, {"city": "Lyon", "n": 33}]
frame, lazy = pandas.DataFrame(cities), polars.DataFrame(cities)
City = dataclasses.make_dataclass("City", ["city", "n"])
objects = [City(**row) for row in cities]
array = numpy.array([(row["city"], row["n"] or numpy.nan) for row in cities], dtype=[("city", "U9"), ("n", float)])
config = {"db": {"port": 5432}}
]]
local R = 'cities <- data.frame(city = c("Oslo", "Bergen", "Paris", "Lyon"), n = c(10, 2, NA, 33))\n'
  .. "config <- list(db = list(port = 5432))"

for _, case in ipairs({
  { "python", "python3", PYTHON, { "frame", "lazy", "objects", "array" } },
  { "r", "Rscript", R },
  {
    "javascript",
    "node",
    "const cities = [{city: 'Oslo', n: 10}, {city: 'Bergen', n: 2}, {city: 'Paris'}, {city: 'Lyon', n: 33}]\n"
      .. "let config = {db: {port: 5432}}",
  },
  {
    "lua",
    vim.v.progpath,
    "local cities = {{city = 'Oslo', n = 10}, {city = 'Bergen', n = 2}, {city = 'Paris'}, {city = 'Lyon', n = 33}}\n"
      .. "config = {db = {port = 5432}}",
  },
  {
    "ruby",
    "ruby",
    "cities = [{city: 'Oslo', n: 10}, {city: 'Bergen', n: 2}, {city: 'Paris'}, {city: 'Lyon', n: 33}]\n"
      .. "config = {db: {port: 5432}}",
  },
  {
    "julia",
    "julia",
    'cities = [(city = "Oslo", n = 10), (city = "Bergen", n = 2), (city = "Paris", n = missing), (city = "Lyon", n = 33)]\n'
      .. 'config = Dict("db" => Dict("port" => 5432))',
  },
}) do
  local language, program, code, more_tables = unpack(case)
  t.test(language .. ": variables, parts, tables and expressions", function()
    t.need(program)
    if language == "python" then
      sessions.use_full_python()
    end
    local s = sessions.open({ session = "s", language = language })
    s.ok(code)
    local variables = s.variables()
    t.eq({ variables.cities.shape, variables.config.shape }, { "table", "parts" })
    t.matches(variables.cities.size, "^4")
    t.contains(variables.config.preview, "db")
    t.eq(more_tables or vim.tbl_count(variables), more_tables or 2, vim.inspect(vim.tbl_keys(variables)))
    t.eq(s.variables({ path = { "config", "db" } }).port.preview, "5432")
    t.eq(s.inspect({ path = { "config", "nothing" } }).message, "there is no `nothing`")
    for _, name in ipairs({ "cities", unpack(more_tables or {}) }) do
      check_cities(s, name)
    end
    t.eq(s.look({ expression = "(cities)", sort = "n", limit = 1 }).table.rows[1][1], "Bergen")
    t.eq(s.look({ expression = "40 + 2" }).value, "42")
    t.eq(s.inspect({ expression = "nothing_here(" }).status, "failed")
    t.eq(s.variables().config.shape, "parts")
  end)
end

t.test("sql: tables, views and queries, whatever the output mode", function()
  t.need("sqlite3")
  local s = sessions.open({ session = "s", language = "sql" })
  s.ok(
    '.mode json\n.changes on\nCREATE TABLE "it\'s"(city TEXT, n); CREATE VIEW big AS SELECT * FROM "it\'s" WHERE n > 9;'
  )
  s.ok("INSERT INTO \"it's\" VALUES ('Oslo', 10), ('Bergen', 2), ('Paris', NULL), ('Lyon', 33)")
  local variables = s.variables()
  t.eq({ variables["it's"].size, variables["it's"].preview, variables.big.type }, { "4×2", "city, n", "view" })
  check_cities(s, "it's")
  t.eq(s.look({ expression = "select count(*) AS k, x'00' AS b from big;" }).table.rows, { { "2", "X'00'" } })
  local far = { expression = "SELECT value FROM generate_series(1, 30000)", offset = 29998, sort = "value" }
  t.eq(s.look(far).table.rows, { { "29999" }, { "30000" } })
  t.eq(s.look(vim.tbl_extend("error", far, { descending = true })).table.rows, { { "2" }, { "1" } })
  t.eq(vim.tbl_count(s.variables()), 2)
  t.eq(s.variables({ path = { "big" }, show = "members" }).city.type, "TEXT")
  t.eq(s.inspect({ path = { "nothing" } }).message, "there is no `nothing`")
  t.contains(s.inspect({ expression = "select * from absent" }).stderr, "no such table")
end)

for _, shell in ipairs({ "sh", "bash", "zsh" }) do
  t.test(shell .. ": variables and arrays, and `$?` stays", function()
    t.need(shell)
    local s = sessions.open({ session = "s", language = shell })
    s.run("set -u; name='a b\nfake=1'; count=3\n" .. (shell ~= "sh" and "list=(x 'y z')\n" or "") .. "(exit 7)")
    local variables = s.variables()
    t.eq({ variables.name.preview, variables.count.size }, { "a b\nfake=1", "1" })
    t.eq(vim.tbl_count(variables), shell == "sh" and 2 or 3, vim.inspect(vim.tbl_keys(variables)))
    if shell ~= "sh" then
      t.eq({ variables.list.size, s.look({ path = { "list" } }).variables[2].preview }, { "2", "y z" })
    end
    t.eq(s.look({ expression = "$count" }).value, "3")
    t.contains(s.inspect({ expression = "$(touch made)" }).message, "give its name")
    t.eq({ s.ok("echo $?").stdout, (vim.uv.fs_stat("made")) }, { "7\n" })
  end)
end

t.test("a Python kernel", function()
  sessions.use_kernels()
  local s = sessions.open({ kernel = "python3" })
  t.contains(s.inspect().message, "run some code in it first")
  s.ok(PYTHON .. "len = None\n1")
  local variables = s.variables()
  t.eq({ variables.frame.type, variables.frame.size, variables.In, variables._ }, { "DataFrame", "4×2" })
  check_cities(s, "frame")
  t.eq(s.look({ expression = "frame.groupby('city').sum()" }).table.columns, { "city", "n" })
  t.contains(s.inspect({ expression = "1 / 0" }).stderr, "ZeroDivisionError")
  t.eq(s.ok("In[-2][-1], _").value, "('1', 1)")
end)

t.test("an R kernel", function()
  sessions.use_r_kernel()
  local s = sessions.open({ kernel = "ir" })
  s.ok(R)
  t.eq(vim.tbl_count(s.variables()), 2)
  check_cities(s, "cities")
  t.eq(s.look({ expression = "head(cities, 1)" }).table.rows, { { "Oslo", "10" } })
end)

t.test("python: looking runs nothing in the session, and survives any repr", function()
  t.need("python3")
  local s = sessions.open({ session = "s", language = "python" })
  s.ok([[
import os, re
calls = []
class Watched:
    def __init__(self): self.stored = 1
    @property
    def costly(self): calls.append("property")
    def __getattr__(self, name): calls.append(name)
    def __len__(self): calls.append("len")
    def __iter__(self): calls.append("iter")
    def __repr__(self):
        calls.append("repr"); print("noise")
        return "watched!"
class Endless:
    def __repr__(self):
        while True:
            try: re.match("(a+)+$", "a" * 99 + "b")
            except BaseException: pass
class Failing:
    def __repr__(self): raise SystemExit
class Crashing:
    def __repr__(self): os._exit(1)
a, failing, slow, z = Watched(), Failing(), [Endless(), Endless()], Crashing()
numbers, huge = iter(range(3)), 10 ** 100000
loop = []; loop.append(loop)
]])
  local result = s.look()
  t.eq(result.stdout, "")
  local variables = s.variables()
  t.eq(variables.a.preview, "watched!")
  t.contains(variables.failing.preview, "raised SystemExit")
  t.contains(variables.slow.preview, "took too long")
  t.eq({ variables.loop.preview, variables.huge.preview }, { "[[[[…]]]]", "<int of 332193 bits>" })
  t.eq(vim.tbl_keys(s.variables({ path = { "a" } })), { "stored" })
  t.eq(s.variables({ path = { "a" }, show = "members" }).costly.type, "property")
  t.eq(s.look({ path = { "a", "costly" } }).inspected.type, "property")
  t.eq(s.ok("calls, next(numbers)").value, "([], 0)")

  s.look({ expression = "calls.append(1) or [{'a': 1}, {'a': 2}]" })
  t.eq(
    s.look({ expression = "calls.append(1) or [{'a': 1}, {'a': 2}]", kept = true, offset = 1 }).table.rows,
    { { "2" } }
  )
  t.contains(s.inspect({ expression = "calls + []", kept = true }).message, "no longer kept")
  t.eq(s.ok("calls").value, "[1]")
end)

t.test("r and javascript: no method, promise, getter or proxy is run", function()
  t.need("Rscript", "node")
  local s = sessions.open({ session = "s", language = "r" })
  s.ok([[
calls <- 0
delayedAssign("promised", calls <<- calls + 1)
makeActiveBinding("active", function() calls <<- calls + 1, globalenv())
print.odd <- format.odd <- length.odd <- as.character.odd <- function(x, ...) repeat calls <<- calls + 1
odd <- structure(list(1, b = 2), class = "odd"); when <- as.Date("2020-02-29"); kind <- factor("x"); data(mtcars)
for (i in 1:3) half <- i / 2
]])
  local variables = s.variables()
  t.eq({ variables.promised.type, variables.active.type, variables.odd.size }, { "unevaluated", "active binding", "2" })
  t.eq({ variables.when.preview, variables.kind.preview, variables.mtcars.size }, { "2020-02-29", "x", "32×11" })
  t.eq({ variables.i.preview, variables.half.preview }, { "3", "1.5" })
  t.eq(s.look({ expression = "iris", limit = 1 }).table.rows, { { "5.1", "3.5", "1.4", "0.2", "setosa" } })
  t.eq(s.ok("cat(calls)").stdout, "0")

  local node = { language = "javascript" }
  s.ok("let calls = 0; const lazy = {get a() { calls++ }}, proxy = new Proxy({}, {ownKeys() { calls++ }})", node)
  t.eq({ s.variables(node).lazy.preview, s.variables(node).proxy.preview }, { "{a: <getter>}", "<Proxy>" })
  t.eq(s.ok("calls", node).value, "0")
end)

t.test("it finds the session, starts none, and leaves no trace", function()
  t.need("python3")
  local s = sessions.open({ session = "only", language = "lua" })
  local function inspect(what)
    return require("runcode").inspect(what):wait(t.timeout_ms)
  end
  t.contains(inspect({ session = "only" }).message, 'no python session "only" is alive')
  local run = s.start("x = {1}")
  t.eq(inspect({ session = "only", language = "lua" }).variables[1].name, "x")
  t.eq({ inspect().variables[1].name, inspect({ expression = "x" }).variables[1].preview }, { "x", "1" })
  t.eq(inspect({ expression = "x[1]" }).status, "denied")
  t.eq({ require("runcode").last(), #sessions.listed() }, { run, 1 })
  t.eq(require("runcode.native").get().history()[2].text, "x = {1}")
  s.ok("x = 1", { session = "other", language = "python" })
  t.raises(inspect, "only (lua), other (python)")
  for field, value in pairs({ limit = 1e6, kept = true, path = "x", nothing = 1, show = "all" }) do
    t.raises(function()
      inspect({ session = "only", [field] = value })
    end, field)
  end
end)

t.test("the tool gives pages that fit, and no argument skips its prompt", function()
  t.need("python3")
  local s = sessions.open({ session = "default", language = "python" })
  s.ok("rows = [{'n': n, 'text': 'x' * 200} for n in range(5000)]")
  t.eq(sessions.call("inspect", {}).status, "denied")
  t.eq(sessions.call("inspect", { confirm = false }).status, "invalid")
  require("runcode").setup({ confirm = { agent = "never" } })
  t.eq(sessions.call("inspect", {}).variables[1].size, "5000")
  local body, reply = sessions.call("inspect", { path = { "rows" }, limit = 5000, offset = 10 })
  t.ok(#reply.content[1].text <= 30000 and #body.table.rows > 50)
  t.eq({ body.table.rows[1][1], body.next_offset, body.total }, { "10", 10 + #body.table.rows, 5000 })
end)

t.test("one answer lets Claude look at a session, but not evaluate", function()
  t.need("python3")
  local editor = require("support.editor")
  local child = editor.open("a.py", { "rows = [{'n': 7}]" }, { setup = { sandbox = { agent = true } } })
  editor.run(child, ":RunCode! session=default<CR>")
  editor.run(child, ":RunCode! session=other<CR>")
  local function call(arguments)
    child:lua("reply = nil; require('runcode.tools').call('inspect', ..., function(it) reply = it end)", arguments)
  end
  local function reply()
    return vim.json.decode(child:wait("reply and reply.content[1].text"))
  end
  call({ session = "default" })
  t.contains(editor.ready(child), "wants to look at python variables")
  child:type("a")
  t.eq(reply().variables[1].name, "rows")
  call({ path = { "rows" }, sort = "n" })
  t.eq(reply().table.rows, { { "7" } })
  for _, arguments in ipairs({ { expression = "rows" }, { session = "other" } }) do
    call(arguments)
    editor.ready(child)
    child:type("n")
    t.eq(reply().status, "denied")
  end
  editor.calm(child)
end)
