-- Live Python.
local sessions = require("support.sessions")
local t = require("support")

local s
t.before_each(function()
  t.need("python3")
  s = sessions.open({ session = "s", language = "python" }, { ["sub/helper.py"] = "answer = 42\n" })
end)

t.test("keeps variables, and gives values, fragments and await", function()
  t.eq(s.ok("x = 20").value, nil)
  local result = s.ok("    print('a')\n    x + 1")
  t.eq({ result.stdout, result.value, result.exit_code }, { "a\n", "21", 0 })
  t.eq(s.ok("y = 2\nreturn x * y").value, "40")
  s.ok("import asyncio\ntask = asyncio.ensure_future(asyncio.sleep(0, y))\nawait asyncio.sleep(0)")
  t.eq(s.ok("await task").value, "2")
  t.eq(
    s.ok("import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A()))), __name__").value,
    "(<class '__main__.A'>, '__main__')"
  )
  t.contains(s.ok("'x' * 5_000_000").value, "cut at 1 MiB")
end)

t.test("captures C and children, and keeps late output out of later runs", function()
  local result = s.ok("import ctypes, os, subprocess\nctypes.CDLL(None).puts(b'c')\nos.system('echo sh >&2')")
  t.eq({ result.stdout, result.stderr }, { "c\n", "sh\n" })
  s.ok("child = subprocess.Popen('read a; echo late', shell=True, stdin=subprocess.PIPE)")
  t.eq(s.ok("child.communicate(b'\\n'); print('own')").stdout, "own\n")
  s.ok(
    "import threading\ngo = threading.Event()\nthread = threading.Thread(target=lambda: print(go.wait()))\nthread.start()"
  )
  t.eq(s.ok("go.set(); thread.join(); print('own')").stdout, "own\n")
  s.ok("from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1); pool.submit(int).result()")
  t.eq(s.ok("pool.submit(print, 'asked').result()").stdout, "asked\n")
end)

t.test("survives a cancel of any kind of wait", function()
  s.ok("import asyncio, os, subprocess, time; x = 1")
  s.ok("import signal; signal.signal(signal.SIGINT, signal.SIG_DFL)")
  for _, code in ipairs({
    "while True: pass",
    "time.sleep(100)",
    "input()",
    "await asyncio.sleep(100)",
    "asyncio.run(asyncio.sleep(100))",
    "subprocess.run(['sleep', '100'])",
    "while True: print('flood')",
    "try: time.sleep(100)\nexcept BaseException: time.sleep(100)",
  }) do
    local run = s.busy("print('go')\n" .. code, { stdin = true })
    run:cancel()
    t.eq(run:wait(t.timeout_ms).message, "cancelled", code)
    t.eq(s.ok("x").value, "1", code)
  end
end)

t.test("code that won't be interrupted loses the state", function()
  local run = s.busy("import signal\nx = signal.signal(signal.SIGINT, signal.SIG_IGN)\nprint('go')\nwhile True: pass")
  run:cancel()
  local result = run:wait(t.timeout_ms)
  t.eq(result.status, "cancelled")
  t.contains(result.message, "state was lost")
  t.contains(s.run("x").stderr, "NameError")
end)

t.test("closed streams and forks harm nothing", function()
  s.ok("import os, sys; x = 1; sys.stdin.close(); sys.stdout.close(); os.close(1); os.close(2)")
  t.eq(s.ok("print(input(), x)", { stdin = "a\nb\n" }).stdout, "a 1\n")
  t.eq(s.ok("sys.stdin.read()").value, "''")
  t.eq(s.ok("if os.fork(): os.wait()\nx").value, "1")
  t.eq(s.ok("x + 1").value, "2")
end)

t.test("tracebacks quote functions of earlier runs", function()
  s.ok("\ndef first():\n    return 1 / 0")
  s.ok("def second():\n    first()", { origin = { name = "b.py", line = 30 } })
  local result = s.run("a = 1\nb = 2\nsecond()")
  t.matches(result.stderr, 'snippet.py", line 3, in <module>\n    second%(%)')
  t.matches(result.stderr, 'b.py", line 31, in second\n    first%(%)')
  t.matches(result.stderr, '", line 3, in first\n    return 1 / 0')
  t.lacks(result.stderr, "runcode_")
  t.contains(s.run("x = (").stderr, "SyntaxError")
end)

t.test("a sandboxed session stays confined, and an open one is never entered unasked", function()
  t.need("bwrap")
  local outside = t.project()
  local write = ("open(%q, 'w').write('x')"):format(outside .. "/file")
  s.ok("x = 1", { sandbox = true })
  t.eq(s.run(write).status, "failed")
  t.eq(s.run("while True: pass", { timeout_ms = 100 }).message, "timed out after 100 ms")
  t.eq(s.run("x", { dry_run = true }).plan.sandbox, true)

  -- Planned while there was no such session, and reaching it once an open one has started.
  local first = s.start("x = 1", { session = "open" })
  local second = s.start(write, { session = "open", sandbox = true })
  t.eq({ first:wait(t.timeout_ms).status, second:wait(t.timeout_ms).status }, { "ok", "denied" })
  t.eq(s.run("x", { session = "open", sandbox = true, dry_run = true }).plan.leaves_sandbox, true)
  t.eq(t.read(outside .. "/file"), nil)
end)

t.test("the person computes, Claude plots, and a timeout keeps the variable", function()
  require("runcode").setup({
    confirm = { agent = "never" },
    languages = { python = { run = { sessions.full_python(), "{file}" } } },
  })
  vim.cmd("new | setlocal buftype=nofile filetype=python")
  t.defer(function()
    vim.cmd("silent! %bwipeout!")
  end)
  vim.api.nvim_buf_set_lines(0, 0, -1, false, { "squares = [n * n for n in range(4)]" })
  vim.cmd("%RunCode! session=default")
  t.eq(require("runcode.runs").last():wait(t.timeout_ms).status, "ok")

  local function call(code, timeout_ms)
    return sessions.call("executeCode", { code = code, session = "default", timeout_ms = timeout_ms })
  end
  local body, reply = call("import matplotlib.pyplot as plt\nplt.plot(squares)\nplt.show()\nsquares")
  t.eq({ body.value, #reply.content, reply.content[2].mimeType }, { "[0, 1, 4, 9]", 2, "image/png" })
  t.eq(vim.base64.decode(reply.content[2].data):sub(2, 4), "PNG")
  t.eq(call("while True: pass", 200).status, "timeout")
  body, reply = call("sum(squares)")
  t.eq({ body.value, #reply.content }, { "14", 1 })
  t.eq(#select(2, call("plt.figure(); plt.figure(); None")).content, 3)
end)

t.test("spawned workers start, with the run's functions if it guards its main part", function()
  local pool = "with multiprocessing.get_context('spawn').Pool(1) as pool: print(pool.map(%s, [-2]))"
  t.eq(s.ok("import multiprocessing\n" .. pool:format("abs")).stdout, "[2]\n")
  t.eq(s.ok("def twice(n): return 2 * n\nif __name__ == '__main__':\n " .. pool:format("twice")).stdout, "[-4]\n")
end)

t.test("input can be read by its path, after all of it has come", function()
  t.eq(s.ok("input()\nopen('/dev/stdin').close()", { stdin = "a\n" }).status, "ok")
end)
