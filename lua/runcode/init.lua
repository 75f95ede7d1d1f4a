-- The public API. See `:help runcode-api`.
local M = {}

--- Sets the options. Calling it is optional, and a second call starts from the defaults again.
---@param opts? runcode.Config
function M.setup(opts)
  require("runcode.setup").apply(opts)
end

---@param kind runcode.Kind
---@return fun(request: runcode.Request, on_done?: fun(result: runcode.Result)): runcode.Run
local function executor(kind)
  return function(request, on_done)
    require("runcode.wiring").connect()
    return require("runcode.runs").start(kind, request, { caller = "user" }, on_done)
  end
end

--- Runs `request.code`, and returns at once.
M.execute_code = executor("code")

--- Runs `request.command` in the shell, and returns at once.
M.execute_command = executor("command")

--- Runs `request.script` statement by statement, and returns at once.
M.execute_script = executor("script")

--- Looks at a live session's variables, or at one value, and returns at once.
---@param inspect? runcode.Inspect
---@param on_done? fun(result: runcode.Result)
---@return runcode.Run
function M.inspect(inspect, on_done)
  require("runcode.wiring").connect()
  return require("runcode.runs").inspect(inspect or {}, on_done)
end

--- The latest run, in whatever state and from whichever caller.
---@return runcode.Run?
function M.last()
  return package.loaded["runcode.runs"] and require("runcode.runs").last() or nil
end

--- Takes back what a run with a snapshot changed, without asking. Raises an error if it can't.
---@param id integer
---@return string[] files Those that it restored or deleted, relative to the run's root.
function M.undo(id)
  require("runcode.wiring").connect()
  return require("runcode.undo").undo(id)
end

--- What is running, as text for 'statusline'. It loads nothing before the first run.
---@return string
function M.statusline()
  return package.loaded["runcode.runs"] and require("runcode.ui.status").line() or ""
end

return M
