-- Takes the engine's news, one message at a time, on the main loop.
local Run = require("runcode.runs.run")
local native = require("runcode.native")
local output = require("runcode.runs.output")
local protect = require("runcode.runs.protect")

local M = {}

--- After this long the editor gets a turn. The engine wakes us again for the rest.
local BUDGET_NS = 4e6

--- The tool calls that wait for their reply, by number.
---@type table<integer, { run?: runcode.Run, on_reply?: fun(reply: runcode.Reply) }>
M.calls = {}

--- Who waits for the answer to another question, by number.
---@type table<integer, fun(value: any, problem?: string)>
M.answers = {}

---@type table<string, fun(run: runcode.Run, data: any)>
local handlers = {}

---@param name string
---@param run runcode.Run
local function announce(name, run)
  local data = { id = run.id, caller = run.caller, kind = run.kind, status = run.result and run.result.status }
  protect(name, vim.api.nvim_exec_autocmds, "User", { pattern = name, modeline = false, data = data })
end

---@param prompt runcode.Prompt
function handlers.prompt(run, prompt)
  local answered = false
  ---@param answer runcode.Answer
  local function on_answer(answer)
    -- A late second answer must not reach the run's next prompt.
    if not answered then
      answered, run.withdraw = true, nil
      -- So that running it again keeps what the person added.
      if answer.answer == "include_work" then
        run.request.include = "all"
      elseif answer.values then
        run.request.values = vim.tbl_extend("force", run.request.values or {}, answer.values)
      end
      native.get().answer(run.id, answer)
    end
  end
  if #vim.api.nvim_list_uis() == 0 then
    return on_answer({ answer = "nobody" })
  end
  local ok, withdraw = protect("the prompt", function()
    return require("runcode.ui.prompt").ask(prompt, on_answer)
  end)
  if not ok then
    on_answer({ answer = "refuse" })
  elseif not answered then
    run.withdraw = withdraw
  end
end

function handlers.withdraw(run)
  local withdraw = run.withdraw
  run.withdraw = nil
  if withdraw then
    protect("the prompt", withdraw)
  end
end

---@param plan runcode.Plan
function handlers.approved(run, plan)
  run.plan = plan
  if plan.snapshot then
    protect("undo", require("runcode.undo").watch, run)
  end
  if run.quiet then
    return
  end
  local name = run.display_name
  if name == "scratch" or name == "terminal" or name == "inline" then
    protect("the display", function()
      run.display = require("runcode.ui.display").open(run, name --[[@as "scratch"|"terminal"|"inline"]])
    end)
  end
  protect("the statusline", function()
    require("runcode.ui.status").changed()
  end)
  announce("RuncodeStart", run)
end

function handlers.started(run, pid)
  run.pid = pid
end

function handlers.step(run, step)
  run.step = step
end

handlers.output = output.deliver

---@param run runcode.Run
---@param result runcode.Result
local function finish(run, result)
  run.result = result
  if run.plan and run.plan.snapshot then
    require("runcode.undo").unwatch(run)
  end
  if run.display then
    protect("the display", run.display.finish, run.display, result)
  end
  if not run.quiet then
    protect("the display", function()
      require("runcode.ui.display").ended(run)
    end)
    if run.plan then
      protect("reloading", require("runcode.reload").changed_buffers)
      announce("RuncodeEnd", run)
    end
  end
  if run.on_done then
    protect("on_done", run.on_done, result)
  end
end

---@param result runcode.Result
function handlers.finished(run, result)
  output.after(run, function()
    finish(run, result)
  end)
end

function handlers.closed(run)
  output.after(run, function()
    Run.live[run.id] = nil
    native.get().forget(run.id)
  end)
end

---@param number integer
---@param reply runcode.Reply
local function reply_to(number, reply)
  local call = M.calls[number]
  M.calls[number] = nil
  local function answer()
    if call.on_reply then
      protect("on_reply", call.on_reply, reply)
    end
  end
  if call.run then
    output.after(call.run, answer)
  else
    answer()
  end
end

function M.run()
  local deadline = vim.uv.hrtime() + BUDGET_NS
  repeat
    local name, id, data = native.get().next()
    if name == "reply" then
      reply_to(id, data)
    elseif name == "answer" and M.answers[id] then
      local on_answer = M.answers[id]
      M.answers[id] = nil
      protect("a command", on_answer, data[1], data[2])
    elseif handlers[name] and Run.live[id] then
      local run = Run.live[id]
      handlers[name](run, data)
      if run.on_news then
        protect("the link", run.on_news, name)
      end
    end
  until not name or vim.uv.hrtime() > deadline
end

return M
