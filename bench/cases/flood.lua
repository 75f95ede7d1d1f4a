local tools = require("tools")

---@param kind string
---@return string[][]
return function(kind)
  local command = tools.flood(kind, 1024)
  local ours = tools.ours({ command = command })
  tools.time(tools.ours({ command = "true" }))
  local stall, memory = tools.watch(function()
    tools.time(ours)
  end)
  local discard = tools.system({ "/bin/sh", "-c", command }, { stdout = function() end })
  local totals = tools.interleave(7, { ours, discard })
  local also = ("+%.0f MiB; longest stall %s"):format(memory, tools.show(stall))
  return { tools.row("Capturing 1 GiB: " .. kind, totals[1], totals[2], "`vim.system` discarding it", also) }
end
