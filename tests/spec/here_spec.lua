-- :RunCode here
local editor = require("support.editor")
local t = require("support")

local DIAGNOSTICS = "vim.tbl_map(function(found) return { found.lnum + 1, found.message } end, vim.diagnostic.get())"

t.test("Lua runs in this editor after a prompt that warns, with its definitions, output and value", function()
  local lines = { "local function twice(n) return 2 * n end", "vim.g.seen = vim.fn.expand('%')", "print('a', 1)" }
  local child = editor.open("a.lua", vim.list_extend(lines, { "twice(21), nil" }), { columns = 80, lines = 24 })
  child:type(":2,4RunCode here<CR>")
  t.contains(editor.ready(child), "it can't be stopped or confined")
  child:type("n")
  t.eq({ editor.ended(child).status, child:lua("vim.g.seen") }, { "denied" })
  local before = child:lua("require('runcode').last().id")
  child:type(":RunCode last<CR>")
  editor.ready(child)
  child:type("y")
  local result = editor.ended(child, before)
  t.eq({ result.status, result.stdout, result.value, child:lua("vim.g.seen") }, { "ok", "a\t1\n", "42, nil", "a.lua" })
  t.eq(editor.output(child), { "a\t1", "=> 42, nil" })
  editor.calm(child)
end)

t.test("an error has its line, loses no output, and again runs the mended text here", function()
  local child = editor.open("a.lua", { "-- one", "print('before')", "error('bad')" })
  local result = editor.run(child, ":2,3RunCode! here<CR>")
  t.eq({ result.status, result.stdout, child:lua(DIAGNOSTICS) }, { "failed", "before\n", { { 3, "bad" } } })
  editor.run(child, "3Gccx = = 1<Esc>:RunCode! again<CR>")
  t.eq(child:lua(DIAGNOSTICS)[1][1], 3)
  t.eq(editor.run(child, "ccvim.fn.getpid()<Esc>:RunCode! again<CR>").value, tostring(child.pid))
  t.eq(child:lua("debug.getinfo(print, 'S').short_src:find('here.lua')"), nil)
end)

t.test("Vimscript", function()
  local child =
    editor.open("a.vim", { "let s:n = [6,", "  \\ 7]", "let g:n = s:n[0] * s:n[1]", "echo g:n", "call No()" })
  local result = editor.run(child, ":RunCode! here<CR>")
  t.eq({ result.stdout, child:lua("vim.g.n") }, { "42\n", 42 })
  t.eq(child:lua(DIAGNOSTICS), { { 5, "E117: Unknown function: No" } })
end)

t.test("only the person can, only in those languages, and a sandbox option always asks", function()
  local child = editor.open("a.lua", { "vim.g.ran = true" }, { setup = { sandbox = { user = true } } })
  child:type(":RunCode! here language=python<CR>")
  child:see("takes Lua or Vimscript")
  child:type(":RunCode! here sandbox=true<CR>")
  child:see("sandbox: can't be used with here")
  child:type(":RunCode! here<CR>")
  editor.ready(child)
  child:type("n")
  editor.ended(child)
  local as_agent = [[
    local request, options = { code = "vim.g.ran = true", language = "lua" }, { caller = "agent", carry_out = print }
    return select(2, require("runcode.runs").try_start("code", request, options))
  ]]
  t.contains(child:lua(as_agent), "is only for the person")
  t.eq(child:lua("vim.g.ran"), nil)
end)
