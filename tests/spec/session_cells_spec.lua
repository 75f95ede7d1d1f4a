-- Cells behave as a notebook's do, in Python's sessions and in kernels.
local sessions = require("support.sessions")
local t = require("support")

local function cell(line, more)
  return vim.tbl_extend("force", { origin = { name = "/nb.py", line = line } }, more or {})
end

local function python()
  t.need("python3")
  return sessions.open({ session = "s", language = "python" }, { ["sub/file"] = "" })
end

t.test("a failure cancels the person's queued cells, and nothing else", function()
  local s = python()
  local first = s.busy("print('go'); input(); 1 / 0", cell(3, { stdin = true }))
  local second, plain, elsewhere = s.start("x = 1", cell(9)), s.start("y = 1"), s.start("1", cell(9, { session = "t" }))
  local third = s.start("x = 2", cell(12))
  first:write("\n")
  for _, run in ipairs({ second, third }) do
    t.eq({ run:wait(t.timeout_ms).status, run.result.message }, { "cancelled", "not run: the cell at nb.py:3 failed" })
  end
  t.eq({ plain:wait(t.timeout_ms).status, elsewhere:wait(t.timeout_ms).status }, { "ok", "ok" })
  t.eq(s.ok("'x' in dir(), y", cell(20)).value, "(False, 1)")
end)

t.test("a cell has no timeout unless one is set", function()
  local s = python()
  local function timeout(more)
    return s.run("1", vim.tbl_extend("force", { dry_run = true }, more)).plan.timeout_ms
  end
  t.eq({ timeout(cell(1)), timeout(cell(1, { timeout_ms = 5 })), timeout({}) }, { 0, 5, 120000 })
  t.eq(timeout(cell(1, { session = "" })), 120000)
  require("runcode").setup({ timeout_ms = 700 })
  t.eq(timeout(cell(1)), 700)
end)

t.test("exiting a cell keeps the session", function()
  local s = python()
  s.ok("import argparse, sys\nx = 1")
  for code, expected in pairs({ ["sys.exit()"] = 0, ["exit(3)"] = 3, ["sys.exit('why')"] = 1 }) do
    t.eq(s.run(code, cell(1)).exit_code, expected, code)
  end
  local result = s.run("cli = argparse.ArgumentParser(); cli.add_argument('name'); cli.parse_args()", cell(1))
  t.eq(result.message, "exited with 2")
  t.contains(result.stderr, "required: name")
  t.eq(s.ok("x, input()", { stdin = "a" }).value, "(1, 'a')")
end)

t.test("after breakpoint(), a stop is an ordinary interrupt", function()
  local s = python()
  for _, case in ipairs({
    { "x = 1\nbreakpoint()\nprint('on', flush=True)\nwhile True: pass", "c\n", "on\n" },
    { "print('on', flush=True)\nwhile True: pass", "", "on\n" },
    { "breakpoint()\nx = 2", "", "%(Pdb%) " },
  }) do
    local printed = ""
    local function on_output(_, text)
      printed = printed .. text
    end
    local run = s.start(case[1], cell(1, { stdin = true, on_output = on_output }))
    run:write(case[2])
    t.wait_for(function()
      return printed:find(case[3] .. "$")
    end, case[1])
    run:cancel()
    t.eq(run:wait(t.timeout_ms).message, "cancelled")
    t.contains(run.result.stderr, "KeyboardInterrupt")
    t.lacks(run.result.stdout, "Program interrupted")
  end
  t.lacks(s.ok("breakpoint()\ny = x", cell(1, { stdin = ("n\n"):rep(9) })).stdout, "runcode")
  t.eq(s.ok("y").value, "1")
end)

t.test("display, `_`, a closing `;` and the magics", function()
  local s = python()
  for _, case in ipairs({
    { "display('a', [1])", stdout = "'a'\n[1]\n" },
    { "6 * 7", value = "42" },
    { "_ + 1;  # hidden" },
    { "'a;'  # shown;", value = "'a;'" },
    { "name = 'you'\nif name:\n    !echo \"it's\" {name} $name ${NOTHING}|cat", stdout = "it's you you\n" },
    { "lines = !printf 'a\\nb\\n'\nlines", value = "['a', 'b']" },
    { "text = '''\n!not a command\n%nor this\n'''\n(len(text)\n% 100)", value = "26" },
    { "%env GREETING=hi {name}\n%env GREETING", value = "'hi you'" },
    { "%cd sub\n!ls", stdout = s.root .. "/sub\nfile\n" },
    { "%matplotlib inline" },
  }) do
    local result = s.ok(case[1], cell(1))
    t.eq({ result.stdout, result.value }, { case.stdout or "", case.value }, case[1])
  end
  local result = s.ok("%time total = sum(range(5))\n%time total + 1", cell(1))
  t.matches(result.stdout, "^CPU time: .*Wall time: [%d.]+ %S*s\n$")
  t.eq(result.value, "11")
  t.matches(s.ok("%timeit -n 3 -r 2 total + 1").stdout, "per loop %(2 runs of 3 loops%)")
  t.matches(s.ok("def f(a, b=1):\n    'Adds.'\nf?").stdout, "^Signature: f%(a, b=1%)\nType: function\nAdds")
  t.matches(s.run("%pip --version").stdout .. s.run("import pip").stderr, "pip")

  result = s.run("%%time\nx = 1\n1 / 0", cell(5))
  t.eq(result.diagnostics[1].line, 7)
  result = s.run("\n!exit 3\nprint('no')", cell(5))
  t.eq({ result.stdout, result.diagnostics[1].line }, { "", 6 })
  t.contains(result.stderr, "!exit 3")
  result = s.run("x = 5\n%load_ext autoreload", cell(5))
  t.contains(result.diagnostics[1].message, "a session has no %load_ext: use kernel=python3")
  t.eq(s.ok("x").value, "1")
end)

