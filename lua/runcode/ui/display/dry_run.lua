-- The pane that shows what a dry run would have done.
local margin = require("runcode.ui.plan.margin")
local plans = require("runcode.ui.plan")
local size = require("runcode.ui.display.size")
local split = require("runcode.ui.display.split")
local status = require("runcode.ui.status")

local GROUPS = { allow = "RuncodeOk", ask = "RuncodeWarning" }

---@param run runcode.Run
---@param result runcode.Result
---@param rows runcode.PlanRows
local function show(run, result, rows)
  local buf = split.buffer(("dry-run/%d"):format(run.id), {})
  plans.fill(buf, rows)
  ---@type runcode.Pane
  local pane = {
    buf = buf,
    run = run,
    options = vim.tbl_extend("error", margin.attach(buf, rows), { showbreak = "↪ " }),
    header = function()
      return "dry run · " .. result.verdict, GROUPS[result.verdict] or "RuncodeDanger", status.label(run)
    end,
    keys = function()
      return { { "q", "close" } }
    end,
  }
  split.add(pane)
  local win = split.offer(pane, run)
  if win then
    size.fit(win, math.min(size.needed(win, 1), size.most()))
  end
end

---@param run runcode.Run
return function(run)
  local result = assert(run.result, "the run has not ended")
  plans.prepare(result, { dry_run = true }, function(rows, problem)
    show(run, result, assert(rows, problem))
  end)
end
