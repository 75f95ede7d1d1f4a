-- Subscribes the UI, undo and buffer reloading to runs, which know none of them.
--
-- Each entry point calls `connect` before it starts a run. A subscriber's module is loaded when it is first needed.
local approval = require("runcode.runs.approval")
local events = require("runcode.runs.events")
local protect = require("runcode.runs.protect")
local sessions = require("runcode.runs.sessions")

local M = {}

local DISPLAYS = { scratch = true, terminal = true, inline = true }

--- What the keys `r` and `c` do in a run's output, and what a line that is typed there does.
---@type runcode.Rerun
local RERUN = {
  again = function(run)
    require("runcode.rerun").restart(run, false)
  end,
  with_missing = function(run)
    require("runcode.rerun").with_missing(run)
  end,
  type = function(session, code)
    require("runcode.launch").typed_line(session, code)
  end,
}

local function connect_messages()
  protect.report_with(function(text)
    require("runcode.ui.message").error(text)
  end)
end

local function connect_prompt()
  approval.ask_with(function(prompt, on_answer)
    local ui = require("runcode.ui.prompt")
    return { withdraw = ui.ask(prompt, on_answer), read_key = ui.read_key }
  end)
end

local function connect_undo()
  events.subscribe("approved", "undo", function(run)
    if run.plan.snapshot then
      require("runcode.undo").watch(run)
    end
  end)
  events.subscribe("ended", "undo", function(run)
    if run.plan and run.plan.snapshot then
      require("runcode.undo").unwatch(run)
    end
  end)
end

local function connect_display()
  events.subscribe("approved", "display", function(run)
    if not run.quiet and DISPLAYS[run.display_name] then
      run.display = require("runcode.ui.display").open(run, RERUN)
    end
  end)
  -- Each of these events calls one method of the run's display.
  for event, method in pairs({ started = "start", frame = "frame", bytes = "bytes", ended = "finish" }) do
    events.subscribe(event, "display", function(run, data)
      if run.display and run.display[method] then
        run.display[method](run.display, data)
      end
    end)
  end
  events.subscribe("started", "display", function(run)
    if run.display then
      require("runcode.ui.display").started(run)
    end
  end)
  events.subscribe("approved", "statusline", function(run)
    if not run.quiet then
      require("runcode.ui.redraw").soon()
    end
  end)
  events.subscribe("ended", "display", function(run)
    if not run.quiet and not run.is_look then
      require("runcode.ui.display").report(run)
    end
  end)
end

--- Whether the person has run it from a buffer in a session, or as one of a buffer's cells.
---@param run runcode.Run
---@return boolean
local function is_cell(run)
  local source = run.caller == "user" and run.source or {}
  return source.anchor ~= nil and (source.batch or run.request.session or run.request.kernel) ~= nil
end

local function connect_marks()
  events.subscribe("approved", "display", function(run)
    local session = not run.is_look and sessions.of(run)
    local batch = is_cell(run) and run.source.batch
    -- The cells of a batch are all planned before the first has started its session.
    local starts_session = session and not run.plan.session_live and (not batch or batch[1] == run)
    if session and starts_session and package.loaded["runcode.ui.marks"] then
      require("runcode.ui.marks").forget(function(other)
        return sessions.key(other) == sessions.key(session)
      end)
    end
    for _, cell in ipairs(batch and batch[1] == run and batch or { run }) do
      if is_cell(cell) then
        require("runcode.ui.marks").update(cell)
      end
    end
  end)
  for _, event in ipairs({ "started", "ended" }) do
    events.subscribe(event, "display", function(run)
      if is_cell(run) then
        require("runcode.ui.marks").update(run)
      end
    end)
  end
end

--- Tells the windows that show a session's variables that those may have changed.
---@param session runcode.Session
---@param is_persons boolean
local function refresh_inspectors(session, is_persons)
  if package.loaded["runcode.ui.inspect.variables"] then
    require("runcode.ui.inspect.variables").run_ended(session, is_persons)
  end
  if package.loaded["runcode.ui.inspect.view"] then
    require("runcode.ui.inspect.view").run_ended(session)
  end
end

local function connect_sessions()
  events.subscribe("approved", "display", function(run)
    if run.caller == "user" and not run.quiet then
      sessions.note(run)
    end
  end)
  events.subscribe("ended", "display", function(run)
    local session = not run.is_look and sessions.of(run)
    if session then
      refresh_inspectors(session, run.caller == "user")
    end
  end)
  events.subscribe("ended", "completion", function(run)
    if run.has_started and is_cell(run) and sessions.of(run) then
      require("runcode.completion").attach(run)
    end
  end)
end

--- Takes what sessions have lost in a reset off the screen.
---@param name? string Default: all.
---@param language? string Default: any.
function M.sessions_reset(name, language)
  local known = language and require("runcode.native").get().language(language)
  local function is_reset(session)
    local has_language = not language or session.language == (known or { name = language }).name
    return has_language and (not name or name == (session.session or session.kernel))
  end
  if package.loaded["runcode.ui.marks"] then
    require("runcode.ui.marks").forget(is_reset)
  end
  if package.loaded["runcode.ui.inspect.variables"] then
    require("runcode.ui.inspect.variables").refresh()
  end
end

local function connect_trace()
  events.subscribe("ended", "display", function(run)
    if run.result.trace and not run.quiet and (run.source or {}).anchor then
      require("runcode.ui.trace").show(run)
    end
  end)
end

local function connect_reload()
  events.subscribe("ended", "reload", function(run)
    if run.plan and not run.quiet then
      require("runcode.reload").changed_buffers()
    end
  end)
end

local function connect_agent_log()
  for _, event in ipairs({ "approved", "ended" }) do
    events.subscribe(event, "log", function(run)
      if run.caller == "agent" and not run.request.dry_run then
        require("runcode.agent_runs").record(run)
      end
    end)
  end
end

local is_connected = false

--- Later calls do nothing. It calls nothing of Neovim's, so it works in a libuv callback too.
function M.connect()
  if is_connected then
    return
  end
  is_connected = true
  connect_messages()
  connect_prompt()
  connect_undo()
  connect_display()
  connect_marks()
  connect_sessions()
  connect_trace()
  connect_reload()
  connect_agent_log()
end

return M
