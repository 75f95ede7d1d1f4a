-- Starting runs, and finding those that are going on.
local Run = require("runcode.runs.run")
local config = require("runcode.config")
local log = require("runcode.log")
local native = require("runcode.native")

-- Loading the pump makes it listen to the engine.
require("runcode.runs.pump")

local M = {}

---@type runcode.Run?
local last

--- What the engine needs to know of a caller, besides the request.
---@param caller runcode.Caller
---@param root string
---@param display? string
---@return runcode.CallerContext
function M.caller_context(caller, root, display)
  local server = vim.v.servername
  return {
    caller = caller,
    root = root,
    server = server ~= "" and server or nil,
    frames = display == "scratch" or display == "inline",
    bytes = display == "terminal",
  }
end

--- Makes the handle for a run that the engine has accepted.
---@param fields table
---@return runcode.Run
function M.register(fields)
  local run = Run.new(fields)
  if not run.quiet and not run.is_look then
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

--- Who starts a run, and how they want to follow it.
---@class runcode.StartOptions
---@field caller runcode.Caller
---@field source? any
---@field quiet? boolean
---@field folder? string Where the caller is, if not at the project root.
---@field columns? integer The width of the window for its output.
---@field replaces? integer A run to stop once this one is approved.
---@field carry_out? fun(run: runcode.Run, result: runcode.Result) Runs the code in this editor, in place of a process.
---@field raw? boolean The caller reads the raw output, and the program waits for that.
---@field display? runcode.DisplayName In place of the request's, which still decides on a PTY.

--- Sends a request through the gate, unless the engine refuses it at once.
---@param kind runcode.Kind
---@param request runcode.Request
---@param options runcode.StartOptions
---@param on_done? fun(result: runcode.Result)
---@return runcode.Run? run, string? problem, runcode.Failure? failure
function M.try_start(kind, request, options, on_done)
  if type(request) ~= "table" then
    error(("runcode: request: must be a table with a %s field"):format(kind), 0)
  end
  check_callback("on_output", request.on_output)
  check_callback("on_done", on_done)
  local display = options.display or request.display
  local root, no_root = config.try_root()
  if not root then
    return nil, no_root, { kind = "invalid", field = "root" }
  end
  local context = M.caller_context(options.caller, root, display)
  context.folder, context.raw, context.columns = options.folder, options.raw, options.columns
  context.text, context.replaces, context.in_editor =
    request.on_output ~= nil, options.replaces, options.carry_out ~= nil

  -- The engine gets a copy without the callback, and the handle keeps that copy.
  local fields = {}
  for name, value in pairs(request) do
    fields[name] = value
  end
  fields.on_output = nil
  local id, problem, failure = native.get().submit(kind, fields, context)
  if not id then
    log.write("submit_failed", { kind = kind, caller = options.caller })
    return nil, problem, failure
  end
  local text = fields[kind]
  local bytes = type(text) == "string" and #text or nil
  log.write("submit", { id = id, kind = kind, caller = options.caller, display = display, bytes = bytes })
  fields.on_output = request.on_output
  return M.register({
    id = id,
    kind = kind,
    request = fields,
    caller = options.caller,
    source = options.source,
    quiet = options.quiet,
    display_name = display,
    on_done = on_done,
    carry_out = options.carry_out,
  })
end

--- The same, but an invalid request raises an error that names the field.
---@param kind runcode.Kind
---@param request runcode.Request
---@param options runcode.StartOptions
---@param on_done? fun(result: runcode.Result)
---@return runcode.Run
function M.start(kind, request, options, on_done)
  local run, problem = M.try_start(kind, request, options, on_done)
  return run or error("runcode: " .. problem, 0)
end

--- Starts the person's requests for code behind one prompt. They run in turn, until one does not succeed.
---@param entries { request: runcode.Request, options: runcode.StartOptions }[]
---@return runcode.Run[]
function M.start_all(entries)
  local root = config.root()
  local ids, problem = native.get().submit_all(vim.tbl_map(function(entry)
    local context = M.caller_context("user", root, entry.request.display)
    context.columns, context.replaces = entry.options.columns, entry.options.replaces
    return { entry.request, context }
  end, entries))
  local runs = {}
  for index, id in ipairs(ids or error("runcode: " .. problem, 0)) do
    local request, source = entries[index].request, entries[index].options.source
    log.write("submit", { id = id, kind = "code", caller = "user", display = request.display, bytes = #request.code })
    runs[index] = M.register({
      id = id,
      kind = "code",
      request = request,
      caller = "user",
      source = source,
      display_name = request.display,
    })
  end
  return runs
end

--- Starts the person's inspection of a session. An invalid one raises an error that names the field.
---@param inspect runcode.Inspect
---@param on_done? fun(result: runcode.Result, run: runcode.Run)
---@return runcode.Run
function M.inspect(inspect, on_done)
  if type(inspect) ~= "table" then
    error("runcode: request: must be a table", 0)
  end
  check_callback("on_done", on_done)
  local started, problem = native.get().inspect(inspect, M.caller_context("user", config.root()))
  started = started or error("runcode: " .. problem, 0)
  local run =
    M.register(vim.tbl_extend("error", started, { kind = "code", caller = "user", quiet = true, is_look = true }))
  run.on_done = on_done and function(result)
    on_done(result, run)
  end
  return run
end

--- Starts one run of a watched buffer. An invalid request raises an error that names the field.
---@param buf integer
---@param request runcode.Request
---@param source table
---@param on_done fun(result: runcode.Result, run: runcode.Run)
---@return runcode.Run
function M.watch(buf, request, source, on_done)
  local id, problem = native.get().watch(buf, request, M.caller_context("user", config.root()))
  id = id or error("runcode: " .. problem, 0)
  local run = M.register({ id = id, kind = "code", request = request, caller = "user", source = source, quiet = true })
  run.on_done = function(result)
    on_done(result, run)
  end
  return run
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

--- Stops one entry of `list`, or without an id all of them except sessions and kernels.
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
