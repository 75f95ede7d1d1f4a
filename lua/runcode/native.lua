-- Loads the native library and starts its engine, on first use.
local config = require("runcode.config")
local log = require("runcode.log")

local M = {}

--- Who asks from where, and in which forms the output is wanted.
---@class runcode.CallerContext
---@field caller runcode.Caller
---@field root string
---@field folder? string Where the caller is, if not at the root.
---@field server? string The editor's address.
---@field columns? integer The width of the window for its output.
---@field replaces? integer
---@field in_editor? boolean
---@field text? boolean
---@field frames? boolean
---@field bytes? boolean
---@field raw? boolean

---@class runcode.native.CallRun
---@field id integer
---@field kind runcode.Kind
---@field request runcode.Request
---@field background boolean
---@field quiet boolean
---@field is_look boolean

--- What kind of error it is, for code that has to decide. The message is only for people.
---@class runcode.Failure
---@field kind "invalid"|"too_large"|"input_full"|"unavailable"
---@field field? string The path of the field that is wrong.

--- A function that fails gives nil, a message and a `runcode.Failure`. A slow one returns a number, under which
--- its values come later, in an "answer" message.
---@class runcode.Native
---@field configure fun(options: table): true?, string?
---@field options fun(): string As JSON.
---@field languages fun(): string[]
---@field kernels fun(root: string): string[]
---@field reset fun(name?: string, language?: string): integer
---@field language fun(name: string): { name: string, toolchain: string, sessions: boolean, far_sessions: boolean }?
---@field kernel_language fun(name: string, root: string): string?
---@field list fun(): runcode.Activity[]
---@field history fun(): runcode.HistoryEntry[]?, string?
---@field recorded_request fun(entry: runcode.HistoryEntry): runcode.Request?, string?
---@field grants fun(): runcode.Grant[]?, string?
---@field revoke fun(grant: runcode.Grant): true?, string?
---@field idle_sandbox_entries fun(caller: runcode.CallerContext): { option: string, entry: string, reason: string }[]?
---@field describe fun(judged: table, is_dry_run: boolean): runcode.Description?, number: integer? Slow if large.
---@field stop fun(id?: integer): integer
---@field answer fun(id: integer, answer: runcode.Answer)
---@field next fun(): name: string?, id: integer, data: any
---@field shutdown fun()
---@field submit fun(kind: runcode.Kind, request: table, caller: runcode.CallerContext): integer?, string?, runcode.Failure?
---@field submit_all fun(entries: { [1]: table, [2]: runcode.CallerContext }[]): integer[]?, string?
---@field inspect fun(inspect: table, caller: runcode.CallerContext): { id: integer, request: runcode.Request }?, string?
---@field write fun(id: integer, text?: string): true?, string?, runcode.Failure?
---@field when_writable fun(id: integer, bytes: integer): number: integer
---@field signal fun(id: integer, name: string): true?, string?, runcode.Failure?
---@field blames_sandbox fun(id: integer): boolean Whether its result says that the sandbox probably made it fail.
---@field lift_timeout fun(id: integer)
---@field resize fun(id: integer, columns: integer, rows: integer)
---@field forget fun(id: integer)
---@field text fun(id: integer): { [1]: runcode.Stream, [2]: string }[], boolean
---@field bytes fun(id: integer): string, boolean
---@field raw fun(id: integer): { [1]: runcode.Stream, [2]: string }[], boolean
---@field frame fun(id: integer): runcode.Frame?, more: boolean, replaces: boolean?, parts: runcode.StyledPart[]
---@field call_tool fun(name: string, arguments: any, caller: runcode.CallerContext): integer, runcode.native.CallRun?
---@field cancel_call fun(number: integer)
---@field watch fun(buf: integer, request: runcode.Request, caller: runcode.CallerContext): integer?, string?
---@field end_watch fun(buf: integer)
---@field text_limit fun(): integer The most bytes of code, and of the buffer around it.
---@field is_text fun(text: string): boolean Whether it is UTF-8 without NUL, as the engine needs.
---@field fences fun(text: string): runcode.Fence[]
---@field fence_code fun(fence: string, language?: string): string?
---@field cells fun(text: string, language?: string): runcode.Cell[]
---@field locate fun(language: string?, text: string, line: integer, column: integer): number: integer
---@field undoable fun(): integer[]
---@field snapshot fun(id: integer): runcode.Snapshot?, string?
---@field diff fun(id: integer): number: integer
---@field combined_diff fun(ids: integer[]): number: integer
---@field undo fun(id: integer, spared: string[]): number: integer
---@field finish_undos fun(): number: integer
---@field undo_progress fun(): percent: integer?

