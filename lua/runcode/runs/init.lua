-- Starting runs, and finding those that are going on.
local Run = require("runcode.runs.run")
local config = require("runcode.config")
local native = require("runcode.native")

local M = {}

---@type runcode.Run?
local last

---@param caller runcode.Caller
---@param display? string
---@return runcode.native.Setting
function M.setting(caller, display)
  local server = vim.v.servername
  return {
    caller = caller,
    root = config.root(),
    server = server ~= "" and server or nil,
    frames = display == "scratch" or display == "inline",
    bytes = display == "terminal",
  }
end

--- Makes the handle for a run that the engine has taken.
---@param fields table
---@return runcode.Run
function M.adopt(fields)
  local run = Run.new(fields)
  if not run.quiet then
    last = run
  end
  return run
end

---@param name string
---@param value any
local function check_callback(name, value)
  if value ~= nil and not vim.is_callable(value) then
    error(("runcode: %s: must be a function"):format(name), 0)
  end
end

---@class runcode.From
---@field caller runcode.Caller
---@field source? any
---@field quiet? boolean
---@field folder? string Where the caller is, if not at the project root.
---@field raw? boolean The caller reads the raw output, and the program waits for that.
---@field display? runcode.DisplayName In place of the request's, which still decides on a PTY.

--- Sends a request through the gate. Raises an error that names the field if it is invalid.
---@param kind runcode.Kind
---@param request runcode.Request
---@param from runcode.From
---@param on_done? fun(result: runcode.Result)
---@return runcode.Run
function M.start(kind, request, from, on_done)
  if type(request) ~= "table" then
    error(("runcode: request: must be a table with a %s field"):format(kind), 0)
  end
  check_callback("on_output", request.on_output)
  check_callback("on_done", on_done)
  local fields = {}
  for name, value in pairs(request) do
    fields[name] = value
  end
  local setting = M.setting(from.caller, from.display or request.display)
  setting.folder, setting.raw = from.folder, from.raw
  setting.text, fields.on_output = request.on_output ~= nil, nil
  local id, problem = native.get().submit(kind, fields, setting)
  if not id then
    error("runcode: " .. problem, 0)
  end
  fields.on_output = request.on_output
  return M.adopt({
    id = id,
    kind = kind,
    request = fields,
    caller = from.caller,
    source = from.source,
    quiet = from.quiet,
    display_name = from.display or request.display,
    on_done = on_done,
  })
end

--- A run that is going on, or that has left something behind.
---@param id integer
---@return runcode.Run?
function M.get(id)
  return Run.live[id]
end

--- The most recent run, in whatever state.
---@return runcode.Run?
function M.last()
  return last
end

---@return runcode.Activity[]
function M.list()
  return native.loaded() and native.get().list() or {}
end

--- Stops one entry of the list, or all but live interpreters.
---@param id? integer
---@return integer count
function M.stop(id)
  return native.loaded() and native.get().stop(id) or 0
end

--- Ends sessions and kernels, so that the next run in each starts a new one.
---@param name? string Default: all.
---@param language? string Default: any.
---@return integer count
function M.reset(name, language)
  return native.loaded() and native.get().reset(name, language) or 0
end

return M
