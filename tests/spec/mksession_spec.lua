-- Saving and loading the editor's own sessions while our windows are open.
local editor = require("support.editor")
local t = require("support")

local NAMES = "vim.tbl_map(function(win) return vim.fn.bufname(vim.fn.winbufnr(win)) end, vim.api.nvim_list_wins())"

for name, command in pairs({
  ["output/1"] = "RunCommand! echo hi",
  ["terminal/1"] = "RunCommand! ++display=terminal echo hi",
  ["dry-run/1"] = "RunCommand! ++dry_run=true echo hi",
  list = "RunCode list",
}) do
  t.test(name .. " comes back in the same editor, and is closed in another", function()
    local url = "runcode://" .. name
    local child = editor.open("a.txt", { "text" })
    child:cmd(command)
    child:wait("vim.fn.bufwinid(...) > 0 and #require('runcode.runs').list() == 0", url)
    child:cmd(("stopinsert | tab sbuffer %s | tabfirst | 1wincmd w"):format(url))
    child:cmd("mksession plain.vim | set sessionoptions+=localoptions | mksession full.vim")
    for _, file in ipairs({ "plain.vim", "full.vim" }) do
      child:cmd("source " .. file)
      t.eq(child:lua(NAMES), { "a.txt", url, url })

      local later = t.child({ cwd = child.cwd, args = { "-S", file } })
      later:wait(("vim.deep_equal(%s, { 'a.txt' })"):format(NAMES))
      t.eq(editor.run(later, ":RunCommand! echo again<CR>").stdout, "again\n")
      t.eq(later:lua(NAMES), { "a.txt", "runcode://output/1" })
      editor.calm(later)
      later:stop()
    end
    editor.calm(child)
  end)
end

t.test("a session that was saved at the prompt loads", function()
  local child = editor.open("a.txt", { "text" })
  child:type(":RunCommand echo hi<CR>")
  editor.ready(child)
  child:cmd("mksession s.vim")
  local later = t.child({ cwd = child.cwd, args = { "-S", "s.vim" } })
  t.eq(later:lua(NAMES), { "a.txt" })
  editor.calm(later)
end)
