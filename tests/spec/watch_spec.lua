-- :RunCode trace and watch, as the person sees them.
local box = require("support.sandbox")
local editor = require("support.editor")
local t = require("support")

local CODE = { "def f(n):", "    if n > 9:", "        return [", "            0]", "    return n + 1", "x = f(1)" }

-- Each mark's row, and the highlight group of its value or of its text.
local MARKS = [[
  local found, space = {}, vim.api.nvim_create_namespace("runcode.trace")
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, space, 0, -1, { details = true })) do
    local chunk = (mark[4].virt_text or {})[2] or { "", mark[4].hl_group }
    local is_shown = not mark[4].invalid and (chunk[1] ~= "" or mark[4].hl_group)
    found[#found + 1] = is_shown and mark[2] + 1 .. chunk[2]:sub(8) or nil
  end
  return table.concat(found, " ")
]]

local function wait_marks(child, marks)
  child:wait_for(function()
    return child:lua(MARKS) == marks
  end, "the marks " .. marks)
end

t.test("the marks follow edits, fade, open on a key, and go with clear", function()
  t.need("python3")
  local child = editor.open("a.py", CODE)
  child:type(":6RunCode trace<CR>")
  t.contains(editor.ready(child), "asked to trace python")
  child:type("y")
  wait_marks(child, "1Traced 3NotRun 5Traced 6Traced")
  child:see("def f(n): » n=1")
  child:type("ggO<Esc>6Gdd")
  wait_marks(child, "2Stale 4NotRun 6Stale")
  editor.run(child, "uGccx = list(range(f(39)[0], 70))<Esc>:RunCode! trace<CR>")
  wait_marks(child, "2Traced 4Traced 6NotRun 7Traced")
  child:type("gK")
  child:see("68, 69]")
  child:type("k:RunCode clear<CR>")
  wait_marks(child, "")
  t.eq(child:lua("vim.fn.maparg('gK')"), "")
  editor.calm(child)
end)

t.test("an edit while it runs moves and fades its values", function()
  t.need("python3")
  local child = editor.open("a.py", { "a = 1", "b = input('?')", "c = 3" })
  child:type(":RunCode! trace<CR>")
  child:see("\n  ?")
  child:type("ggO<Esc>GA0<Esc>")
  child:see("c = 30")
  child:lua("require('runcode').last():write('\\n')")
  wait_marks(child, "2Stale 3Stale")
end)

t.test("the failing frame's variables are one key away", function()
  local child = editor.open("a.lua", { "local function f(n)", "  return n.x", "end", "f(41)" })
  editor.run(child, ":RunCode!<CR>")
  child:see("K locals")
  child:type("<C-w>jK")
  child:see("n: number = 41")
end)

-- A child in a project of its own, which counts the runs of watches in `_G.count`.
local function open(name, lines, setup)
  box.enter()
  local child = editor.open(name, lines, { setup = setup })
  child:lua([[
    local runs = require("runcode.runs")
    local watch = runs.watch
    count = 0
    runs.watch = function(...)
      count, latest = count + 1, watch(...)
      return latest
    end
  ]])
  return child
end

local function ended(child, count)
  return child:wait("count == ... and latest.result", count)
end

t.test("it asks once, follows typing, keeps values over a syntax error, and leaves no record", function()
  local child = open("a.py", CODE)
  child:type(":RunCode watch<CR>")
  local screen = editor.ready(child)
  t.contains(screen, "after each pause in your typing")
  t.contains(screen, "can't write the project, or reach the network")
  child:type("y")
  child:see("x = f(1) » 2")
  child:type("Goy = x * 21")
  child:see("y = x * 21 » 42")
  child:type(" +")
  t.contains(ended(child, 3).stderr, "SyntaxError")
  wait_marks(child, "1Stale 3NotRun 5Stale 6Stale 7Stale")
  child:type(" z")
  child:see("NameError: name 'z' is not defined")
  child:type("<BS>1<Esc>")
  child:see("y = x * 21 + 1 » 43")
  t.lacks(child:screen(), "NameError")
  t.eq(child:lua("{ #vim.api.nvim_list_wins(), require('runcode').last() }"), { 1 })
  t.lacks(child:lua("vim.inspect(require('runcode.native').get().history())"), child.cwd .. "/a.py")

  child:type(":RunCode watch<CR>")
  child:see("stopped watching")
  editor.calm(child)
end)

t.test("the last line of the errors is shown, however long the one before it", function()
  local child = open("a.py", { "import sys", "print('x' * 400000, file=sys.stderr)", "sys.exit('why')" })
  child:type(":RunCode! watch<CR>")
  child:see("» why")
  editor.calm(child)
end)