t.test("a magic gets the imports and definitions that it uses", function()
  sessions.use_kernels()
  local context =
    "import math\ndef f(): return 3\n# %%\n%%time\nprint(math.factorial(f()))\n1 / 0\n# %%\nimport json\n%time json.dumps(f())"
  local lines = vim.split(context, "\n")
  for _, place in ipairs({ { kernel = "python3" }, { session = "s" } }) do
    local s = sessions.open(place)
    local function run(first, last)
      return s.run(
        table.concat(lines, "\n", first, last),
        { origin = { name = "nb.py", line = first, context = context } }
      )
    end
    t.eq(run(9, 9).value, "'3'")
    local result = run(4, 6)
    t.matches(result.stdout, "^6\n")
    t.eq(result.diagnostics[1].line, 6, result.stderr)
  end
end)

t.test("a kernel's displays: updates, clearing, pictures, text, and a warning for the rest", function()
  sessions.use_kernels()
  local s = sessions.open({ kernel = "python3" })
  s.ok(
    "from IPython.display import *\ndef show(**forms): display({k.replace('_', '/'): v for k, v in forms.items()}, raw=True)"
  )
  for code, stdout in pairs({
    ["print('a'); bar = display('0%', display_id=True); print('b'); bar.update('100%')"] = "a\n'100%'\nb\n",
    ["print('gone', flush=True); clear_output(); print('kept'); clear_output(wait=True)"] = "kept\n",
    ["display(Markdown('**bold**'), Latex('$x$'), JSON([1]))"] = "**bold**\n$x$\n[\n  1\n]\n",
  }) do
    t.eq(s.ok(code).stdout, stdout, code)
  end
  t.eq(s.ok("HTML('<b>a &amp; b</b>')").value, "a & b")
  t.eq(s.ok("class Red:\n    def __repr__(self): return '\\x1b[31mred\\x1b[0m'\nRed()").value, "red")

  local result =
    s.ok("show(image_png='aGk'); show(image_jpeg='aGk='); display(SVG('<svg></svg>')); show(image_png='?')")
  t.eq(vim.tbl_map(t.read, result.images), { "hi", "hi", "<svg/>" })
  t.matches(table.concat(result.images), "%.png.*%.jpg.*%.svg$")
  t.contains(result.warnings[1], "a picture could not be read")
  t.eq(#s.ok("for _ in range(120): clear_output(wait=True); show(image_png='aGk')").images, 1)
  t.eq(s.ok("show(application_pdf='aGk')").warnings, { "this output needs a browser: application/pdf" })

  require("runcode").setup({ confirm = { agent = "never" } })
  local code = "import io, PIL.Image\nfile = io.BytesIO(); PIL.Image.new('RGB', (9, 9)).save(file, 'JPEG')\n"
  local body, reply = sessions.call(
    "executeCode",
    { kernel = "python3", code = code .. "display(Image(file.getvalue()), SVG('<svg/>'))" }
  )
  t.eq({ #reply.content, reply.content[2].mimeType }, { 2, "image/jpeg" })
  t.contains(body.warnings[2], "neither PNG nor JPEG")
end)

t.test("a kernel's spec may name a variable without braces", function()
  local own = sessions.use_kernels()
  local env = { A = "$PATH:x", B = "${PATH}y $$PATH $NOTHING_HERE $" }
  local spec = { argv = { own, "-m", "ipykernel", "-f", "{connection_file}" }, language = "python", env = env }
  t.write(vim.env.JUPYTER_DATA_DIR .. "/kernels/own/kernel.json", vim.json.encode(spec))
  local result = sessions.open({ kernel = "own" }).ok("import os; print(os.environ['A'], os.environ['B'])")
  t.eq(result.stdout, ("%s:x %sy $PATH $NOTHING_HERE $\n"):format(vim.env.PATH, vim.env.PATH))
end)
