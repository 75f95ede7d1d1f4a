-- What holds for the sessions of every language.
local sessions = require("support.sessions")
local t = require("support")

local LANGUAGES = {
  python = {
    program = "python3",
    set = "x = 1",
    show = "print(globals().get('x', 'none'))",
    echo = "print(input())",
    reopen = "import os; os.read(0, 2); print(open('/dev/stdin').read())",
    place = "import os; print(os.getcwd(), os.environ['V'])",
    child = "import os; os.system('echo child')",
    exit = "import os; print('last'); os._exit(3)",
    loop = "while True: pass",
  },
  javascript = {
    program = "node",
    set = "const x = 1",
    show = "console.log(globalThis.x ?? 'none')",
    echo = "console.log(require('fs').readFileSync(0, 'utf8').split('\\n')[0])",
    reopen = "fs = require('fs'); fs.readSync(0, Buffer.alloc(2)); console.log(fs.readFileSync('/dev/stdin', 'utf8'))",
    place = "console.log(process.cwd(), process.env.V)",
    child = "require('child_process').execSync('echo child', { stdio: 'inherit' })",
    exit = "console.log('last'); process.exit(3)",
    loop = "for (;;);",
  },
  lua = {
    program = "nvim",
    set = "x = 1",
    show = "print(x or 'none')",
    echo = "print(io.read())",
    reopen = "os.execute('read line'); print(io.open('/dev/stdin'):read('*a'))",
    place = "print(vim.uv.cwd() .. ' ' .. os.getenv('V'))",
    child = "os.execute('echo child')",
    exit = "print('last'); os.exit(3)",
    loop = "while true do end",
  },
  bash = {
    program = "bash",
    set = "x=1",
    show = "echo ${x-none}",
    echo = "read line; echo $line",
    reopen = "read line; cat /dev/stdin; echo",
    place = "echo $PWD $V",
    child = "sh -c 'echo child'",
    exit = "echo last; exit 3",
    loop = "while :; do :; done",
  },
}

for language, code in vim.spairs(LANGUAGES) do
  local function test(name, body)
    t.test(language .. ": " .. name, function()
      t.need(code.program)
      body(sessions.open({ session = "s", language = language }, { ["sub/file"] = "" }))
    end)
  end

  test("has input, children, a folder and variables", function(s)
    t.eq(s.ok(code.echo, { stdin = "é\nunread\n" }).stdout, "é\n")
    t.eq(s.ok(code.echo, { stdin = "two\n" .. ("x"):rep(200000) }).stdout, "two\n")
    t.eq(s.ok(code.child).stdout, "child\n")
    t.eq(s.ok(code.place, { cwd = "sub", env = { V = "v" } }).stdout, s.root .. "/sub v\n")
    t.eq(s.ok(code.place).stdout, s.root .. "/sub v\n")
    t.eq(s.run(code.place, { dry_run = true }).plan.cwd, s.root .. "/sub")
    t.eq(s.ok(("\n"):rep(300000) .. code.child).stdout, "child\n")
  end)

  test("/dev/stdin gives the rest of an input that has ended", function(s)
    t.eq(s.ok(code.reopen, { stdin = "a\nrest" }).stdout, "rest\n")
    local run = s.start(code.reopen, { stdin = true })
    run:write("a\nrest")
    run:write(nil)
    t.eq(t.ok(run:wait(t.timeout_ms), "it hangs").stdout, "rest\n")
  end)

  for _, sandbox in ipairs({ false, true }) do
    test("a timeout keeps the state, and an exit says that it is lost" .. (sandbox and ", sandboxed" or ""), function(s)
      t.need(sandbox and "bwrap" or "sh")
      s.ok(code.set, { sandbox = sandbox })
      t.eq(s.run(code.loop, { timeout_ms = 50 }).message, "timed out after 50 ms")
      t.eq(s.ok(code.show).stdout, "1\n")
      local result = s.run(code.exit)
      t.eq({ result.status, result.exit_code, result.stdout }, { "failed", 3, "last\n" })
      t.contains(result.message, "state was lost")
      t.eq(s.ok(code.show).stdout, "none\n")
    end)
  end

  test("a cancel at any moment harms neither the state nor the next run", function(s)
    s.ok(code.set)
    for step = 0, 40 do
      local first, second = s.start(step % 2 == 0 and code.loop or code.show), s.start(code.show)
      local moment = vim.uv.hrtime() + step * 1e5
      while vim.uv.hrtime() < moment do
        vim.uv.sleep(0)
      end
      first:cancel()
      t.eq(second:wait(t.timeout_ms).stdout, "1\n")
    end
  end)

  test("is listed, reset, and missed when it has died", function(s)
    s.ok(code.set)
    local listed = sessions.listed()[1]
    t.eq({ listed.title, listed.language }, { "s", language })
    t.eq({ require("runcode.runs").reset("other"), require("runcode.runs").reset("s", "zsh") }, { 0, 0 })
    vim.cmd("RunCode reset s")
    local result = s.ok(code.show)
    t.eq({ result.stdout, result.warnings }, { "none\n", nil })
    t.wait_dead(listed.pid)

    vim.uv.kill(sessions.listed()[1].pid, "sigkill")
    t.wait_for(function()
      return #sessions.listed() == 0
    end)
    t.contains(s.ok(code.show).warnings[1], "state was lost")
  end)
