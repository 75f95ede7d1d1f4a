-- Requests, results and the run handle.
local r = require("support.runs")
local runcode = require("runcode")
local t = require("support")

local root
t.before_each(function()
  root = t.enter_project({ ["sub/file"] = "" })
end)

t.test("a call returns at once, and on_done runs once on the main loop", function()
  local calls = {}
  local run = r.start("echo out; echo err >&2; exit 3", function(result)
    calls[#calls + 1] = { result = result, fast = vim.in_fast_event() }
  end)
  t.eq(calls, {})
  local result = r.finish(run)
  t.eq({ result.status, result.exit_code, result.stdout, result.stderr }, { "failed", 3, "out\n", "err\n" })
  t.eq({ result.message, result.truncated, result.verdict, result.id }, { "exited with 3", false, "ask", run.id })
  run:cancel()
  r.run("true")
  t.eq(calls, { { result = result, fast = false } })
  t.eq(run:wait(), result)
end)

t.test("an invalid request raises an error that names the field", function()
  vim.uv.fs_symlink("/", root .. "/out")
  local cycle = {}
  cycle.A = cycle
  for _, case in ipairs({
    { "command: is required", {} },
    { "command: must not be empty", { command = " \n" } },
    { "command: must not contain a NUL", { command = "echo \0" } },
    { "command: is not valid UTF-8, on line 2", { command = "true\necho \255" } },
    { "command: invalid type", { command = 1 } },
    { "command: can't be a function", { command = print } },
    { "command: is 8388609 bytes, and the limit is 8388608", { command = ("x"):rep(2 ^ 23 + 1) } },
    { "command: can't be given together with code", { command = "true", code = "1" } },
    { "timeout: unknown field", { command = "true", timeout = 1 } },
    { "timeout_ms:", { command = "true", timeout_ms = -1 } },
    { "timeout_ms:", { command = "true", timeout_ms = 0.5 } },
    { "timeout_ms:", { command = "true", timeout_ms = 0 / 0 } },
    { "display:", { command = "true", display = "window" } },
    { "stdin:", { command = "true", stdin = 4 } },
    { "env.A:", { command = "true", env = { A = 1 } } },
    { "env:", { command = "true", env = { ["A=B"] = "" } } },
    { "env:", { command = "true", env = { "A=B" } } },
    { "nested too deeply", { command = "true", env = cycle } },
    { "cwd:", { command = "true", cwd = "nowhere" } },
    { "not a folder", { command = "true", cwd = "sub/file" } },
    { "outside the project", { command = "true", cwd = ".." } },
    { "outside the project", { command = "true", cwd = "out" } },
    { "outside the project", { command = "true", cwd = "/" } },
    { "on_output: must be a function", { command = "true", on_output = "print" } },
    { "request: must be a table", "true" },
  }) do
    t.raises(function()
      runcode.execute_command(case[2])
    end, case[1])
  end
  t.raises(function()
    runcode.execute_code({ code = "1", language = "klingon" })
  end, 'language: unknown language "klingon"')
  t.eq(require("runcode.runs").list(), {})
end)

t.test("no argument to the native functions crashes the editor", function()
  local values =
    { vim.NIL, false, -1, 2 ^ 70, 0 / 0, "", "\255", {}, { {} }, print, io.stdout, coroutine.create(print) }
  for name, native in pairs(require("runcode.native").get()) do
    for _, first in ipairs(name ~= "shutdown" and name ~= "next" and name ~= "configure" and values or {}) do
      for _, second in ipairs(values) do
        pcall(native, first, second, second)
      end
    end
  end
  t.eq(r.run("echo alive").stdout, "alive\n")
end)

t.test("the library can be loaded from a coroutine that is then collected", function()
  local child = t.child()
  child:lua([[
    coroutine.wrap(function() require("runcode").execute_command({ command = "true", confirm = false }) end)()
    collectgarbage(); collectgarbage()
  ]])
  for _ = 1, 3 do
    t.eq(
      child:lua([[
      collectgarbage()
      return require("runcode").execute_command({ command = "echo hi", confirm = false }):wait().stdout
    ]]),
      "hi\n"
    )
  end
end)

t.test("the first call can come from a libuv callback", function()
  local child = t.child()
  child:lua([[
    vim.uv.new_timer():start(0, 0, function()
      require("runcode").execute_command({ command = "echo hi", confirm = false }, function(result)
        _G.said = result.stdout
      end)
    end)
  ]])
  t.eq(child:wait("_G.said"), "hi\n")
end)

t.test("the root is the global folder, or what the option says", function()
  vim.cmd.lcd("sub")
  t.eq(r.run({ command = "pwd; echo $PWD", cwd = "" }).stdout, (root .. "\n"):rep(2))
  t.eq(r.run({ command = "pwd", cwd = "sub/../sub" }).stdout, root .. "/sub\n")
  t.eq(r.run({ command = "pwd", cwd = root .. "/sub" }).stdout, root .. "/sub\n")
  r.setup({
    root = function()
      return root .. "/sub"
    end,
  })
  t.eq(r.run("ls").stdout, "file\n")
  for _, nothing in ipairs({ false, "" }) do
    r.setup({
      root = function()
        return nothing
      end,
    })
    t.eq(r.run("pwd").stdout, root .. "\n")
  end
end)

t.test("a root whose name is not text works", function()
  if not vim.uv.fs_mkdir(root .. "/caf\233", 448) then
    t.skip("this file system takes only UTF-8 names")
  end
  vim.api.nvim_set_current_dir(root .. "/caf\233")
  t.eq(r.run("touch made; ls").stdout, "made\n")
end)

t.test("the environment is the editor's as it is now, and the request's", function()
  r.run("true")
  t.setenv("RUNCODE_LATE", "set later")
  t.eq(
    r.run({ command = 'echo "$RUNCODE_LATE $B $PAGER"', env = { B = "b", PAGER = "mine" } }).stdout,
    "set later b mine\n"
  )
  t.eq(r.run({ command = "echo ok", env = {} }).stdout, "ok\n")
end)

t.test("commands run in $SHELL, else in /bin/sh, exactly as written", function()
  t.need("bash")
  t.setenv("SHELL", vim.fn.exepath("bash"))
  t.eq(r.run("echo ${BASH_VERSION:+bash} $#").stdout, "bash 0\n")
  t.setenv("SHELL", nil)
  t.eq(r.run({ command = "true", dry_run = true }).plan.argv, { "/bin/sh", "-c", "true" })
  t.eq(r.run("-x").exit_code, 127)
  t.eq(r.run("echo long #" .. ("x"):rep(1e6)).stdout, "long\n")
end)

t.test("exits and signals are put in words", function()
  t.contains(r.run("no-such-program").message, "not found")
  t.contains(r.run("./sub/file").message, "not executable")
  local result = r.run("kill -SEGV $$")
  t.eq({ result.status, result.signal, result.exit_code }, { "failed", "SIGSEGV", nil })
  t.contains(result.message, "segmentation fault")
  t.contains(r.run("sh -c 'kill -ABRT $$'; exit $?").message, "SIGABRT")
end)

t.test("a missing program is 127, with the reason in stderr", function()
  r.setup({ languages = { made_up = { extension = "mu", run = { "no-such-toolchain", "{file}" } } } })
  local result = r.run({ code = "x", language = "made_up" })
  t.eq({ result.status, result.exit_code }, { "failed", 127 })
  t.contains(result.stderr, "no-such-toolchain was not found")
end)

t.test("input is empty, given whole, or kept open", function()
  t.eq(r.run("cat").stdout, "")
  t.eq(r.run({ command = "cat", stdin = "" }).stdout, "")
  t.eq(r.run({ command = "wc -c | tr -d ' '", stdin = ("x"):rep(5e6) }).stdout, "5000000\n")
  t.eq(r.run({ command = "echo unread", stdin = ("x"):rep(5e6) }).stdout, "unread\n")

  local run = r.start({ command = "cat", stdin = true })
  t.eq(run:write("early\n"), true)
  t.eq(run:wait(50), nil)
  run:write("late")
  run:write(nil)
  t.eq(run:write("too late"), false)
  t.eq(r.finish(run).stdout, "early\nlate")
  t.eq({ r.start("cat"):write("x") }, { false, "the run's input is not open" })
end)

t.test("unread input is bounded", function()
  local run = r.start({ command = "exec sleep 600", stdin = true })
  local taken, portion = 0, ("x"):rep(2 ^ 20)
  while run:write(portion) do
    taken = taken + 1
    t.ok(taken <= 17)
  end
  t.contains(select(2, run:write(portion)), "unread input")
end)

t.test("signal reaches the program, and a wrong name is an error", function()
  local run = r.start_until("trap 'echo got; exit 9' USR1; echo ready; while :; do sleep 1; done", "ready")
  t.raises(function()
    run:signal("SIGNOPE")
  end, "SIGNOPE")
  t.eq(run:signal("SIGUSR1"), true)
  local result = r.finish(run)
  t.eq({ result.stdout, result.exit_code }, { "ready\ngot\n", 9 })
  t.eq(run:signal("SIGINT"), false)
end)

t.test("callbacks may fail, start runs and wait for them", function()
  local notify, notes = vim.notify, {}
  vim.notify = function(text)
    notes[#notes + 1] = text
  end
  t.defer(function()
    vim.notify = notify
  end)
  local inner
  local result = r.finish(r.start({ command = "echo a", on_output = error }, function()
    inner = r.run("echo inner")
    error("from on_done")
  end))
  t.eq({ result.stdout, inner.stdout }, { "a\n", "inner\n" })
  t.wait_for(function()
    return #notes == 2
  end)
  t.contains(notes[2], "from on_done")
end)

t.test("waiting for a run in its own on_output is an error, not a hang", function()
  local run, problem
  run = runcode.execute_command({
    command = "echo a; read line",
    stdin = true,
    confirm = false,
    on_output = function()
      problem = select(2, pcall(run.wait, run))
      run:write("\n")
    end,
  })
  t.eq(run:wait().status, "ok")
  t.contains(problem, "own on_output")
end)

t.test("a current directory that has been removed is named as the cause", function()
  vim.fn.delete(vim.fn.getcwd(), "rf")
  t.contains(select(2, pcall(runcode.execute_command, { command = "true" })), "the current directory is gone")
end)

t.test("with no UI, what needs a prompt is denied", function()
  local result = r.finish(runcode.execute_command({ command = "touch ran" }))
  t.eq({ result.status, result.exit_code, vim.fn.filereadable("ran") }, { "denied", nil, 0 })
  t.contains(result.message, "nobody")
end)

t.test("buffers reload after a run, unless they are modified", function()
  t.write("one", "old\n")
  t.write("two", "old\n")
  local buffers = vim.tbl_map(vim.fn.bufadd, { "one", "two", "three" })
  vim.tbl_map(vim.fn.bufload, buffers)
  t.defer(function()
    vim.cmd("bwipeout! " .. table.concat(buffers, " "))
  end)
  vim.api.nvim_buf_set_lines(buffers[2], 0, -1, true, { "mine" })
  r.run("for file in one two three; do echo changed > $file; done")
  t.eq(
    vim.tbl_map(function(buffer)
      return vim.api.nvim_buf_get_lines(buffer, 0, -1, true)[1]
    end, buffers),
    { "changed", "mine", "changed" }
  )
end)
