-- Choosing code. The runs are dry, so these tests see exactly what was chosen.
local editor = require("support.editor")
local t = require("support")

local DRY = " dry_run=true<CR>"

local function chosen(child, keys)
  return select(2, editor.run(child, keys))
end

-- For keys that take no arguments: refuses at the prompt.
local function refused(child, keys)
  return chosen(child, keys .. "n")
end

t.test("a buffer, a range, a line and each kind of selection", function()
  local child = editor.open("a.py", { "x = één(1)", "    longer(22)", "    z(3)" })
  for _, case in ipairs({
    { ":RunCode", "x = één(1)\n    longer(22)\n    z(3)\n", 1 },
    { ":2,3RunCode", "    longer(22)\n    z(3)\n", 2 },
    { "2G:RunCode line", "    longer(22)\n", 2 },
    { "2GV:RunCode", "    longer(22)\n", 2 },
    { "gg04lvl:RunCode", "éé\n", 1, 4 },
    { ":1,1RunCode", "x = één(1)\n", 1 },
    { ":%RunCode", "x = één(1)\n    longer(22)\n    z(3)\n", 1 },
    { ":'<lt>,'>RunCode", "éé\n", 1, 4 },
    { "gg$v04lo$:RunCode", "één(1)\n", 1, 4 },
    { "2G^vj$:RunCode", "    longer(22)\n    z(3)\n", 2, 0 },
    { "2G^<C-v>jl:RunCode", "lo\nz(\n", 2, 4 },
    { "2G^<C-v>j$:RunCode", "longer(22)\nz(3)\n", 2, 4 },
    { ":set selection=exclusive<CR>2G^vll:RunCode", "lo\n", 2, 4 },
    { "ggccunsaved<Esc>:1RunCode", "unsaved\n", 1 },
  }) do
    local request = chosen(child, case[1] .. DRY)
    t.eq({ request.code, request.origin.line, request.origin.column }, { case[2], case[3], case[4] }, case[1])
    t.eq({ request.language, request.origin.path }, { "python", child.cwd .. "/a.py" })
  end
  t.contains(chosen(child, ":3RunCode" .. DRY).origin.context, "unsaved")
  editor.calm(child)
end)

t.test("the maps work without the command, and the operator repeats", function()
  local maps = [[
    vim.keymap.set("n", "gx", "<Plug>(runcode-operator)")
    vim.keymap.set("x", "gx", "<Plug>(runcode-run)")
    vim.keymap.set("n", "gl", "<Plug>(runcode-line)")
  ]]
  local child = editor.open("a.sh", { "echo a", "echo b", "", "echo $(date) c" }, { init = maps })
  child:cmd("delcommand RunCode")
  t.eq(refused(child, "gxip").code, "echo a\necho b\n")
  t.eq(refused(child, "G.").code, "echo $(date) c\n")
  t.eq(refused(child, "f(gxi(").code, "date\n")
  t.eq(refused(child, "gg0vegx").code, "echo\n")
  t.eq(child:mode(), "n")
  t.eq(refused(child, "jgl").code, "echo b\n")
  editor.calm(child)
end)

t.test("a selection keeps the shell that its file names", function()
  local child = editor.open("script", { "#!/usr/bin/env bash", "echo ${BASH_VERSION:+bash}" })
  t.eq(editor.run(child, ":2RunCode!<CR>").stdout, "bash\n")
end)

t.test("a bad byte outside the selection does not matter", function()
  local child = editor.open("a.sh", { "echo é", "# x" })
  child:lua([[vim.api.nvim_buf_set_lines(0, 1, 2, true, { "# \255\0" })]])
  t.eq(editor.run(child, ":1RunCode!<CR>").stdout, "é\n")
end)

t.test("cells, and run-and-advance", function()
  local child = editor.open("a.py", { "a = 0", "# %% one", "b = 1", "# %%time", "#%%", "# %% three", "c = 3" })
  t.eq(chosen(child, ":RunCode next" .. DRY).code, "a = 0\n")
  t.eq(child:lua("vim.fn.line('.')"), 3)
  local request = chosen(child, "k:RunCode cell" .. DRY)
  t.eq({ request.code, request.origin.line }, { "b = 1\n# %%time\n", 3 })
  child:type("5G:RunCode next<CR>")
  child:see("no code to run")
  t.eq(chosen(child, ":RunCode next" .. DRY).code, "c = 3\n")
  t.eq(child:lua("vim.fn.line('.')"), 7)
end)

local DOCUMENT = {
  "# Title",
  "```{python}",
  "import os",
  "```",
  "1. A step:",
  "   ~~~~sh title=x",
  "   cat <<E",
  "     ~~~",
  "   E",
  "   ~~~~",
  "```text",
  "prose",
  "```",
  "> ````py",
  "> if os:",
  ">     print('```')",
  "> ````",
  "```",
  "nameless",
}