t.test("a refusal, another language or no sandbox means no watch", function()
  local child = open("a.py", CODE)
  child:type(":RunCode watch<CR>")
  editor.ready(child)
  child:type("n")
  child:see("not watching")
  for keys, problem in pairs({ ["language=sh"] = "sh can't be traced", ["sandbox=false"] = "can't be used with watch" }) do
    child:type(":RunCode! watch " .. keys .. "<CR>")
    child:see(problem)
  end
  local as_agent =
    "select(2, require('runcode.native').get().watch(9, { code = '1' }, { caller = 'agent', root = ... }))"
  t.contains(child:lua(as_agent, child.cwd), "only for the person")
  local bare = t.project()
  vim.uv.fs_symlink(vim.fn.exepath("python3"), bare .. "/python3")
  child:lua("vim.env.PATH = ...", bare)
  child:type(":RunCode! watch<CR>")
  t.contains(
    child:wait("latest.result and latest.result.message:find('bubblewrap') and latest.result.status"),
    "denied"
  )
  t.eq({ child:lua(MARKS), child:lua("require('runcode.watch').stop_all()") }, { "", 0 })
end)

t.test("a change that was not typed waits for the next edit", function()
  local child = open("a.lua", { "local x = 1" })
  child:type(":RunCode! watch<CR>")
  child:see("local x = 1 » 1")
  local function change(action, text)
    t.write(child.cwd .. "/a.lua", text .. "\n")
    action()
    child:see(text)
    local pause = "vim.defer_fn(function() paused = true end, 2 * require('runcode.watch').PAUSE_MS); paused = false"
    child:lua(pause)
    child:wait("paused")
    t.eq(child:lua("count"), 1, text)
  end
  change(function()
    child:cmd("set autoread | checktime")
  end, "local x = 22")
  change(function()
    child:type(":edit!<CR>")
  end, "local x = 333")
  change(function()
    child:lua("vim.api.nvim_buf_set_lines(0, 0, 1, true, { 'local x = 4444' })")
  end, "local x = 4444")
  child:type("A5<Esc>")
  child:see("local x = 44445 » 44445")
end)

t.test("a watched buffer writes no file and reaches no listener, whatever the options allow", function()
  local listener, connections = assert(vim.uv.new_tcp()), 0
  listener:bind("127.0.0.1", 0)
  listener:listen(8, function()
    connections = connections + 1
  end)
  t.defer(function()
    listener:close()
  end)
  local port, outside = listener:getsockname().port, t.project()
  local lines = {
    "import socket",
    "def attempt(action):",
    "    try: action()",
    "    except OSError: return 'refused'",
    "a = attempt(lambda: open('made', 'w'))",
    "b = attempt(lambda: open('a.py', 'a'))",
    ("attempt(lambda: open('%s/made', 'w'))"):format(outside),
    ("c = attempt(lambda: socket.create_connection(('127.0.0.1', %d)))"):format(port),
    "print(a, b, c)",
  }
  local child = open("a.py", lines, { sandbox = { network = true, writable = { outside, "." } } })
  -- The second run is in the interpreter that was started ahead.
  for count, keys in ipairs({ ":RunCode! watch<CR>", "Go<Esc>" }) do
    child:type(keys)
    t.eq(ended(child, count).stdout, "refused refused refused\n")
  end
  t.eq({ connections, vim.fn.readdir(outside), vim.fn.readdir(child.cwd) }, { 0, {}, { "a.py" } })
end)

t.test("an edit cancels the older run, limits end the others, and stopping leaves no process", function()
  t.need("node", "pgrep")
  local child = open("a.js", { "" })
  child:type(":RunCode! watch timeout_ms=30000<CR>")
  ended(child, 1)
  child:type("iwhile (true) {}<Esc>")
  child:wait("count == 2 and latest.has_started")
  child:lua("older = latest")
  child:type("ccconst all = []; for (;;) all.push(Buffer.alloc(1e8, 1))<Esc>")
  t.eq(child:wait("older.result").status, "cancelled")
  child:see("more than 1024 MiB")
  child:type("ccfor (;;) {}<Esc>:RunCode! watch timeout_ms=300<CR>")
  child:see("timed out after 300 ms")

  local folder = vim.fs.dirname(vim.fs.dirname(child:lua("latest.plan.argv[2]")))
  local function is_running()
    return vim.system({ "pgrep", "-f", "node " .. folder }):wait().code == 0
  end
  t.wait_for(is_running, "the next interpreter")
  child:type(":bwipeout!<CR>")
  t.wait_for(function()
    return not is_running()
  end, "its end")
  editor.calm(child)
end)
