-- Runs inside the scripted model's wrapper: an editor with claudecode.nvim, Claude Code in its terminal, and a
-- person who approves one prompt. The argument is the folder of claudecode.nvim.
package.path = vim.fs.dirname(vim.fs.dirname(arg[0]))
  .. "/?/init.lua;"
  .. vim.fs.dirname(vim.fs.dirname(arg[0]))
  .. "/?.lua"
local t = require("support")
t.timeout_ms = 90000

local options = { log_level = "error", terminal = { provider = "native", split_width_percentage = 0.5 } }
local child = t.child({
  cwd = vim.fn.getcwd(),
  columns = 200,
  lines = 50,
  init = ("vim.opt.runtimepath:append(%q); require('claudecode').setup(%s)"):format(arg[1], vim.inspect(options)),
})
child:type(":ClaudeCode --allowedTools mcp__ide__executeCode<CR>")
child:wait("require('claudecode').is_claude_connected()")
child:see("❯")
child:type("begin")
child:see("begin")
child:type("<CR>")
child:wait("vim.api.nvim_win_get_config(0).relative ~= ''")
child:see("print('hello world')")
child:wait_for(function()
  child:type("y")
  return child:lua("require('runcode.runs').last().plan ~= nil") or vim.wait(400) and false
end, "the prompt to take its answer")
child:see("SCRIPT_DONE")
t.eq(child:mode(), "t")
child:stop()
