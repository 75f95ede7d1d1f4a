-- Which session or kernel a run enters, and which one each buffer has used.
local Run = require("runcode.runs.run")
local native = require("runcode.native")

local M = {}

--- A live interpreter, as the fields of a request that name it.
---@class runcode.Session
---@field session? string
---@field kernel? string
---@field target? string
---@field language? string

--- For each buffer, the sessions that its code has run in, the latest first. There is one for each language.
---@type table<integer, runcode.Session[]>
local by_buffer = {}
---@type runcode.Session?
local latest

--- The session that a run enters, once it is approved.
---@param run runcode.Run
---@return runcode.Session?
function M.of(run)
  local plan = run.plan
  if plan and (plan.session or plan.kernel) and not plan.input_for then
    return { session = plan.session, kernel = plan.kernel, target = plan.target, language = plan.language }
  end
end

---@param session runcode.Session
---@return string
function M.key(session)
  return table.concat(
    { session.session or "", session.kernel or "", session.target or "", session.language or "" },
    "\0"
  )
end

--- Such as `python · default on gpu`.
---@param session runcode.Session
---@return string
function M.label(session)
  local name = session.session or vim.fs.basename(session.kernel or "session")
  local language = session.language and session.language .. " · " or ""
  return language .. name .. (session.target and " on " .. session.target or "")
end

---@param run runcode.Run
---@param session runcode.Session
---@return boolean
function M.is_in(run, session)
  local own = M.of(run)
  return own ~= nil and M.key(own) == M.key(session)
end

--- Whether code is running or queued there. Inspections don't count.
---@param session runcode.Session
---@return boolean
function M.is_busy(session)
  for _, run in pairs(Run.live) do
    if not run.result and not run.is_look and M.is_in(run, session) then
      return true
    end
  end
  return false
end

--- Whether an entry of the engine's list is this session.
---@param activity runcode.Activity
---@param session runcode.Session
---@return boolean
function M.is_entry_of(activity, session)
  local is_named = activity.title == (session.session or session.kernel) and activity.target == session.target
  return activity.state == "session" and is_named and activity.language == session.language
end

---@param session runcode.Session
---@return boolean
function M.is_alive(session)
  return vim.iter(native.get().list()):any(function(activity)
    return M.is_entry_of(activity, session)
  end)
end

--- Notes where one of the person's runs has gone.
---@param run runcode.Run
function M.note(run)
  local session, anchor = M.of(run), (run.source or {}).anchor
  latest = session or latest
  if session and anchor then
    local others = vim.tbl_filter(function(other)
      return other.language ~= session.language
    end, by_buffer[anchor.buf] or {})
    by_buffer[anchor.buf] = { session, unpack(others) }
  end
end

--- The session that a buffer's code last ran in.
---@param buf integer
---@param language? string Default: any.
---@return runcode.Session?
function M.of_buffer(buf, language)
  return vim.iter(by_buffer[buf] or {}):find(function(session)
    return not language or session.language == language
  end)
end

--- The session of the person's latest run in any.
---@return runcode.Session?
function M.latest()
  return latest
end

return M
