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
    vim.fn.jobstart({ "/bin/sh", "-c", command }, {
      on_stdout = function(_, lines)
        vim.api.nvim_buf_set_lines(buffer, -1, -1, true, lines)
        vim.api.nvim_buf_set_lines(buffer, 0, math.max(0, vim.api.nvim_buf_line_count(buffer) - KEPT_LINES), true, {})
      end,
      on_exit = done,
    })
  end
end

---@param kind string
---@return string[][]
return function(kind)
  local command = tools.flood(kind, 1024)
  local ours, totals = tools.ours({ command = command, display = "scratch" }), {}
  tools.time(tools.ours({ command = "echo", display = "scratch" }))
  local stall, memory = tools.watch(function()
    totals[1] = tools.time(ours)
  end)
  totals[2] = tools.time(ours)
  local baseline = tools.time(jobstart_into_buffer(command))
  totals[3] = tools.time(ours)
  local also = ("+%.0f MiB; longest stall %s"):format(memory, tools.show(stall))
  local work = "1 GiB into the scratch display: " .. kind
  return { tools.row(work, tools.median(totals), baseline, "`jobstart` into a buffer", also) }
end