end

t.test("runs queue in order of submission, and a queued one can be cancelled", function()
  local s = sessions.open({ session = "s", language = "python" })
  local first = s.busy("order = []; print('go'); input()", { stdin = true })
  local runs = {}
  for n = 1, 20 do
    -- With an origin, planning is done on another thread.
    local origin = n % 3 == 0 and { name = "a.py", line = 1, context = ("import os\n"):rep(2000) } or nil
    runs[n] = s.start(("order.append(%d)"):format(n), { origin = origin, timeout_ms = 5000 })
  end
  runs[2]:cancel()
  t.eq(runs[2]:wait(t.timeout_ms).status, "cancelled")
  t.eq(s.ok("1", { session = "another" }).value, "1")
  first:write("\n")
  t.eq(s.ok("order == [1, *range(3, 21)]").value, "True")
end)

t.test("stopping a session ends its run, and the queue goes on in a new one", function()
  local s = sessions.open({ session = "s", language = "bash" })
  local first, second = s.busy("x=1; echo go; sleep 100"), s.start("echo ${x-none}")
  require("runcode.runs").stop(sessions.listed()[1].id)
  t.contains(first:wait(t.timeout_ms).message, "the session was stopped")
  t.eq(second:wait(t.timeout_ms).stdout, "none\n")
end)

t.test("what can't work is an invalid request", function()
  local s = sessions.open({ session = "s" })
  for part, more in pairs({
    ["session: c has none"] = { language = "c" },
    ["terminal display"] = { display = "terminal" },
    ["together with session"] = { kernel = "python3" },
    ["env: a live shell can't set"] = { language = "sh", env = { ["a-b"] = "1" } },
  }) do
    t.raises(function()
      s.start("1", more)
    end, part)
  end
  require("runcode").setup({ languages = { python = { run = { "no-such-python3.0/python", "{file}" } } } })
  t.eq({ s.run("1").exit_code, sessions.listed() }, { 127, {} })
end)

t.test("no interpreter outlives a killed editor", function()
  local child = t.child({ cwd = t.project() })
  local pids = child:lua(
    [[
    local pids = {}
    for language, code in pairs(...) do
      require("runcode").execute_code({ code = code.set, language = language, session = "s", confirm = false }):wait()
      require("runcode").execute_code({ code = code.loop, language = language, session = "s", confirm = false })
    end
    for _, activity in ipairs(require("runcode.runs").list()) do
      pids[#pids + 1] = activity.state == "session" and activity.pid or nil
    end
    return { editor = vim.uv.os_getpid(), sessions = pids }]],
    LANGUAGES
  )
  t.eq(#pids.sessions, 4)
  vim.uv.kill(pids.editor, "sigkill")
  for _, pid in ipairs(pids.sessions) do
    t.wait_dead(pid)
  end
end)
