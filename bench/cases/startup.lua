local tools = require("tools")

---@return string[][]
return function()
  local plugin = ("lua vim.opt.runtimepath:prepend(%q)"):format(vim.opt.runtimepath:get()[1])
  local check = "lua vim.schedule(function() vim.cmd.cquit({ count = package.loaded.runcode_native and 1 or 0 }) end)"
  local times = {}
  for round = 1, 50 do
    local log = "startup" .. round
    local argv = { vim.v.progpath, "--clean", "--headless", "--startuptime", log, "--cmd", plugin }
    tools.time(tools.system(vim.list_extend(argv, { "-c", "autocmd VimEnter * " .. check })))
    times[round] = 0
    for line in io.lines(log) do
      times[round] = times[round] + (tonumber(line:match("^%S+%s+(%S+).*sourcing .*/plugin/runcode")) or 0)
    end
  end
  return { { "Editor start-up", tools.show(tools.median(times)), "", "", "the library is not loaded" } }
end
