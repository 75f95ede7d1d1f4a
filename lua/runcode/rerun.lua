-- Repeats a run: with the text that it had, or with what is now in its place.
local launch = require("runcode.launch")
local runs = require("runcode.runs")

local M = {}

--- The person's last run, or Claude's if they have made none.
---@return runcode.Run
local function last_run()
  local run = runs.last()
  if not run or run.caller ~= "user" then
    run = launch.last or run
  end
  return run or error("nothing has run yet", 0)
end

--- Runs the same place as it is now. Once that is approved, it stops the run and whatever it left going.
---@param run runcode.Run
---@param bang boolean
---@param changes? runcode.Request
function M.restart(run, bang, changes)
  local anchor = (run.source or {}).anchor
  local piece = anchor and require("runcode.source.place").piece(run)
  -- What the person changed at the prompt stays until they change the buffer.
  local keeps_edit = piece and piece.code == anchor.code and (run.source.edited or (run.result or {}).edited)
  -- After a restart that was refused, the run before that is still going.
  local replaces = not run.plan and run.result and (run.source or {}).replaces or run.id
  launch.again(run, bang, changes, { piece = not keeps_edit and piece or nil, replaces = replaces })
end

--- Runs a request again with what it lacked: the work, and values for its parameters.
---@param run runcode.Run
function M.with_missing(run)
  local values = require("runcode.ui.values")
  local work, parameters = values.lacks(run)
  if not work and not parameters then
    error(run.result and "this run has nothing to add" or "the run has not ended", 0)
  end
  local function again(given)
    M.restart(run, run.request.confirm == false, { include = work and "all" or nil, values = given })
  end
  if not parameters then
    return again(nil)
  end
  values.for_parameters(run.plan, run.request.origin, function(given)
    if given then
      again(given)
    end
  end)
end

--- :RunCode last
---@param bang boolean
---@param changes runcode.Request
function M.last(bang, changes)
  local run = last_run()
  if not (run.source or {}).batch then
    return launch.again(run, bang, changes)
  end
  launch.batch(
    vim.tbl_map(function(member)
      local request = vim.tbl_extend("force", member.request, changes)
      request.confirm = changes.confirm
      launch.add_defaults(request, bang)
      return { request = request, anchor = member.source.anchor, lines = member.source.lines }
    end, run.source.batch),
    run.source.choose_cells
  )
end

--- :RunCode again
---@param bang boolean
---@param changes runcode.Request
function M.again(bang, changes)
  local run = last_run()
  local source = run.source or {}
  if not source.batch then
    return M.restart(run, bang, changes)
  end
  local entries = require("runcode.source.place").in_buffer(source.anchor.buf, source.choose_cells)
  for _, entry in ipairs(entries) do
    entry.request = vim.tbl_extend("force", entry.request, changes)
  end
  launch.cells(
    entries,
    bang,
    source.choose_cells,
    vim.iter(source.batch):find(function(member)
      return not member.result
    end)
  )
end

return M
