-- Runs inside the scripted model's wrapper: Claude Code in an editor's terminal, set up as the manual says,
-- and a person who approves one prompt.
package.path = ("%s/../?/init.lua;%s/../?.lua"):format(vim.fs.dirname(arg[0]), vim.fs.dirname(arg[0]))
local t = require("support")
t.timeout_ms = 90000

local add = { "claude", "mcp", "add", "--scope", "user", "runcode", "--", require("support.cli").path, "mcp" }
t.eq(vim.system(add):wait().code, 0)
local child = t.child({ cwd = vim.fn.getcwd(), columns = 160, lines = 50 })
child:cmd("terminal claude -p begin --allowedTools mcp__runcode")
t.contains(require("support.editor").ready(child), "echo answer-$((6 * 7))")
child:type("y")
child:see("answer-42")
child:see("SCRIPT_DONE")
child:stop()
