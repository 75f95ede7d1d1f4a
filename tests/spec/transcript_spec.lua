-- A session's transcript, and the marks of its cells, as the person sees them.
local editor = require("support.editor")
local t = require("support")

local function open(lines, setup)
  t.need("python3")
  local options = vim.tbl_extend("force", { session = "s", confirm = { user = "never" } }, setup or {})
  return editor.open("nb.py", lines, { setup = options, columns = 80, lines = 24 })
end

local function text(child)
  return table.concat(editor.output(child), "\n")
end

local function wait_text(child, ending)
  child:see("runcode://session/")
  child:wait_for(function()
    return vim.endswith(text(child), ending)
  end, "the transcript to end in " .. vim.inspect(ending))
end

-- Each cell's sign, by its line.
local SIGNS = [[
  local signs, space = {}, vim.api.nvim_create_namespace("runcode.cells")
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(vim.fn.bufnr("nb.py"), space, 0, -1, { details = true })) do
    signs[#signs + 1] = mark[4].sign_text and mark[2] + 1 .. vim.trim(mark[4].sign_text)
  end
  return table.concat(signs, " ")
]]

local function wait_signs(child, signs)
  child:wait_for(function()
    return child:lua(SIGNS) == signs
  end, "the signs " .. signs)
end

t.test("runs add to one buffer, and a line that is typed there is code", function()
  local child = open({ "x = 6", "print('a', end='')", "import shutil; shutil.get_terminal_size().columns" })
  for line = 1, 3 do
    editor.run(child, (":%dRunCode<CR>"):format(line))
  end
  t.eq(text(child), "── nb.py:1\n── nb.py:2\na\n── nb.py:3\n=> 78\n> ")
  editor.run(child, "<C-w>ji<BS><BS><C-w>x * 7<CR>")
  wait_text(child, "=> 78\n> x * 7\n=> 42\n> ")
  editor.run(child, "<Up> + 1<CR>")
  wait_text(child, "> x * 7 + 1\n=> 43\n> ")
  child:type("<Esc>ggdd")
  child:see("E21")
  t.matches(text(child), "^── nb.py:1\n")

  editor.run(child, "<C-w>k:RunCode session=other language=sh -- <CR>")
  t.lacks(text(child), "=> 42")
end)

t.test("typed input shows after its prompt, and pdb needs no key for each command", function()
  local child = open({ "name = input('Name: ')", "breakpoint()", "print('bye', name)" })
  child:type(":RunCode<CR>")
  child:see("\n  Name:")
  child:type("<C-w>jiAda<CR>")
  wait_text(child, "\n(Pdb) ")
  child:type("p name * 2<CR>")
  wait_text(child, "(Pdb) p name * 2\n'AdaAda'\n(Pdb) ")
  child:type("c<CR>")
  wait_text(child, "(Pdb) c\nbye Ada\n> ")
  t.contains(text(child), "\nName: Ada\n")
  child:type("while True: pass<CR>")
  wait_text(child, "> while True: pass\n")
  -- Neovim takes a CTRL-C for itself if that comes while it is busy, as it is when a run starts.
  child:wait("require('runcode.runs').last().has_started")
  child:see("● running")
  child:type("<C-c>")
  t.eq(editor.ended(child).status, "cancelled")
  editor.calm(child)
end)

t.test("cells are marked, and a failure cancels those behind it and keeps its diagnostic", function()
  local child = open({ "# %%", "a = 1", "# %%", "input()", "1 / 0", "# %%", "b = 2" })
  editor.run(child, ":RunCode next<CR>")
  child:type(":RunCode next<CR>:RunCode next<CR>")
  wait_signs(child, "2✓ 4● 7◌")
  child:see("◌ queued: nb.py:7")
  child:type("<C-w>ji<CR><Esc><C-w>k")
  wait_signs(child, "2✓ 4✗ 7-")
  t.contains(text(child), "── nb.py:7: not run: the cell at nb.py:4 failed")
  child:see("✗ failed")
  t.eq(child:lua("vim.diagnostic.get(0)[1].lnum"), 4)

  child:type("2GA1<Esc>")
  wait_signs(child, "2~ 4✗ 7-")
  child:type("uggO<Esc>")
  wait_signs(child, "3✓ 5✗ 8-")
  child:type(":RunCode reset<CR>")
  wait_signs(child, "")
  editor.calm(child)
end)

t.test("it is bounded, and survives being wiped", function()
  local child = open({ "for n in range(6000): print(n)", "print('last')" })
  for _ = 1, 3 do
    editor.run(child, ":1RunCode<CR>")
  end
  local lines = editor.output(child)
  t.ok(#lines <= 10002, #lines)
  t.eq({ lines[1], lines[#lines - 1] }, { "… earlier output is not shown", "5999" })
  editor.run(child, "<C-w>j:bwipeout!<CR>:2RunCode<CR>")
  t.eq(text(child), "── nb.py:2\nlast\n> ")
  editor.calm(child)
end)

t.test("the `kernel` option; and clear_output clears only its own cell", function()
  require("support.sessions").use_kernels()
  local lines = { "print('first')", "from IPython.display import clear_output", "print('gone'); input('go?')" }
  local child = open(vim.list_extend(lines, { "clear_output(); print('kept')" }), { kernel = { py = "python3" } })
  t.eq(select(2, editor.run(child, ":1RunCode<CR>")).kernel, "python3")
  child:type(":2,4RunCode<CR>")
  wait_text(child, "gone\ngo?")
  child:type("<C-w>ji<CR><Esc><C-w>k")
  wait_text(child, "first\n── nb.py:2\nkept\n> ")
  t.eq(select(2, editor.run(child, ":1RunCode kernel=<CR>")).session, "s")
end)

t.test("where the `session` option can't apply, that is said once", function()
  t.need("perl")
  local child = editor.open("a.pl", { "print 1" }, { setup = { session = "s" } })
  for _ = 1, 2 do
    t.eq(editor.run(child, ":RunCode!<CR>").stdout, "1")
  end
  t.eq(select(2, child:lua("vim.fn.execute('messages')"):gsub("perl has no session", "")), 1)
end)
