-- Follows the timers, processes and scheduled functions that a session's run starts, and where they print.
local C, copy_of = ...
local uv = vim.uv

local M = {}

--- What the current run waits for, each with a test of whether it is still to come.
---@type table<any, fun(work: any): boolean?>
local pending = {}
--- The `pending` of the run that the running code descends from.
local owner = pending

---@return integer[]
local function copy_streams()
  return { copy_of(1), copy_of(2) }
end

local idle_streams = copy_streams()

--- Wraps a callback so that, if it fires during a later run, its output does not go to that run.
---@generic T
---@param callback T
---@return T
local function owned(callback)
  local run = owner
  if not vim.is_callable(callback) then
    return callback
  end
  return function(...)
    local outer, streams = owner, run ~= pending and copy_streams() or {}
    for fd in ipairs(streams) do
      C.runcode_dup2(idle_streams[fd], fd)
    end
    owner = run
    local ok, problem = pcall(callback, ...)
    owner = outer
    if not ok then
      io.stderr:write(tostring(problem), "\n")
    end
    for fd, copy in ipairs(streams) do
      C.runcode_dup2(copy, fd)
      C.runcode_close(copy)
    end
  end
end

--- Like `owned`, for a callback that is called once. The run waits for that.
---@param callback any
local function awaited(callback)
  if not vim.is_callable(callback) then
    return callback
  end
  local run, call = owner, owned(callback)
  run[call] = vim.is_callable
  return function(...)
    run[call] = nil
    call(...)
  end
end

function M.install()
  local schedule, system, timer = vim.schedule, vim.system, assert(uv.new_timer())
  local methods, start = getmetatable(timer).__index, timer.start
  timer:close()
  rawset(vim, "schedule", function(callback)
    return schedule(awaited(callback))
  end)
  rawset(vim, "system", function(command, options, on_exit)
    if type(options) == "function" then
      options, on_exit = nil, options
    end
    options = options
      and vim.tbl_extend("force", options, { stdout = owned(options.stdout), stderr = owned(options.stderr) })
    return system(command, options, awaited(on_exit))
  end)
  function methods.start(self, timeout, interval, callback)
    owner[self] = function()
      return not self:is_closing() and self:is_active()
    end
    return start(self, timeout, interval, owned(callback))
  end
end

function M.begin_run()
  pending = {}
  owner = pending
end

--- Whether the run has nothing to wait for.
---@return boolean
function M.is_idle()
  for work, is_to_come in pairs(pending) do
    if is_to_come(work) then
      return false
    end
  end
  return true
end

return M
