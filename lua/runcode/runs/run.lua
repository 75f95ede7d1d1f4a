-- The handle that a caller gets for a run.
local native = require("runcode.native")

---@class runcode.Run
---@field id integer
---@field kind runcode.Kind
---@field request runcode.Request
---@field caller runcode.Caller
---@field source? any Whatever the starter wants to remember of where the code came from.
---@field background? boolean A tool call that may be answered before its end.
---@field allowed_hosts? string[] Those that the person allowed while it ran.
---@field quiet? boolean An internal run, such as a health check: no display, no autocommand, and never `last`.
---@field is_look? boolean It inspects a session. It has no display, and is never `last`.
---@field plan? runcode.Plan Once it is approved.
---@field has_started? boolean
---@field pid? integer Once it has started, if it runs on this machine.
---@field step? { [1]: integer, [2]: integer } A script's statement, and of how many.
---@field result? runcode.Result Once it has ended.
---@field display_name? runcode.DisplayName
---@field display? runcode.Display Set and used by the subscribers.
---@field on_done? fun(result: runcode.Result)
---@field carry_out? fun(run: runcode.Run, result: runcode.Result) Runs its code in this editor, and completes the result.
---@field is_lifted? boolean Its timeout has been lifted.
---@field on_message? fun(name: string) Called after each of the engine's messages about it.
---@field in_output? boolean Its `on_output` is running, and its result comes only after that.
---@field open_prompt? runcode.OpenPrompt While it waits for the person's answer.
local Run = {}
Run.__index = Run

--- The runs that the engine may still send messages about, by id.
---@type table<integer, runcode.Run>
Run.live = {}

--- `vim.wait` needs a limit.
local LONG_WAIT_MS = 60000
--- How often `wait` looks for a key while the run's prompt is open.
local KEY_POLL_MS = 10
--- The reason that `vim.wait` gives after CTRL-C.
local INTERRUPTED = -2

---@param fields table
---@return runcode.Run
function Run.new(fields)
  local run = setmetatable(fields, Run)
  local on_output = run.request.on_output
  if on_output then
    run.request.on_output = function(...)
      run.in_output = true
      local ok, problem = pcall(on_output, ...)
      run.in_output = nil
      if not ok then
        error(problem, 0)
      end
    end
  end
  Run.live[run.id] = run
  return run
end

--- Waits for the result, and reads the answer to its prompt meanwhile. CTRL-C cancels the run.
---@param ms? integer Give up after this long, and return nil.
---@return runcode.Result?
function Run:wait(ms)
  if ms ~= nil and (type(ms) ~= "number" or ms ~= ms or ms < 0) then
    error("runcode: wait: takes a number of milliseconds, or nothing", 0)
  elseif self.in_output and not ms and not self.result then
    error("runcode: wait: this would never end, as the run's own on_output is waiting", 0)
  end
  local deadline = vim.uv.hrtime() / 1e6 + (ms or math.huge)
  local function ended()
    return self.result ~= nil
  end
  local function ended_or_asking()
    return self.result ~= nil or self.open_prompt ~= nil
  end
  while not self.result do
    local left = math.max(0, math.ceil(math.min(deadline - vim.uv.hrtime() / 1e6, LONG_WAIT_MS)))
    local _, reason
    if self.open_prompt then
      local problem = self.open_prompt.read_key()
      if problem and not ms then
        error("runcode: wait: this would never end, as " .. problem, 0)
      end
      _, reason = vim.wait(math.min(left, KEY_POLL_MS), ended)
    else
      _, reason = vim.wait(left, ended_or_asking)
    end
    if reason == INTERRUPTED then
      self:cancel()
    elseif left == 0 then
      break
    end
  end
  return self.result
end

--- Withdraws it, stops it, or ends what it left behind.
function Run:cancel()
  native.get().stop(self.id)
end

--- Lets it go on past its timeout.
function Run:lift_timeout()
  self.is_lifted = true
  native.get().lift_timeout(self.id)
end

--- Gives the program input, or with nil ends its input.
---@param text? string
---@return boolean taken
---@return string? problem
function Run:write(text)
  if text ~= nil and type(text) ~= "string" then
    error("runcode: write: takes text, or nil to end the input", 0)
  end
  local taken, problem = native.get().write(self.id, text)
  return taken == true, problem
end

--- Sends a signal, such as "SIGINT", to the program's process group.
---@param name string
---@return boolean sent
---@return string? problem
function Run:signal(name)
  local sent, problem, failure = native.get().signal(self.id, tostring(name))
  if failure and failure.kind == "invalid" then
    error("runcode: " .. problem, 0)
  end
  return sent == true, problem
end

--- Sets the size of its terminal.
---@param columns integer
---@param rows integer
function Run:resize(columns, rows)
  native.get().resize(self.id, columns, rows)
end

return Run
