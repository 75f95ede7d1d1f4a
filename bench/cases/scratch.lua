local tools = require("tools")

--- Like our display, the baseline keeps only the end, or it would need many GiB.
local KEPT_LINES = 10000

---@param command string
---@return bench.Start
local function jobstart_into_buffer(command)
  return function(done)
    local buffer = vim.api.nvim_create_buf(false, true)
    vim.bo[buffer].undolevels = -1
    vim.api.nvim_win_set_buf(0, buffer)
    vim.bo[buffer].bufhidden = "wipe"
    vim.fn.jobstart({ "/bin/sh", "-c", command }, {
      on_stdout = function(_, lines)
        vim.api.nvim_buf_set_lines(buffer, -1, -1, true, lines)
        vim.api.nvim_buf_set_lines(buffer, 0, math.max(0, vim.api.nvim_buf_line_count(buffer) - KEPT_LINES), true, {})
      end,
      on_exit = function()
        done()
        vim.cmd.enew()
      end,
    })
  end
end

---@param kind string
---@return string[][]
return function(kind)
  local command = tools.flood(kind, 1024)
  local ours, totals = tools.ours({ command = command, display = "scratch" }), {}
  tools.time(tools.ours({ command = "echo", display = "scratch" }))
  local stalls, memories, busy, baseline = {}, {}, {}, 0
  for round = 1, 7 do
    stalls[round], memories[round], busy[round] = tools.watch(function()
      totals[round] = tools.time(ours)
    end)
    -- Only once, as it takes so long.
    baseline = round == 4 and tools.time(jobstart_into_buffer(command)) or baseline
  end
  local stall, worst = tools.show(tools.median(stalls)), tools.show(math.max(unpack(stalls)))
  local also = ("+%.0f MiB; longest stall %s, at worst %s; "):format(math.max(unpack(memories)), stall, worst)
  also = also .. "longest work " .. tools.show(math.max(unpack(busy)))
  local work = "1 GiB into the scratch display: " .. kind
  return { tools.row(work, tools.median(totals), baseline, "`jobstart` into a buffer", also) }
end
