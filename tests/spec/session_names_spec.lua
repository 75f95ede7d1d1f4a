-- A session takes from the buffer only what it doesn't have.
local editor = require("support.editor")
local sessions = require("support.sessions")
local t = require("support")

-- In each buffer, line 1 is a constant, 2 a function that uses it, 3 work, and 4 and 5 print with 2 and 3.
-- `other` gives the function another meaning, and `forget` removes it, in ways that planning can't see.
local PYTHON = {
  "RATE = 2",
  "def tax(n): return n * RATE",
  "data = int(input())",
  "print(tax(3))",
  "print(data)",
  other = "exec('tax = lambda n: 99')",
  forget = "exec('del tax')",
}
local JAVASCRIPT = {
  "const RATE = 2;",
  "class Tax { of(n) { return n * RATE; } }; const tax = (n) => new Tax().of(n);",
  "const data = parseInt(require('fs').readFileSync(0, 'utf8'));",
  "console.log(tax(3));",
  "console.log(data);",
  other = "globalThis.tax = () => 99",
  forget = "delete globalThis.tax",
}
local LUA = {
  "local RATE = 2",
  "function tax(n) return n * RATE end",
  "local data = io.read('*n')",
  "print(tax(3))",
  "print(data)",
  other = "rawset(_G, 'tax', function() return 99 end)",
  forget = "rawset(_G, 'tax', nil)",
}
local SHELL = {
  "RATE=2",
  "tax() { echo $(($1 * RATE)); }",
  "data=$(cat)",
  "tax 3",
  'echo "$data"',
  other = "eval 'tax() { echo 99; }'",
  forget = "eval 'unset -f tax'",
}
local KINDS = {
  { "python", PYTHON, "python3" },
  { "javascript", JAVASCRIPT, "node" },
  { "typescript", JAVASCRIPT, "typescript" },
  { "lua", LUA, "nvim" },
  { "sh", SHELL, "sh" },
  { "bash", SHELL, "bash" },
  { "zsh", SHELL, "zsh" },
  { "kernel", PYTHON },
}

-- Opens a session on a buffer. `s.line(n)` gives the arguments that run one of its lines, from `s.lines`.
local function open(language, lines, program)
  local defaults = { session = "s", language = language }
  if language == "kernel" then
    t.setenv("JUPYTER_PATH", vim.fs.dirname(vim.fs.dirname(sessions.full_python())) .. "/share/jupyter")
    t.setenv("IPYTHONDIR", t.project())
    defaults = { kernel = "python3" }
  else
    t.need(program)
  end
  local s = sessions.open(defaults)
  s.lines = vim.list_slice(lines)
  function s.line(number, more)
    local origin = { name = "buffer", line = number, context = table.concat(s.lines, "\n") .. "\n" }
    return s.lines[number], vim.tbl_extend("force", { origin = origin }, more or {})
  end
  return s
end

