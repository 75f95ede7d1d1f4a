-- Where a run's output goes, and what happens in the editor when it ends.
local status = require("runcode.ui.status")

local M = {}

--- Opens a display for a run that has been approved.
---@param run runcode.Run
---@param name "scratch"|"terminal"|"inline"
---@return runcode.Display
function M.open(run, name)
  local errors = package.loaded["runcode.ui.errors"]
  if errors and run.caller == "user" then
    errors.clear()
  end
  if name == "terminal" then
    return require("runcode.ui.display.terminal").open(run)
  end
  local inline = name == "inline" and require("runcode.ui.display.inline").open(run)
  if inline then
    return inline
  end
  local scratch = require("runcode.ui.display.scratch").new(run)
  require("runcode.ui.display.split").offer(scratch)
  return scratch
end

--- Whether the person can see how a run ended.
---@param run runcode.Run
---@return boolean
local function is_visible(run)
  local split = package.loaded["runcode.ui.display.split"]
  local pane = split and select(2, split.window())
  return (pane and pane.run == run) or (run.plan ~= nil and run.request.display == "inline")
end

--- Follows every run, whatever its display or status.
---@param run runcode.Run
function M.ended(run)
  local result, source = assert(run.result, "the run has not ended"), run.source or {}
  status.remember(result)
  status.changed()
  if result.status == "dry_run" then
    if source.typed or (run.request.display or "none") ~= "none" then
      require("runcode.ui.display.dry_run")(run)
    end
    return
  end

  local ran = result.status ~= "denied" and run.plan ~= nil
  if ran and run.caller == "user" and (run.request.origin or package.loaded["runcode.ui.errors"]) then
    require("runcode.ui.errors").publish(run)
  end
  local warnings = table.concat(result.warnings or {}, "; ")
  if is_visible(run) then
    warnings = ""
  elseif source.typed and result.message then
    warnings = status.keyless_message(result) .. (warnings ~= "" and "; " .. warnings or "")
  elseif source.typed and warnings == "" and not source.insert then
    require("runcode.ui.message").info((status.outcome(result)))
  end
  if warnings ~= "" then
    require("runcode.ui.message").warn(warnings)
  end
  if ran and source.insert and result.status ~= "cancelled" then
    require("runcode.ui.message").try(require("runcode.ui.insert").write, run)
  end
end

return M
