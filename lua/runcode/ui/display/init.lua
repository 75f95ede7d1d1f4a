-- Chooses where a run's output goes, and tells the person how the run ended.
--
-- Most runs of the Lua API have no display, so what draws one is loaded only when it is needed.
local redraw = require("runcode.ui.redraw")
local sessions = require("runcode.runs.sessions")
local status = require("runcode.ui.status")

local M = {}

---@param run runcode.Run
local function clear_diagnostics(run)
  if run.caller == "user" then
    require("runcode.ui.errors").clear(run)
  end
end

--- Opens the display of a run that has been approved.
---@param run runcode.Run
---@param rerun runcode.Rerun
---@return runcode.Display
function M.open(run, rerun)
  local session = sessions.of(run)
  -- A run in a session may yet be cancelled by the failure that the diagnostics show.
  if not session then
    clear_diagnostics(run)
  end
  if run.display_name == "terminal" then
    return require("runcode.ui.display.terminal").open(run, rerun)
  end
  local output = session and require("runcode.ui.display.transcript").add(run, session, rerun)
    or require("runcode.ui.display.scratch").new(run, rerun)
  local inline = run.display_name == "inline" and require("runcode.ui.display.inline").open(run, output)
  if not inline then
    require("runcode.ui.display.split").offer(output.pane, run)
  end
  return inline or output
end

--- For a run with a display, once its code has begun.
---@param run runcode.Run
function M.started(run)
  if sessions.of(run) then
    clear_diagnostics(run)
  end
end

--- Whether a display on the screen shows how a run ended.
---@param run runcode.Run
---@return boolean
local function is_visible(run)
  if run.plan and run.request.display == "inline" then
    return true
  elseif not package.loaded["runcode.ui.display.split"] then
    return false
  end
  local _, pane = require("runcode.ui.display.split").window()
  return pane ~= nil and (pane.run == run or pane == (run.display or {}).pane)
end

--- Says in a message what no display has shown.
---@param result runcode.Result
---@param source runcode.Source|{}
local function tell_outcome(result, source)
  local warnings = vim.list_slice(result.warnings or {})
  if source.typed and result.message then
    table.insert(
      warnings,
      1,
      result.status == "timeout" and status.with_remedy(result) or status.message_without_keys(result)
    )
  end
  if #warnings > 0 then
    require("runcode.ui.message").warn(table.concat(warnings, "; "))
  elseif source.typed and not source.insert then
    require("runcode.ui.message").info((status.outcome(result)))
  end
end

--- The batches whose end has been told.
---@type table<runcode.Run[], true>
local told = setmetatable({}, { __mode = "k" })

--- Once all cells behind one prompt have ended, says how far they got, unless none was approved.
---@param batch runcode.Run[]
local function tell_batch(batch)
  local is_going = vim.iter(batch):rfind(function(run)
    return not run.result
  end)
  if is_going or told[batch] or not batch[1].plan then
    return
  end
  told[batch] = true
  local message, count = require("runcode.ui.message"), require("runcode.ui.text").count
  for index, run in ipairs(batch) do
    if run.result.status ~= "ok" then
      local rest = index < #batch and ("; %s not run"):format(count(#batch - index, "cell")) or ""
      return message.warn(("%s: %s%s"):format(status.place(run), run.result.status, rest))
    end
  end
  message.info("ran " .. count(#batch, "cell"))
end

--- Shows how a run ended, whatever its display or status: the statusline, diagnostics, a message, inserted output.
---@param run runcode.Run
function M.report(run)
  local result, source = assert(run.result, "the run has not ended"), run.source or {}
  -- It never began, so the failure before it is still the news.
  local was_skipped = not run.has_started and vim.startswith(result.message or "", "not run: ")
  if not was_skipped then
    status.remember(result)
  end
  redraw.soon()
  if source.batch and result.status ~= "dry_run" then
    vim.schedule(function()
      tell_batch(source.batch)
    end)
  end
  if was_skipped and (source.batch or is_visible(run)) then
    return
  elseif result.status == "dry_run" then
    -- The first of a batch has the plan of all.
    if source.batch and source.batch[1] ~= run then
      return
    elseif source.typed or (run.request.display or "none") ~= "none" then
      require("runcode.ui.display.dry_run")(run)
    end
    return
  end

  local was_withdrawn = result.status == "cancelled" and not run.has_started
  local ran = result.status ~= "denied" and run.plan ~= nil and not was_withdrawn
  -- Code from a buffer may get diagnostics, and any other run clears the earlier ones.
  local affects_diagnostics = run.request.origin or source.typed or package.loaded["runcode.ui.errors"]
  if ran and run.caller == "user" and affects_diagnostics then
    require("runcode.ui.errors").publish(run)
  end
  if not is_visible(run) and not (source.batch and result.status == "ok" and not result.warnings) then
    tell_outcome(result, source)
  end
  if ran and source.insert and result.status ~= "cancelled" then
    require("runcode.ui.message").try(require("runcode.ui.insert").write, run)
  end
end

return M
