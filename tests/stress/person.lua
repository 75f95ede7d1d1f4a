-- A person who never waits: edits, reruns, restarts and stops at random. Arguments: the folder, the seed, how many.
local tests = vim.fn.fnamemodify(arg[0], ":p:h:h")
package.path = ("%s/?.lua;%s/?/init.lua;%s"):format(tests, tests, package.path)
local t = require("support")

math.randomseed(tonumber(arg[2]))
vim.opt.runtimepath:prepend(arg[1] .. "/plugin")
vim.cmd("runtime plugin/runcode.lua")
-- Lua's needs a parser that some builds of Neovim lack.
vim.cmd("filetype plugin off")
local runcode, runs = require("runcode"), require("runcode.runs")
runcode.setup({ confirm = { user = "never" } })

-- A refusal such as "nothing is running" is right. An error with a Lua file's line is not.
local faults = {}
local function note(text)
  faults[#faults + 1] = text:find("%.lua:%d+:") and text or nil
end
vim.notify = note

local FILES = {
  ["server.sh"] = { "echo up", "sleep 600 &", "sleep 600" },
  ["colours.sh"] = { "# %%", "printf '\\033[31mred\\033[0m\\n'", "# %%", "seq 500" },
  ["sum.py"] = { "total = sum(range(9))", "print(total)", "total" },
  ["sum.lua"] = { "local total = 1 + 2", "print(total)" },
}
for name, lines in pairs(FILES) do
  vim.fn.writefile(lines, name)
end

local COMMANDS = {
  "RunCode",
  "RunCode",
  "RunCode again",
  "RunCode again",
  "RunCode again",
  "RunCode last",
  "RunCode all",
  "RunCode cell session=stress",
  "RunCode trace",
  "RunCode here",
  "RunCode timeout=20ms",
  "RunCode stop",
  "RunCode errors",
  "RunCode list",
  "RunCode clear",
  "RunCommand ++expand=true echo %:1: error: no; exit 1",
  "normal! ggO",
  "silent undo",
}

local names = vim.fn.sort(vim.tbl_keys(FILES))
local window = vim.api.nvim_get_current_win()
local function go_to(name)
  vim.api.nvim_set_current_win(window)
  vim.cmd("silent hide buffer " .. vim.fn.bufadd(name))
end

local name = names[1]
for _ = 1, tonumber(arg[3]) do
  name = math.random(5) == 1 and names[math.random(#names)] or name
  go_to(name)
  local _, problem = pcall(vim.cmd, COMMANDS[math.random(#COMMANDS)])
  note(problem or "")
  vim.wait(math.random(0, 30))
end

t.wait_for(function()
  for _, entry in ipairs(runs.list()) do
    runs.stop(entry.id)
  end
  return #runs.list() == 0
end, function()
  return "these to go: " .. vim.inspect(runs.list())
end)
note(vim.v.errmsg)
t.eq(faults, {})
go_to("colours.sh")
vim.cmd("RunCode")
local result = runcode.last():wait(t.timeout_ms)
t.eq({ result.status, result.stdout:sub(1, 6) }, { "ok", "red\n1\n" })
io.stdout:write(vim.json.encode({ runs = result.id }), "\n")
