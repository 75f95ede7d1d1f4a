-- `r` and :RunCode again run a place as it is now.
local editor = require("support.editor")
local t = require("support")

t.before_each(function()
  t.need("python3")
end)

local function open(name, lines, opts)
  return editor.open(name, lines, vim.tbl_extend("force", { setup = { confirm = { user = "never" } } }, opts or {}))
end

t.test("fail, mend, r: the mended text runs after a prompt, and last keeps the old", function()
  local child = editor.open("a.py", { "print('above')", "print(1 / 0)", "print('below')" })
  t.eq(editor.run(child, ":2RunCode!<CR>").status, "failed")
  child:type("2Gf0r2ggO# moved<Esc>")
  t.eq(editor.run(child, ":RunCode! last<CR>").status, "failed")
  local before = child:lua("require('runcode').last().id")
  child:type("<C-w>jr")
  t.contains(editor.ready(child), "3 │ print(1 / 2)")
  child:type("y")
  t.eq(editor.ended(child, before).stdout, "0.5\n")
  t.eq(child:lua("#vim.diagnostic.get()"), 0)
  editor.calm(child)
end)

for _, case in ipairs({
  { "the whole buffer", { "print(1)" }, ":RunCode<CR>", "oprint(2)<Esc>ggOprint(0)<Esc>", "0\n1\n2\n" },
  { "a replaced line", { "print(0)", "print(1)", "print(9)" }, ":2RunCode<CR>", "2GddOprint(2)<Esc>", "2\n" },
  { "a split line", { "print(1); print(2)", "print(9)" }, ":1RunCode<CR>", "f;cf <CR><Esc>", "1\n2\n" },
  { "a part of a line", { "x = print(1) or 9" }, "fpvf):RunCode<CR>", "0f1s22<Esc>", "22\n" },
  { "a cell", { "# %%", "print(1)", "# %%", "print(9)" }, "j:RunCode cell<CR>", "oprint(2)<Esc>G", "1\n2\n" },
  {
    "a function",
    { "def f():", "    print(1)", "", "print(9)" },
    ":RunCode function --<CR>",
    "2Goprint(2)<Esc>G",
    "1\n2\n",
  },
  { "a statement", { "if True:", "    print(1)", "9" }, ":RunCode statement<CR>", "2Goprint(2)<Esc>", "1\n2\n" },
  { "a fence", { "```python", "print(1)", "```" }, "j:RunCode<CR>", "oprint(2)<Esc>Go<Esc>", "1\n2\n", "a.md" },
  { "every cell", { "# %%", "print(1)" }, ":RunCode all<CR>", "yGGpjf1r2", "2\n" },
}) do
  local what, lines, first, edit, expected, name = unpack(case)
  t.test("again follows " .. what, function()
    local child = open(name or "a.py", lines)
    t.eq(editor.run(child, first).status, "ok")
    t.eq(editor.run(child, edit .. ":RunCode again<CR>").stdout, expected, child:screen())
    editor.calm(child)
  end)
end

t.test("again follows a formatter that sets every line, and says when the code is gone", function()
  local child = open("a.py", { "x=0", "", "print( 1 )", "", "print(9)" })
  editor.run(child, ":3RunCode<CR>")
  child:lua(
    "vim.api.nvim_buf_set_lines(0, 0, -1, false, ...)",
    { "import os", "x = 0", "", "print(2)", "", "print(9)" }
  )
  t.eq(editor.run(child, ":RunCode again<CR>").stdout, "2\n")
  child:type("4Gdd:RunCode again<CR>")
  child:see("that code is gone: select it again, or use :RunCode last")
end)

local SERVER = {
  "import fcntl, time",
  "lock = open('lock', 'w')",
  "fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)",
  "print('serving', 1)",
  "time.sleep(600)",
}

t.test("a server is restarted, but only once that is approved, and after the old one has gone", function()
  local child = editor.open("a.py", SERVER)
  child:type(":RunCode!<CR>")
  child:see("serving 1")
  local pid = child:lua("require('runcode').last().pid")
  child:type("4Gf1r2<C-w>jr")
  editor.ready(child)
  child:type("n")
  child:gone("n refuse")
  t.ok(t.alive(pid))
  child:type(":RunCode! again<CR>")
  child:see("serving 2")
  t.ok(not t.alive(pid))
  t.eq(#child:lua("require('runcode.runs').list()"), 1)
end)

t.test("a cell that is still going is interrupted, and its session keeps its state", function()
  local child = open("a.py", { "kept = 6", "print('waiting'); __import__('time').sleep(600)" })
  editor.run(child, ":1RunCode session=s<CR>")
  child:type(":2RunCode session=s<CR>")
  child:see("\n  waiting")
  t.eq(editor.run(child, "2Gccprint(kept * 7)<Esc>:RunCode again<CR>").stdout, "42\n")
end)

t.test("T lifts a timeout, durations take units, and a timeout names the remedy", function()
  local child = open("a.py", { "input()" }, { columns = 80, lines = 24 })
  local result, request = editor.run(child, ":RunCode timeout=0.1s<CR>")
  t.eq({ result.status, request.timeout_ms }, { "timeout", 100 })
  child:see("timed out after 100 ms: :RunCode again timeout_ms=0 has no limit")
  for _, fields in ipairs({ "", "session=s" }) do
    child:type((":RunCode again timeout_ms=2s %s<CR>"):format(fields))
    child:see("T no timeout")
    child:type("<C-w>jT<C-w>k")
    child:see("running · 3 s")
    child:lua("require('runcode').last():write('\\n')")
    t.eq(editor.ended(child).status, "ok")
  end
end)
