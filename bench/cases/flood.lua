local tools = require("tools")

---@param kind string
---@return string[][]
return function(kind)
  local command = tools.flood(kind, 1024)
  local ours = tools.ours({ command = command })
  tools.time(tools.ours({ command = "true" }))
  local stall, memory, busy = tools.watch(function()
    tools.time(ours)
  end)
  local discard = tools.system({ "/bin/sh", "-c", command }, { stdout = function() end })
  local totals = tools.interleave(7, { ours, discard })
  -- A virtual machine is slow to give out memory that it has not used lately, as each new log needs.
  local reusing = tools.interleave(7, {
    function(done)
      ours(function()
        done()
        os.remove(assert(require("runcode.runs").last()).result.log_path)
      end)
    end,
    discard,
  })
  local also = ("%.2f if each log is deleted; +%.0f MiB; longest stall %s, longest work %s"):format(
    reusing[1] / reusing[2],
    memory,
    tools.show(stall),
    tools.show(busy)
  )
  return { tools.row("Capturing 1 GiB: " .. kind, totals[1], totals[2], "`vim.system` discarding it", also) }
end
