-- Jupyter kernels, on real ipykernel and bash_kernel.
local sessions = require("support.sessions")
local t = require("support")

local s, python
t.before_each(function()
  python = sessions.use_kernels()
  s = sessions.open({ kernel = "python3" }, { ["sub/file"] = "" })
end)

local function install(name, spec)
  t.write(("%s/kernels/%s/kernel.json"):format(vim.env.JUPYTER_DATA_DIR, name), vim.json.encode(spec))
end

t.test("streams, values, errors, input, folder and variables", function()
  local result = s.ok("import os, sys\nx = 20\nprint('out')\nprint('err', file=sys.stderr)\nx + 1")
  t.eq({ result.stdout, result.stderr, result.value, result.exit_code }, { "out\n", "err\n", "21", 0 })
  t.eq(s.ok("    display(x)\n    y = 1").stdout, "20\n")
  result = s.run("1 / 0")
  t.eq({ result.status, result.exit_code }, { "failed", 1 })
  t.contains(result.stderr, "ZeroDivisionError: division by zero")
  t.lacks(result.stderr, "\27")
  for argument, code in pairs({ [""] = 0, ["0"] = 0, ["3"] = 3, ["'why'"] = 1 }) do
    t.eq(s.run(("sys.exit(%s)"):format(argument)).exit_code, code, argument)
  end

  t.eq(s.ok("input(), input()", { stdin = "é\nb" }).value, "('é', 'b')")
  t.contains(s.run("input()").stderr, "EOFError")
  local run = s.busy("input('name? ')", { stdin = true })
  run:write("Ada\n")
  result = run:wait(t.timeout_ms)
  t.eq({ result.stdout, result.value }, { "name? ", "'Ada'" })

  result = s.ok("print(os.getcwd(), os.environ['V'])", { cwd = "sub", env = { V = "'\"\n😀" } })
  t.eq(result.stdout, s.root .. "/sub '\"\n😀\n")
  t.eq(s.ok("from ipykernel import get_connection_file as f\noct(os.stat(f()).st_mode & 0o077)").value, "'0o0'")
end)

t.test("an interrupt keeps the state, and a reset or a death loses it", function()
  s.ok("x = 1")
  for _, code in ipairs({ "while True: pass", "input()", "while True: print('flood')" }) do
    local run = s.busy("print('go', flush=True)\n" .. code, { stdin = true })
    run:cancel()
    t.eq(run:wait(t.timeout_ms).message, "cancelled", code)
  end
  t.eq(s.run("while True: pass", { timeout_ms = 200 }).message, "timed out after 200 ms")
  local early = s.start("while True: pass")
  t.wait_for(function()
    return early.plan
  end)
  early:cancel()
  t.eq(s.ok("x").value, "1")

  local listed = sessions.listed()[1]
  t.eq({ listed.title, listed.language, require("runcode.runs").reset("python3") }, { "python3", "python", 1 })
  t.contains(s.run("x").stderr, "NameError")
  t.wait_dead(listed.pid)
  local result = s.run("import os; os._exit(3)")
  t.eq({ result.status, result.exit_code }, { "failed", 3 })
  t.contains(result.message, "state was lost")

  local run = s.busy("import signal; signal.signal(2, signal.SIG_IGN); print('go', flush=True)\nwhile True: pass")
  run:cancel()
  t.contains(run:wait(t.timeout_ms).message, "could not be interrupted")
end)

t.test("an interrupt that hits the kernel's own code gets no reply, and keeps the state", function()
  s.interrupt([[
import time
kernel, x = get_ipython().kernel, 1
def stall(*_):
    del kernel.finish_metadata
    print("go", flush=True)
    while True: time.sleep(1)
kernel.finish_metadata = stall]])
  t.eq(s.ok("x").value, "1")
end)

t.test("a deeply nested message arrives", function()
  local nest = "deep = []\nfor _ in range(200): deep = [deep]\n"
  local result = s.ok(nest .. "display({'text/plain': 'shown', 'application/json': deep}, raw=True)")
  t.eq(result.stdout, "shown\n")
end)

