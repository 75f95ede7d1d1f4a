-- Says in a few words what a run is doing, for headers and the statusline.
local runs = require("runcode.runs")
local text = require("runcode.ui.text")

local M = {}

--- The outcome of the run that ended last.
local last_outcome = ""

---@param result runcode.Result
---@return string words, string group
function M.outcome(result)
  local exit = result.signal or (result.exit_code and ("exit %d"):format(result.exit_code))
  local parts = { (result.status == "ok" and "✓ " or "✗ ") .. result.status }
  local ended_by_itself = result.status == "ok" or result.status == "failed"
  parts[#parts + 1] = ended_by_itself and exit or nil
  parts[#parts + 1] = result.duration_ms and text.duration(result.duration_ms)
  local group = ({ ok = "RuncodeOk", failed = "RuncodeFailed" })[result.status] or "RuncodeWarning"
  return table.concat(parts, " · "), group
end

--- A result's message, and after a timeout the way to more time. The engine's own words serve every caller.
---@param result runcode.Result
---@return string
function M.with_remedy(result)
  local message = result.message or ""
  if result.status ~= "timeout" then
    return message
  end
  return (message:gsub("^timed out after %d+ m?s", "%0: :RunCode again timeout_ms=0 has no limit"))
end

--- A result's message for a display that has no keys, with a command in place of each `c`.
---@param result runcode.Result
---@return string?
function M.message_without_keys(result)
  if not result.message or not result.missing then
    return result.message
  end
  return (
    result.message
      :gsub(": c or include=all", ": :RunCode last include=all")
      :gsub("`([^`]+)`( is a parameter[^:;]*): c or `values`[^;]*", "`%1`%2: :RunCode last values=%1=...")
  )
end

---@param ms number
---@return string
function M.elapsed(ms)
  return ms < 1000 and "0 s" or text.duration(ms - ms % 1000)
end

--- The state of a run that began at `started`, by `vim.uv.hrtime()`.
---@param result runcode.Result?
---@param started number
---@return string words, string group
function M.state(result, started)
  if result then
    return M.outcome(result)
  end
  return "● running · " .. M.elapsed((vim.uv.hrtime() - started) / 1e6), "RuncodeRunning"
end

--- Why a run did not succeed, in one line: the last that its program wrote as an error, or else the message.
---@param result runcode.Result
---@return string
function M.problem(result)
  -- Both patterns are anchored, as a search from every byte takes seconds in a long line.
  local errors = result.exit_code and result.stderr:match("^.*%S")
  return errors and errors:sub(errors:match("^.*\n()") or 1) or result.message or result.status
end

--- Where a run's code is, or else how it begins.
---@param run runcode.Run
---@return string
local function place_or_start(run)
  local origin = run.request.origin
  if origin then
    return ("%s:%d"):format(vim.fs.basename(origin.name), origin.line)
  end
  return text.head((run.plan or {}).code or run.request[run.kind] or "", 400):match("^%s*([^\n]*)")
end

--- What a run is, such as "python: print(1)", or on a target "gpu · python: print(1)".
---@param run runcode.Run
---@return string
function M.label(run)
  local name = run.kind == "code" and ((run.plan or {}).language or run.request.language or "code") .. ": " or "$ "
  name = (run.request.target and run.request.target .. " · " or "") .. name
  return (run.caller == "agent" and "Claude · " or "") .. name .. place_or_start(run)
end

--- The same without the language.
---@param run runcode.Run
---@return string
function M.place(run)
  return (run.caller == "agent" and "Claude · " or "") .. place_or_start(run)
end

--- The runs that are asking, queued or running.
---@return runcode.Activity[]
function M.active_runs()
  return vim.tbl_filter(function(activity)
    return activity.state ~= "session" and activity.state ~= "left_behind"
  end, runs.list())
end

--- Text for a statusline. It is empty before the first run, and never holds a `%`.
---@return string
function M.line()
  local active, asking = M.active_runs(), 0
  for _, activity in ipairs(active) do
    asking = asking + (activity.state == "asking" and 1 or 0)
  end
  if asking > 0 then
    return ("? %d asking"):format(asking)
  elseif #active > 1 then
    return ("● %d running"):format(#active)
  elseif active[1] then
    local language = text.fit(active[1].language, 20):gsub("%%", "")
    return ("● %s running · %s"):format(language, M.elapsed(active[1].elapsed_ms))
  end
  return last_outcome
end

---@param result runcode.Result
function M.remember(result)
  if result.status ~= "dry_run" then
    last_outcome = M.outcome(result)
  end
end

return M
