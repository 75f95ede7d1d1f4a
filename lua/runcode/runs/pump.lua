-- Takes the engine's messages one at a time on the main loop, updates the runs, and publishes their events.
local Run = require("runcode.runs.run")
local approval = require("runcode.runs.approval")
local events = require("runcode.runs.events")
local log = require("runcode.log")
local native = require("runcode.native")
local output = require("runcode.runs.output")
local protect = require("runcode.runs.protect")

local M = {}

--- After this long the editor gets a turn. The engine wakes us again for the rest.
local BUDGET_NS = 4e6

--- The tool calls that wait for their reply, by number.
---@type table<integer, { run?: runcode.Run, on_reply?: fun(reply: runcode.Reply) }>
M.tool_calls = {}

--- The callbacks of the engine's other slow functions, such as `locate` and `undo`, by the number that those return.
---@type table<integer, fun(value: any, problem?: string)>
M.answers = {}

--- What to do with each kind of message about a run.
---@type table<string, fun(run: runcode.Run, data: any)>
local handlers = { prompt = approval.ask, withdraw = approval.withdraw, output = output.deliver }

---@param name "RuncodeStart"|"RuncodeEnd"
---@param run runcode.Run
local function fire_autocommand(name, run)
  if not run.quiet then
    local data = { id = run.id, caller = run.caller, kind = run.kind, status = run.result and run.result.status }
    protect.call(name, vim.api.nvim_exec_autocmds, "User", { pattern = name, modeline = false, data = data })
  end
end

---@param plan runcode.Plan
function handlers.approved(run, plan)
  run.plan = plan
  log.write("run_approved", { id = run.id, sandbox = plan.sandbox, snapshot = plan.snapshot })
  events.publish("approved", run, plan)
  fire_autocommand("RuncodeStart", run)
end

function handlers.started(run, pid)
  run.pid, run.has_started = pid, true
  events.publish("started", run)
end

function handlers.step(run, step)
  run.step = step
end

---@param run runcode.Run
---@param result runcode.Result
local function finish(run, result)
  if run.carry_out and run.has_started and not protect.call("command", run.carry_out, run, result) then
    result.status, result.message = "failed", "runcode could not run it"
  end
  run.result = result
  log.write(
    "run_ended",
    { id = run.id, status = result.status, exit_code = result.exit_code, duration_ms = result.duration_ms }
  )
  events.publish("ended", run, result)
  if run.plan then
    fire_autocommand("RuncodeEnd", run)
  end
  if run.on_done then
    protect.call("on_done", run.on_done, result)
  end
end

---@param result runcode.Result
function handlers.finished(run, result)
  output.after(run, function()
    finish(run, result)
  end)
end

function handlers.closed(run)
  -- The engine may withdraw a question about a host only after this.
  approval.withdraw(run)
  output.after(run, function()
    Run.live[run.id] = nil
    native.get().forget(run.id)
  end)
end

---@param number integer
---@param reply runcode.Reply
local function deliver_reply(number, reply)
  local call = M.tool_calls[number]
  M.tool_calls[number] = nil
  log.write("tool_reply", { call = number, ok = not reply.isError })
  local function call_back()
    if call.on_reply then
      protect.call("on_reply", call.on_reply, reply)
    end
  end
  if call.run then
    output.after(call.run, call_back)
  else
    call_back()
  end
end

---@param name string
---@param id integer That of a run, or the number of a call.
---@param data any
local function dispatch(name, id, data)
  if name == "reply" then
    deliver_reply(id, data)
  elseif name == "answer" and M.answers[id] then
    local on_answer = M.answers[id]
    M.answers[id] = nil
    protect.call("command", on_answer, data[1], data[2])
  elseif handlers[name] and Run.live[id] then
    local run = Run.live[id]
    handlers[name](run, data)
    if run.on_message then
      protect.call("cli", run.on_message, name)
    end
  end
end

local function take_messages()
  if not events.has_subscribers() then
    -- The run was started through runcode.runs itself, and not an entry point. plugin/runcode.lua listens for this.
    vim.api.nvim_exec_autocmds("User", { pattern = "runcode.unconnected", modeline = false })
  end
  local deadline = vim.uv.hrtime() + BUDGET_NS
  repeat
    local name, id, data = native.get().next()
    if name then
      dispatch(name, id, data)
    end
  until not name or vim.uv.hrtime() > deadline
end

native.on_wake(take_messages)

return M
