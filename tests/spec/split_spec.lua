-- The output split's place, size and colours, and the guesses at a mistyped name.
local editor = require("support.editor")
local t = require("support")

local PLACE = [[
  local win = require("runcode.ui.display.split").window()
  return { vim.api.nvim_win_get_position(win), vim.api.nvim_win_get_width(win), vim.api.nvim_win_get_height(win) }
]]

local function small(setup)
  return t.child({ columns = 80, lines = 24, setup = setup })
end

t.test("the options choose its side and its size", function()
  local child = small({ split = { side = "right", size = 30 } })
  editor.run(child, ":RunCommand! seq 9<CR>")
  t.eq(child:lua(PLACE), { { 0, 50 }, 30, 22 })
  child:lua("require('runcode').setup({ split = { side = 'above', size = 0.25 } })")
  editor.run(child, ":RunCode toggle<CR>:RunCommand! seq 9<CR>")
  t.eq(child:lua(PLACE), { { 0, 0 }, 80, 6 })
end)

t.test("it remembers a resize, but not what other windows did to it", function()
  local child = small()
  editor.run(child, ":RunCommand! true<CR>")
  editor.run(child, "<C-w>_:RunCode toggle<CR>:RunCommand! true<CR>")
  t.eq(child:lua(PLACE)[3], 7)
  editor.run(child, "<C-w>j4<C-w>_q:RunCommand! seq 9<CR>")
  t.eq(child:lua(PLACE)[3], 4)
end)

t.test("at 80×24 a short table keeps its header, printed or as a value, and a long value shows its start", function()
  t.need("python3")
  local lines = {
    "class Table:",
    "    def __init__(self, rows): self.rows = rows",
    "    def __repr__(self): return '\\n'.join(['HEAD' + 'ER', *map(str, range(self.rows))])",
    "print(Table(10))",
    "Table(10)",
    "Table(60)",
    "6 * 7",
  }
  local child = editor.open("a.py", lines, { columns = 80, lines = 24 })
  for _, fields in ipairs({ "", "session=s" }) do
    for row = 4, 6 do
      editor.run(child, (":%dRunCode! %s<CR>"):format(row, fields))
      child:see("HEADER")
      editor.run(child, (":7RunCode! %s<CR>"):format(fields))
      child:see("=> 42")
      t.eq(child:lua(PLACE)[3], 7)
    end
  end
end)

t.test("colours become highlights, across lines and after a line is rewritten", function()
  local child = small()
  local output = [[a\033[1;31mred\nstill\033[0m b\n\033[32m10%%\r\033[38;2;255;0;0mdone\033[m\n\033[44mopen]]
  editor.run(child, (":RunCommand! printf '%s'<CR>"):format(output))
  t.eq(editor.output(child), { "ared", "still b", "done", "open" })
  local found = child:lua([[
    local _, pane = require("runcode.ui.display.split").window()
    local marks = vim.api.nvim_buf_get_extmarks(pane.buf, vim.api.nvim_create_namespace("runcode.colours"), 0, -1, { details = true })
    return vim.tbl_map(function(mark)
      local look = vim.api.nvim_get_hl(0, { name = mark[4].hl_group })
      return { mark[2], mark[3], mark[4].end_col, look.ctermfg or -look.ctermbg, look.bold or false, (look.fg or look.bg) > 0 }
    end, marks)
  ]])
  t.eq(found, {
    { 0, 1, 4, 1, true, true },
    { 1, 0, 5, 1, true, true },
    { 2, 0, 4, 196, false, true },
    { 3, 0, 4, -4, false, true },
  })
end)

t.test("the list takes the focus, on its first run", function()
  local child = small()
  child:type(":RunCommand! sleep 600<CR>:RunCode list<CR>")
  child:see("Runs and sessions")
  child:type("x")
  t.eq(editor.ended(child).status, "cancelled")
end)

t.test("a mistyped name gets a suggestion that fits 80 columns", function()
  local child = editor.open("a.py", { "1" }, { columns = 80, setup = { targets = { gpubox = { exec = { "env" } } } } })
  for typed, meant in pairs({
    ["RunCode histroy"] = "history",
    ["RunCode sesion=a"] = "session",
    ["RunCode language=pyhton"] = "python",
    ["RunCode display=inlin"] = "inline",
    ["RunCode target=gpubx"] = "gpubox",
    ["RunCommand ++expnad=true ls"] = "expand",
  }) do
    child:type((":%s<CR>"):format(typed))
    child:see(('did you mean "%s"?'):format(meant))
  end
  t.raises(function()
    require("runcode").setup({ sandbox = { agnet = true } })
  end, 'did you mean "agent"?')
  t.raises(function()
    require("runcode").execute_code({ code = "1", timeout = 5 })
  end, 'did you mean "timeout_ms"?')
  t.eq(require("runcode.suggestion")("zzz", { "all", "line" }), "")
end)

t.test("the option and the API take a duration with units", function()
  t.enter_project()
  t.defer(require("runcode").setup)
  require("runcode").setup({ timeout_ms = "1h30m" })
  for given, ms in pairs({ [false] = 5400000, ["10m"] = 600000 }) do
    local request = { command = "true", dry_run = true, timeout_ms = given or nil }
    t.eq(require("runcode").execute_command(request):wait().plan.timeout_ms, ms)
  end
end)
