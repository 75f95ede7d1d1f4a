-- Downloads or compiles the native library. lazy.nvim finds this file by itself,
-- and `nvim -l build.lua` runs it by hand.
local root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h")
local in_task = coroutine.running() ~= nil

local lines = {}
local outcome ---@type runcode.install.Outcome?
dofile(root .. "/lua/runcode/install/job.lua").start(root, function(line)
  lines[#lines + 1] = line
end, function(result)
  outcome = result
end)

--- Lets the editor work for a moment. A bare yield would keep a core busy.
local function pause()
  local lazy = package.loaded["lazy.async"]
  if not in_task then
    vim.wait(100)
  elseif lazy and lazy.running and lazy.running() then
    lazy.sleep(100)
  else
    coroutine.yield()
  end
end

-- lazy.nvim shows what a build yields, and sets no time limit on one that does.
local show = in_task and coroutine.yield or print
while not outcome or #lines > 0 do
  if #lines > 0 then
    show(table.remove(lines, 1))
  else
    pause()
  end
end

if outcome.error then
  error("runcode: " .. outcome.error, 0)
end
for _, warning in ipairs(in_task and outcome.warnings or {}) do
  coroutine.yield({ msg = "Compiled instead: " .. warning, level = vim.log.levels.WARN })
end