for _, kind in ipairs(KINDS) do
  local language, buffer = kind[1], kind[2]

  t.test(language .. ": a definition is taken once, stays, and is never replaced unasked", function()
    local s = open(unpack(kind))
    -- These are planned before any of them has run.
    local queued = { s.start(s.line(4)), s.start(buffer.other), s.start(s.line(4)) }
    t.eq(queued[1]:wait(t.timeout_ms).stdout, "6\n")
    t.eq(queued[3]:wait(t.timeout_ms).stdout, "99\n")
    t.eq(s.run(s.line(4, { dry_run = true })).plan.source, buffer[4])

    s.ok(buffer.forget)
    t.eq(s.ok(s.line(4)).stdout, "6\n")
    s.lines[1] = buffer[1]:gsub("2", "5")
    local result = s.ok(s.line(4))
    t.eq({ result.stdout, #result.warnings }, { "6\n", 1 })
    t.contains(result.warnings[1], "the session has an older `RATE`: run its ")
    s.ok(s.line(1))
    s.ok(s.line(2))
    result = s.ok(s.line(4))
    t.eq({ result.stdout, result.warnings }, { "15\n" })

    result = s.run(s.line(5))
    t.eq({ result.status, result.missing }, { "failed", { { name = "data", line = 3 } } })
    s.ok(s.line(3, { stdin = "7\n" }))
    result = s.ok(s.line(5, { include = "all" }))
    t.eq({ result.stdout, result.missing, result.message }, { "7\n" })
  end)
end

t.test("a name that has gone is not taken unless the prompt showed it", function()
  t.need("python3")
  local child = editor.open("a.py", vim.list_slice(PYTHON))
  local function approve()
    local before = child:lua("(require('runcode.runs').last() or { id = 0 }).id")
    child:type(":4RunCode session=s<CR>")
    editor.ready(child)
    local source = child:lua("table.concat(vim.fn.getline(1, '$'), '\\n')")
    child:type("y")
    return editor.ended(child, before), source
  end
  t.contains(select(2, approve()), "def tax")
  child:lua(
    "require('runcode').execute_code({ code = ..., session = 's', confirm = false }):wait() and 0",
    PYTHON.forget
  )
  local result, source = approve()
  t.lacks(source, "def tax")
  t.eq({ result.status, result.message }, { "failed", "the session has lost `tax`: run again to take it" })
  result, source = approve()
  t.contains(source, "def tax")
  t.lacks(source, "RATE = 2")
  t.eq(result.stdout, "6\n")

  child:lua("require('runcode.runs').reset()")
  t.contains(select(2, approve()), "RATE = 2")
end)

t.test("what an interpreter starts with is not the session's own", function()
  t.setenv("RATE", "9")
  for language, lines in pairs({
    python = { "def open(): return 2", "print(open())" },
    kernel = { "def open(): return 2", "print(open())" },
    javascript = {
      "globalThis.crypto, performance",
      "const crypto = 1; function performance() { return 1; }",
      "console.log(crypto + performance())",
    },
    lua = { "function type() return 2 end", "print(type())" },
    sh = { "RATE=2; true() { echo $RATE; }", "true" },
    bash = { "RATE=2; true() { echo $RATE; }", "true" },
    zsh = { "RATE=2; true() { echo $RATE; }", "true" },
  }) do
    local s = open(language, lines, ({ python = "python3", javascript = "node", lua = "nvim" })[language] or language)
    s.ok(#lines == 3 and lines[1] or language:find("sh$") and ":" or "1")
    t.eq(s.ok(s.line(#lines)).stdout, "2\n", language)
  end
end)

t.test("asking leaves a shell's last status, word and options alone", function()
  for _, shell in ipairs({ "sh", "bash", "zsh" }) do
    t.setenv("RATE", "9")
    local s = open(shell, { "RATE=2", 'echo "$? $RATE"' }, shell)
    s.ok("set -eu; eval RATE=3")
    s.run("false && :")
    t.eq(s.ok(s.line(2)).stdout, "1 3\n", shell)
  end
end)

t.test("asking leaves a kernel's count and last value alone", function()
  local s = open("kernel", { "RATE = 2", "_, RATE, get_ipython().execution_count" })
  local count = tonumber(s.ok("exec('RATE = 3'); get_ipython().execution_count").value)
  t.eq(s.ok(s.line(2)).value, ("(%d, 3, %d)"):format(count, count + 1))
end)

t.test("a value that the person gives wins over the session's", function()
  local s = open("python", { "def tax(n):", "    print(n * 2)" }, "python3")
  t.eq(s.ok(s.line(2, { values = { n = "1" } })).stdout, "2\n")
  t.eq(s.ok(s.line(2, { values = { n = "2" } })).stdout, "4\n")
  s.lines = { "def tax(n):", "    twice = n * 2", "    print(twice)" }
  t.eq(s.ok(s.line(3, { values = { n = "3" }, include = "all" })).stdout, "6\n")
  t.contains(s.ok(s.line(3, { values = { n = "4" }, include = "all" })).warnings[1], "`n` was not used")
end)

t.test("a seed that was missing can be added afterwards, and is then not set again", function()
  local s = open("python", { "import random", "random.seed(1)", "print(random.randrange(1000))" }, "python3")
  t.eq(s.run(s.line(3)).missing, { { name = "seed", line = 2 } })
  t.eq(s.ok(s.line(3, { include = "all" })).stdout, "137\n")
  t.eq(s.ok(s.line(3, { include = "all" })).stdout, "582\n")
end)

t.test("a const whose line failed is still missing, and a type is never lost", function()
  local s =
    open("typescript", { "type N = number;", "const n: N = JSON.parse('{');", "console.log(n as N);" }, "typescript")
  t.eq(s.run(s.line(2)).status, "failed")
  t.eq(s.run(s.line(3)).missing, { { name = "n", line = 2 } })
  s.ok("globalThis.n = 1")
  t.eq(s.ok(s.line(3)).stdout, "1\n")
  t.eq(s.ok(s.line(3)).stdout, "1\n")
  t.lacks(s.run(s.line(3, { dry_run = true })).plan.source, "type N")
end)

t.test("a run can be cancelled while earlier work keeps the session from answering", function()
  local s = open(unpack(KINDS[2]))
  local flag = s.root .. "/flag"
  local spin = "setInterval(() => { while (fs.existsSync(%q)) fs.writeFileSync(%q, ''); }, 5).unref(); 0"
  s.ok("const fs = require('fs');" .. spin:format(flag, flag .. "ged"))
  t.write(flag, "")
  t.wait_for(function()
    return vim.uv.fs_stat(flag .. "ged")
  end)
  local run = s.start(s.line(4))
  t.wait_for(function()
    return run.plan
  end)
  run:cancel()
  local result = run:wait(t.timeout_ms)
  t.eq({ result.status, result.stdout }, { "cancelled", "" })
end)

t.test("a table that the session has still gets the functions that it lacks", function()
  for language, lines in pairs({
    lua = {
      "local M = {}",
      "function M.a() return 1 end",
      "function M.b() local function a() return M.a() end return a() + 1 end",
      "M.a()",
      "M.b()",
    },
    javascript = { "const M = {};", "M.a = function () { return 1; };", "M.b = () => M.a() + 1;", "M.a()", "M.b()" },
  }) do
    local s = open(language, lines, language == "lua" and "nvim" or "node")
    t.eq(s.ok(s.line(4)).value, "1", language)
    s.lines[2] = lines[2]:gsub("1", "5")
    local result = s.ok(s.line(5))
    t.eq({ result.value, result.warnings }, { "2", { "the session has an older `M.a`: run its lines to replace it" } })
    s.ok(s.line(2))
    result = s.ok(s.line(5))
    t.eq({ result.value, result.warnings }, { "6" }, language)
  end
end)

t.test("what a whole buffer gave is known, and a variable's other value is no older one", function()
  local lines = { "def tax(n): return n", "n = 1", "print(tax(n))", "n = 2", "n = n + 1" }
  local s = open("python", lines, "python3")
  s.ok(table.concat(lines, "\n"), { origin = { name = "buffer", line = 1 } })
  t.eq(s.run(s.line(3, { dry_run = true })).plan.source, lines[3])
  t.eq(s.ok(s.line(5)).warnings, nil)
  local result = s.ok(s.line(3))
  t.eq({ result.stdout, result.warnings }, { "4\n" })
  s.lines[1] = "def tax(n): return n * 2"
  t.eq(s.ok(s.line(3)).warnings, { "the session has an older `tax`: run its lines to replace it" })
end)
