-- What a selection takes from its buffer, what it lacks, and the keys that add that.
local editor = require("support.editor")
local t = require("support")

local WORK = {
  "def load():",
  "    open('loaded', 'w')",
  "    return [3]",
  "rows = load()",
  "def twice(n): return 2 * n",
  "rows.append(4)",
  "print('not selected')",
  "print(twice(sum(rows)))",
}
local PARAMETERS = { "def area(w, h):", "    print(w * h)" }
local SMALL = { columns = 80, lines = 24 }

t.before_each(function()
  t.need("python3")
end)

t.test("the prompt sets taken lines apart and says what is missing, and c adds it", function()
  local child = editor.open("a.py", WORK, SMALL)
  child:type(":8RunCode<CR>")
  local screen = editor.ready(child)
  for _, part in ipairs({ "`rows` is set on lines 4 and 6", "5 + def twice", "8 │ print(twice", "c add work" }) do
    t.contains(screen, part)
  end
  t.lacks(screen, "v value")
  local highlighted = child:lua([[
    return vim.iter(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })):map(function(mark)
      return mark[4].line_hl_group == "RuncodeTaken" and vim.fn.getline(mark[2] + 1) or nil
    end):totable()
  ]])
  t.eq(highlighted, { WORK[5] })
  child:type("c")
  child:see("4 ! rows = load()")
  t.lacks(editor.ready(child), "Missing")
  t.eq(t.read(child.cwd .. "/loaded"), nil)
  child:type("y")
  local result = editor.ended(child)
  t.eq({ result.status, result.stdout, result.missing }, { "ok", "14\n" })
  t.eq(editor.run(child, ":RunCode! last<CR>").stdout, "14\n")
  editor.calm(child)
end)

t.test("a dry run has the same margin and says the same", function()
  local child = editor.open("a.py", WORK, { lines = 40 })
  t.eq(editor.run(child, ":8RunCode dry_run=true<CR>").missing, { { name = "rows", line = 4 } })
  for _, part in ipairs({ "`rows` is set on lines 4 and 6", "5 + def twice", "8 │ print(twice" }) do
    child:see(part)
  end
  editor.calm(child)
end)

t.test("after a run without a prompt the message says so, and c in the output adds the work", function()
  local child = editor.open("a.py", WORK, SMALL)
  local result = editor.run(child, ":8RunCode!<CR>")
  t.eq({ result.status, result.missing }, { "failed", { { name = "rows", line = 4 } } })
  child:see("`rows` is set on lines 4 and 6: c or include=all adds that")
  child:see("c add work")
  t.eq(editor.run(child, "<C-w>jc").stdout, "14\n")
  child:gone("c add work")
  child:type("c")
  child:see("nothing to add")
  editor.calm(child)
end)

t.test("a display without keys names a command", function()
  for _, display in ipairs({ "inline", "none" }) do
    local child = editor.open("a.py", WORK, { columns = 100, setup = { display = display } })
    editor.run(child, ":8RunCode!<CR>")
    child:see("`rows` is set on lines 4 and 6: :RunCode last include=all")
    t.eq(editor.run(child, ":RunCode! last include=all<CR>").stdout, "14\n")
    editor.calm(child)
  end
  local child = editor.open("a.py", PARAMETERS, { columns = 100, setup = { display = "none" } })
  editor.run(child, ":2RunCode! values=h=2<CR>")
  child:see("`w` is a parameter on line 1: :RunCode last values=w=")
  t.eq(editor.run(child, ":RunCode! last values=w=4<CR>").stdout, "8\n")
end)

t.test("v asks for values, shows the plan again, and remembers them", function()
  local child = editor.open("a.py", { "def area(w):", "    print(w * 2)" }, SMALL)
  child:type(":2RunCode<CR>")
  t.contains(editor.ready(child), "`w` is a parameter on line 1")
  child:type("v")
  child:see("Value of w (python):")
  child:type("<Esc>")
  t.contains(editor.ready(child), "v value")
  child:type("v")
  child:see("Value of w")
  child:type([['a\\b'<CR>]])
  t.lacks(editor.ready(child), "Missing")
  child:type("y")
  t.eq(editor.ended(child).stdout, [[a\ba\b]] .. "\n")
  t.eq(child:lua("vim.fn.bufname()"), "a.py")

  editor.run(child, ":2RunCode!<CR>")
  child:see("c give a value")
  child:type("<C-w>jc")
  child:see([[Value of w (python): 'a\\b']])
  t.eq(editor.run(child, "<C-u>21<CR>").stdout, "42\n")
  editor.calm(child)
end)

t.test("an edit at the prompt keeps its definitions, also when it is run again", function()
  local child = editor.open("a.py", { "def twice(n): return 2 * n", "def half(n): return n / 2", "print(twice(4))" })
  child:type(":3RunCode<CR>")
  editor.ready(child)
  child:type("e")
  child:see("Edit before running")
  child:type("ccx = half(4)<CR>print(x, twice(1))<Esc>:wq<CR>")
  child:see("2 + def half")
  editor.ready(child)
  child:type("y")
  t.eq(editor.ended(child).stdout, "2.0 2\n")
  t.eq(editor.run(child, ":RunCode! last<CR>").stdout, "2.0 2\n")
end)

t.test("a is remembered when the lines only move", function()
  local child = editor.open("a.py", { "def one(): return 1", "print(one())" })
  child:type(":2RunCode<CR>")
  editor.ready(child)
  child:type("a")
  editor.ended(child)
  t.eq(editor.run(child, "ggO<Esc>:3RunCode<CR>").stdout, "1\n")
  child:type("2Gf1r2:3RunCode<CR>")
  t.contains(editor.ready(child), "return 2")
end)

t.test("code that only defines says so, to a person and to a tool", function()
  local child = editor.open("a.py", { "def tax(n): return n / 5" })
  local result = editor.run(child, ":RunCode!<CR>")
  t.eq({ result.status, result.message }, { "ok", "defined `tax`; nothing was called" })
  child:see(result.message)
  child:lua([[
    require("runcode").setup({ confirm = { agent = "never" } })
    require("runcode.tools").call("executeCode", { code = "def f(): pass" }, function(reply) _G.reply = reply end)
  ]])
  t.eq(vim.json.decode(child:wait("_G.reply").content[1].text).message, "defined `f`; nothing was called")
end)

t.test("an error in a taken line lands on that line, also after an edit between it and the code", function()
  local child = editor.open("a.py", { "def share(n):", "    return 1 / n", "", "share(len(input()))" })
  child:type(":4RunCode!<CR>3Go# one<CR># two<Esc>ggO# top<Esc>")
  child:see("# top")
  child:wait("require('runcode').last().plan ~= nil")
  child:lua("require('runcode').last():write('\\n')")
  editor.ended(child)
  t.eq(child:lua("vim.tbl_map(function(found) return found.lnum + 1 end, vim.diagnostic.get(0))"), { 3 })
end)

t.test("a long buffer is sent whole, and one past the limit says that nothing is taken", function()
  local child = editor.open("a.py", { "" })
  local function run(kib)
    child:lua(
      [[
        local lines = vim.fn["repeat"]({ "#" .. ("x"):rep(1022) }, ...)
        vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.list_extend(lines, { "import math", "print(math.floor(2.5))" }))
      ]],
      kib
    )
    child:cmd("$RunCode!")
    return child:lua("require('runcode').last():wait()")
  end
  t.eq(run(700).stdout, "2\n")
  local result = run(9000)
  t.eq({ result.status, result.warnings }, { "failed", { "the buffer is over 8 MiB, so nothing is taken from it" } })
end)