t.test("in Markdown the fence under the cursor runs, in its own language", function()
  local child = editor.open("a.md", DOCUMENT)
  for _, case in ipairs({
    { "2G:RunCode", "import os\n", "python", 3 },
    { "10G:RunCode", "cat <<E\n  ~~~\nE\n", "sh", 7 },
    { "15G:RunCode cell", "if os:\n    print('```')\n", "py", 15 },
    { "16GV:RunCode", "    print('```')\n", "py", 16 },
    { "3G$viw:RunCode", "os\n", "python", 3 },
    { "1GV4G:RunCode", "import os\n", "python", 3 },
    { "G:RunCode language=sh", "nameless\n", "sh", 19 },
    { ":%RunCode language=python", "import os" .. ("\n"):rep(12) .. "if os:\n    print('```')\n", "python", 3 },
  }) do
    local request = chosen(child, case[1] .. DRY)
    t.eq({ request.code, request.language, request.origin.line }, { case[2], case[3], case[4] }, case[1])
  end
  local context = chosen(child, "15G:RunCode" .. DRY).origin.context
  t.contains(context, "import os")
  t.lacks(context, "cat")
  chosen(child, "7G:RunCode next" .. DRY)
  t.eq(child:lua("vim.fn.line('.')"), 15)
  for keys, complaint in pairs({
    ["gg:"] = "not in a code fence",
    ["G:"] = "names no language",
    [":%"] = "several languages",
  }) do
    child:type(keys .. "RunCode<CR>")
    child:see(complaint)
  end
  editor.calm(child)
end)

t.test("a selection in Select mode counts", function()
  local child = editor.open("a.sh", { "echo one", "echo two" })
  child:cmd("snoremap <F5> <Cmd>RunCode!<CR>")
  t.eq(editor.run(child, "jgH<F5>").stdout, "two\n")
end)

t.test("a bad byte in a selection is reported by its line in the buffer", function()
  local child = editor.open("a.sh", { "echo one", "echo \0", "echo three" })
  for _, keys in ipairs({ ":2RunCode!<CR>", "gg0<C-v>jj$:RunCode!<CR>", "ggvG:RunCode!<CR>" }) do
    child:cmd("messages clear")
    child:type(keys)
    child:wait("vim.fn.execute('messages'):find('line 2 has a NUL')")
  end
  t.eq(editor.run(child, ":3RunCode!<CR>").stdout, "three\n")
end)

t.test("a script's range means the selection only while the cursor is still there", function()
  local child = editor.open("a.sh", { "echo $(echo one) two" })
  local function code(command)
    local before = child:lua("(require('runcode.runs').last() or { id = 0 }).id")
    child:cmd(command .. " dry_run=true")
    return select(2, editor.ended(child, before)).code
  end
  child:cmd("normal! f(vi(\27")
  t.eq(code("'<,'>RunCode"), "echo one\n")
  t.eq(code("1,1RunCode line"), "echo $(echo one) two\n")
  child:cmd("normal! 0")
  t.eq(code("1,1RunCode"), "echo $(echo one) two\n")
  child:cmd("normal! $2hv$\27")
  t.eq(code("'<,'>RunCode"), "two\n")
end)

t.test("under :global each line gets its prompt", function()
  local child = editor.open("a.sh", { "echo x1 >>log", "echo no >>log", "echo x2 >>log" })
  child:type(":g/x/.RunCode<CR>")
  for _, word in ipairs({ "x1", "x2" }) do
    child:see("│ echo " .. word)
    editor.ready(child)
    child:type("y")
    child:wait("vim.fn.filereadable('log') == 1 and vim.list_contains(vim.fn.readfile('log'), ...)", word)
  end
  t.eq(vim.fn.readfile(child.cwd .. "/log"), { "x1", "x2" })
  t.eq(child:lua("vim.fn.getreg('/')"), "x")
  editor.calm(child)
end)

t.test("under :global a command without a range takes its line, and the buffer is read once", function()
  local child = editor.open("a.sh", { "echo x1 >>log", "echo no >>log", "echo x2 >>log" })
  child:lua([[
    _G.runs = {}
    vim.api.nvim_create_autocmd("User", { pattern = "RuncodeStart", callback = function(event)
      table.insert(runs, require("runcode.runs").get(event.data.id))
    end })
  ]])
  child:type(":g/x/RunCode!<CR>")
  t.eq(
    child:wait("runs[2] and { runs[1].request.code, runs[2].request.code }"),
    { "echo x1 >>log\n", "echo x2 >>log\n" }
  )
  t.ok(child:lua("runs[1].source.lines == runs[2].source.lines"))
  t.contains(select(2, editor.run(child, "ggIA=1; <Esc>:3RunCode!<CR>")).origin.context, "A=1; echo x1")
end)