--- What must outlive this module, which a reload may drop. mlua keeps the coroutine that
--- loaded the library, so that has to be one of our own that is never collected.
---@type { coroutine?: thread, open?: function }
local kept = debug.getregistry()["runcode.native"] or {}
debug.getregistry()["runcode.native"] = kept

---@type runcode.Native?
local engine

--- Takes the engine's messages.
---@type fun()?
local listener

---@param library string
---@return function
local function load_library(library)
  local entry, outcome = package.loadlib(library, "luaopen_runcode_native")
  if entry then
    kept.coroutine = coroutine.create(entry)
    outcome = select(2, coroutine.resume(kept.coroutine))
  end
  if type(outcome) ~= "function" then
    error(("runcode: the native library did not load (%s). Run :RunCode build"):format(outcome), 0)
  end
  package.loaded.runcode_native = outcome
  return outcome
end

--- Makes the socket that the engine writes to when it has messages, and that it closes when it ends.
---@return integer socket
local function wake_socket()
  local pair, problem = vim.uv.socketpair(nil, nil, { nonblock = true }, { nonblock = true })
  if not pair then
    error(("runcode: the engine can't start without a socket pair (%s)"):format(problem), 0)
  end
  -- On Windows libuv takes a socket only as a TCP handle. Elsewhere that serves for any stream.
  local reader = assert(vim.uv.new_tcp())
  assert(reader:open(pair[1]))
  reader:read_start(function(_, bytes)
    if not bytes then
      reader:close()
    elseif listener then
      vim.schedule(listener)
    end
  end)
  return pair[2]
end

---@param started runcode.Native
local function end_with_editor(started)
  vim.api.nvim_create_autocmd("VimLeave", {
    desc = "runcode: stop every run",
    callback = function()
      started.shutdown()
    end,
  })
end

---@return boolean
function M.loaded()
  return engine ~= nil
end

--- Sets what is called, on the main loop, when the engine has messages.
---@param callback fun()
function M.on_wake(callback)
  listener = callback
  -- The engine wakes the editor only for the first of its unread messages, and that may have come already.
  if engine then
    vim.schedule(callback)
  end
end

--- Loads the library and starts its engine.
---@param progress { stage: "locate"|"load"|"start" } Is set to how far it got, for the log.
---@return runcode.Native
local function start(progress)
  local paths = require("runcode.install").locate()
  progress.stage = "load"
  kept.open = kept.open or load_library(paths.library)
  progress.stage = "start"
  local host = { nvim = vim.uv.exepath(), state = config.state_folder() }
  local started, problem = kept.open(config.for_engine(config.get()), host, paths.supervisor, wake_socket())
  if not started then
    error("runcode: " .. problem, 0)
  end
  return started
end

--- The engine. Raises a message that says what to do if there is none to be had.
---@return runcode.Native
function M.get()
  if engine then
    return engine
  end
  local began, progress = vim.uv.hrtime(), { stage = "locate" }
  local ok, started = pcall(start, progress)
  log.write("library_load", { ok = ok, stage = progress.stage, duration_ms = (vim.uv.hrtime() - began) / 1e6 })
  if not ok then
    error(started, 0)
  end
  engine = started
  if vim.in_fast_event() then
    vim.schedule_wrap(end_with_editor)(started)
  else
    end_with_editor(started)
  end
  return started
end

return M
