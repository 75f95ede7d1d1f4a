-- Live Lua.
local sessions = require("support.sessions")
local t = require("support")

local s
t.before_each(function()
  s = sessions.open({ session = "s", language = "lua" })
end)

t.test("globals and outermost locals last, as in one file", function()
  s.ok("g = 1\nlocal count, none = 0\nlocal function add() count = count + 1; return count end")
  t.eq(s.ok("count = 10; add(), count, g, none, _G.count").value, "11, 11, 1, nil, nil")
  t.eq(s.ok("local count = count * 2\ncount, add()").value, "22, 12")
  t.eq(s.run("local before = 1; error('stop'); local after = 2").status, "failed")
  t.eq(s.ok("do local inner = 1 end\nbefore, after, inner").value, "1, nil, nil")
  t.eq(s.ok("return { g }").value, "{ 1 }")
  s.ok("type, tostring, table = 1, 2, 3")
  t.eq(s.ok("print(g, count)").stdout, "1\t22\n")
end)

t.test("errors keep their lines", function()
  s.ok("\nlocal function boom()\n  error('bad')\nend", { origin = { name = "a.lua", line = 10 } })
  local result = s.run("\nboom()")
  t.matches(result.stderr, "^a.lua:12: bad\n.*\tsnippet.lua:2: in [^\n]*\n$")
  t.matches(s.run("\nlocal x = = 1").stderr, "^snippet.lua:2: ")
end)

t.test("survives a cancel of any kind of wait", function()
  s.ok("local x = 1")
  for _, code in ipairs({
    "while true do end",
    "local n = 0; for i = 1, 1e18 do n = n + i end",
    "while true do pcall(function() while true do end end) end",
    "coroutine.wrap(function() while true do end end)()",
    "while true do os.execute('sleep 100') end",
    "io.read()",
    "vim.wait(100000)",
    "vim.wait(100000, function() end)",
    "vim.uv.sleep(100000)",
    "vim.fn.system('sleep 100')",
    "vim.cmd('sleep 100')",
    "vim.cmd('while 1 | endwhile')",
    "vim.system({ 'sleep', '100' }):wait()",
  }) do
    local run = s.busy("print('go')\n" .. code .. "\nwhile true do end", { stdin = true })
    run:cancel()
    t.eq(run:wait(t.timeout_ms).message, "cancelled", code)
    t.eq(s.ok("vim.wait(1); x").value, "1", code)
  end
end)

t.test("an interrupt names no frame of the driver", function()
  local result = s.run("while true do end", { timeout_ms = 200 })
  t.eq({ result.status, result.stderr:find("runcode_") }, { "timeout" })
end)

t.test("interrupts work after all garbage has been collected", function()
  s.ok("collectgarbage(); collectgarbage(); x = {}; for n = 1, 1e5 do x[n] = coroutine.create(print) end")
  s.interrupt("print('go'); while true do end")
  t.eq(s.ok("#x").value, "100000")
end)

t.test("a callback's output belongs to the run that set it", function()
  for _, code in ipairs({ "vim.schedule(show)", "vim.defer_fn(show, 50)", "vim.system({ 'echo' }, {}, show)" }) do
    local result = s.ok("local function show() print('end') end\n" .. code)
    t.eq({ result.stdout, result.stderr }, { "end\n", "" }, code)
  end
  local tick = "n = 0; vim.uv.new_timer():start(0, 5, vim.schedule_wrap(function() n = n + 1; print(n) end))"
  t.contains(s.ok(tick).stderr, "goes on in the session")
  local result = s.ok("n = 0; vim.wait(30000, function() return n > 2 end); print('own')")
  t.eq({ result.stdout, result.stderr }, { "own\n", "" })
  t.eq(s.run("vim.schedule(function() error('bad') end)").stderr, "snippet.lua:1: bad\n")
  t.eq(s.run("vim.defer_fn(print, 1e5)", { timeout_ms = 100 }).message, "timed out after 100 ms")
end)

t.test("a run's default files do not last", function()
  s.ok("io.output('log'); io.write('a'); io.close(); io.input('log')")
  t.eq(s.ok("io.write(io.read())", { stdin = "b" }).stdout, "b")
end)