t.test("the person computes in a kernel, and Claude plots there", function()
  require("runcode").setup({ confirm = { agent = "never" } })
  vim.cmd("new | setlocal buftype=nofile filetype=python")
  t.defer(function()
    vim.cmd("silent! %bwipeout!")
  end)
  vim.api.nvim_buf_set_lines(0, 0, -1, false, { "ys = [1, 4, 9]" })
  vim.cmd("%RunCode! kernel=python3")
  t.eq(require("runcode.runs").last():wait(t.timeout_ms).status, "ok")
  local lines = { "import json", "", "", "def f():", "    return json.loads(1)", "", "f()", "def g(:", "%pwd" }
  vim.api.nvim_buf_set_lines(0, 0, -1, false, lines)
  vim.cmd("file cells.py")
  for _, case in ipairs({ { "4,7", 5, "TypeError" }, { "7", 7, "TypeError" }, { "8", 8, "SyntaxError" }, { "9" } }) do
    vim.cmd(case[1] .. "RunCode! kernel=python3 display=none")
    local result = require("runcode.runs").last():wait(t.timeout_ms)
    local found = vim.tbl_get(result, "diagnostics", 1) or { message = "" }
    t.eq({ found.line, found.message:match("^%a+") }, { case[2], case[3] }, result.stderr)
    t.contains(result.stderr, found.line and 'cells.py", line ' .. found.line or "")
  end
  local code = "import matplotlib.pyplot as plt\nplt.plot(ys)\nys"
  local body, reply = sessions.call("executeCode", { code = code, kernel = "python3" })
  t.eq({ body.value, body.output, #reply.content }, { "[1, 4, 9]", "", 2 })
  t.eq(vim.base64.decode(reply.content[2].data):sub(2, 4), "PNG")
  t.contains(vim.fn.getcompletion("RunCode kernel=", "cmdline"), "kernel=bash")
end)

t.test("bash_kernel runs code and commands, under the rules", function()
  local bash = { kernel = "bash" }
  s.ok("x=5", bash)
  t.eq(
    s.ok("echo $x $V; ls", { kernel = "bash", kind = "command", cwd = "sub", env = { V = "v" } }).stdout,
    "5 v\nfile\n"
  )
  t.eq(s.run("(exit 3)", bash).exit_code, 3)
  t.eq(s.run("sleep 100", { kernel = "bash", timeout_ms = 1000 }).message, "timed out after 1 s")
  t.eq(s.ok("echo $x", { kernel = "bash", language = "sh" }).stdout, "5\n")
  -- An interactive bash would take none of these as they are.
  local value = "a\tb\3é'!!\\"
  local code = 'echo "again!!"; cat <<E\nfi\tx\nE\necho "$V" | od -An -tx1'
  t.eq(
    s.ok(code, { kernel = "bash", env = { V = value } }).stdout,
    "again!!\nfi\tx\n 61 09 62 03 c3 a9 27 21 21 5c 0a\n"
  )
  t.eq(s.ok("read -r a; cat; echo $a", { kernel = "bash", stdin = "1%s\\n\n2\n" }).stdout, "2\n1%s\\n\n")
  t.eq({ s.run("read a", bash).exit_code, s.run("if true; then", bash).exit_code }, { 1, 2 })
  t.contains(s.run("read a", { kernel = "bash", stdin = true }).warnings[1], "can't be typed into")
  t.eq(s.run("rm -rf /", { kernel = "bash", dry_run = true }).verdict, "danger")
end)

t.test("a spec's own command, variables and way of interrupting are used", function()
  t.setenv("OUTER", "outer")
  install("Mine", {
    argv = { python, "{resource_dir}/start.py", "-f", "{connection_file}" },
    language = "snake",
    env = { MINE = "${OUTER}!" },
    interrupt_mode = "message",
  })
  t.write(vim.env.JUPYTER_DATA_DIR .. "/kernels/Mine/start.py", "from ipykernel.kernelapp import main\nmain()\n")
  t.eq(s.ok("import os; os.environ['MINE']", { kernel = "mine", language = "snake" }).value, "'outer!'")
  t.eq(s.run("while True: pass", { kernel = "mine", timeout_ms = 200 }).message, "timed out after 200 ms")
  t.contains(s.run("1", { kernel = "mine", cwd = "sub" }).message, "only when it starts")
end)

t.test("a kernel that can't start says why", function()
  install("broken", { argv = { "sh", "-c", "echo no module >&2; exit 4" } })
  local result = s.run("1", { kernel = "broken" })
  t.eq({ result.status, result.exit_code, result.stderr }, { "failed", 4, "no module\n" })
  install("missing", { argv = { "no-such-kernel" } })
  t.eq(s.run("1", { kernel = "missing" }).exit_code, 127)
  install("silent", { argv = { "sleep", "100" } })
  local run = s.start("1", { kernel = "silent" })
  t.wait_for(function()
    return sessions.listed()[1]
  end)
  run:cancel()
  t.eq({ run:wait(t.timeout_ms).status, sessions.listed() }, { "cancelled", {} })
end)

t.test("what can't work is an invalid request, and a kernel leaves the sandbox", function()
  for part, more in pairs({
    ["these are installed: bash, "] = { kernel = "nope" },
    ["runs python, and this is lua"] = { language = "lua" },
    ["and not commands"] = { kind = "command" },
    ["can't run a script"] = { kind = "script", kernel = "bash" },
    ["terminal display"] = { display = "terminal" },
    ["there is no connection file"] = { kernel = "nope.json" },
    ["EOF while parsing"] = { kernel = "sub/file" },
  }) do
    t.raises(function()
      s.start("1", more)
    end, part)
  end
  local plan = s.run("1", { sandbox = true, dry_run = true }).plan
  t.eq({ plan.sandbox, plan.leaves_sandbox }, { false, true })
  t.eq(s.run("1", { sandbox = true }).status, "denied")
end)

t.test("the person can attach to a running kernel, which is never shut down", function()
  local file = s.root .. "/running.json"
  local job = vim.system({ python, "-m", "ipykernel_launcher", "-f", file }, { detach = true })
  t.defer(function()
    job:kill("sigkill")
  end)
  t.wait_for(function()
    return (t.read(file) or ""):find("}")
  end)
  local attached = { kernel = "running.json" }
  s.ok("x = 7", attached)
  t.eq(s.run("while True: pass", { kernel = file, timeout_ms = 200 }).message, "timed out after 200 ms")
  t.eq(require("runcode.runs").reset(), 1)
  t.eq(s.ok("x", attached).value, "7")
  local body, reply = sessions.call("executeCode", { code = "x", kernel = file })
  t.eq({ body.error, reply.isError }, { "kernel: only the person can attach to a running kernel", true })

  local run = s.busy("print('go', flush=True)\nwhile True: pass", attached)
  job:kill("sigkill")
  t.contains(run:wait(t.timeout_ms).message, "the connection was lost")
  job:wait()
  t.contains(s.run("x", attached).message, "no kernel listens")
end)
