-- :RunCode vars and view, and completion and hover from a session.
local editor = require("support.editor")
local t = require("support")

local CODE = {
  "rows = [{'id': n, 'long name': 'x' * 90, 'b': 'y' * 90, 'last': n % 7} for n in range(5000)]",
  "config = {'db': {'port': 5432}}",
  "later = 1",
  "input('wait?')",
}

local function open(lines, env)
  t.need("python3")
  local child = editor.open("a.py", lines or CODE, { setup = { session = "s" }, columns = 80, lines = 24, env = env })
  t.eq(editor.run(child, ":1,2RunCode!<CR>").status, "ok")
  return child
end

local function see_row(child, pattern)
  child:wait_for(function()
    return vim.iter(child:rows()):any(function(row)
      return row:find(pattern) ~= nil
    end)
  end, pattern)
end

t.test("vars lists, opens, follows the runs, and waits for a busy session", function()
  local child = open()
  child:type(":RunCode vars<CR>")
  see_row(child, "▦ rows +list +5000")
  child:type("/config<CR><CR>")
  child:see("▸ db")
  child:type("j<CR>")
  see_row(child, "port +int +5432")
  editor.run(child, "<C-w>h:3RunCode!<CR>")
  see_row(child, "later +int +1")
  child:see("port")
  child:type(":4RunCode!<CR>")
  child:see("\n  wait?")
  child:type("<C-w>lr")
  child:see("● busy")
  child:type(":RunCode stop<CR>")
  child:see("Variables")
  child:type("/rows<CR><CR>")
  child:see("of 5000 × 4")
  child:type("q:RunCode reset<CR>")
  child:gone("config  ")
  editor.calm(child)
end)

t.test("view pages, sorts and filters, under a header that stays, and wraps no row", function()
  local child = open()
  child:type("gg0:RunCode view<CR>")
  child:see("1-19 of 5000 × 4")
  child:type("G")
  see_row(child, "^4999 +4999 +x+…")
  t.matches(child:rows()[3], "^ +id +long name")
  child:type("2500G")
  see_row(child, "^2499 ")
  child:type("4w")
  child:see("last")
  child:type("s")
  child:see("last ▲")
  child:type("s")
  child:see("last ▼")
  -- Each key counts, though the rows of the one before have not come.
  child:type("ss")
  child:see("last ▲")
  child:type("s")
  child:see("last ▼")
  child:type("fid < 3<CR>")
  child:see("1-3 of 3")
  t.eq(child:lua("vim.fn.getline(2):match('%d+')"), "2")
  child:type("f<C-u>id > 9000<CR>")
  child:see("0-0 of 0")
  child:type("jGkKs<C-d>q")
  child:wait("vim.fn.bufname() == 'a.py'")
  editor.calm(child)
end)

t.test("view asks before it evaluates, evaluates once, and says what is wrong", function()
  local child = open()
  child:type(":RunCode view rows.pop() and rows[:900]<CR>")
  editor.ready(child)
  child:type("y")
  child:see("of 900")
  child:type("G")
  see_row(child, "^899 ")
  child:type("q:RunCode! view len(rows)<CR>")
  child:see("len(rows) is no table: 4999")
  child:type(":RunCode! view 1 / 0<CR>")
  child:see("ZeroDivisionError")
  child:type("3G:RunCode view<CR>")
  child:see("there is no `later`")
  editor.calm(child)
end)

local ASK = [[
  local method, line = ...
  vim.api.nvim_buf_set_lines(0, -2, -1, false, { line })
  local position = { line = vim.fn.line("$") - 1, character = #line - (method == "hover" and 1 or 0) }
  local params = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = position }
  return select(2, next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000))).result
]]

local function labels(child, line)
  return vim.tbl_map(function(item)
    return item.label
  end, child:lua(ASK, "completion", line).items)
end

t.test("completion and hover come through a language server, which never waits for a busy session", function()
  require("support.sessions").use_full_python()
  local child = open({ "import pandas", "df = pandas.DataFrame({'price': [1], 'a b': [2]})", "input('wait?')", "" })
  child:wait("#vim.lsp.get_clients({ bufnr = 0, name = 'runcode' }) == 1")
  t.contains(labels(child, "d"), "df")
  t.contains(labels(child, "df."), "groupby")
  t.eq(labels(child, "x = df['"), { "price", "a b" })
  t.contains(child:lua(ASK, "hover", "df").contents.value, "df: DataFrame (1×2)")
  t.eq(labels(child, "input()."), {})
  child:type("Gccdf.pri<C-x><C-o>")
  child:see("df.price")

  child:type("<Esc>:3RunCode!<CR>")
  child:see("\n  wait?")
  t.contains(labels(child, "df."), "price")
  t.eq(child:lua(ASK, "completion", "pandas."), { isIncomplete = true, items = {} })
  child:cmd("new other.py")
  t.eq(child:lua("#vim.lsp.get_clients({ bufnr = 0 })"), 0)
  editor.calm(child)
end)
