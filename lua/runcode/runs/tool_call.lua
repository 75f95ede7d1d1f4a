-- Starts a call of one of the engine's tools, for a chat plugin or for the CLI.
local config = require("runcode.config")
local log = require("runcode.log")
local native = require("runcode.native")
local pump = require("runcode.runs.pump")
local runs = require("runcode.runs")

local M = {}

--- An MCP tool result.
---@class runcode.Reply
---@field content { type: "text"|"image", text?: string, data?: string, mimeType?: string }[]
---@field isError boolean

---@class runcode.Call
---@field run? runcode.Run The run that it started, if any.
---@field cancel fun() Stops it. The reply still comes.

--- The display of an agent's runs on pipes. They have no place in a buffer, so only the split can show them.
---@return runcode.DisplayName
function M.display()
  return config.get().display == "none" and "none" or "scratch"
end

---@param name string
---@param arguments any
---@param on_reply? fun(reply: runcode.Reply)
---@param folder? string
---@return runcode.Call
local function submit(name, arguments, on_reply, folder)
  -- The person may have to type into a terminal, so it is shown whatever the option says.
  local wants_terminal = type(arguments) == "table" and arguments.tty == true
  local engine, display = native.get(), name == "inspect" and "none" or wants_terminal and "terminal" or M.display()
  local context = runs.caller_context("agent", config.root(), display)
  context.folder = folder
  local number, started = engine.call_tool(name, arguments, context)
  local run = started and runs.register(vim.tbl_extend("error", started, { caller = "agent", display_name = display }))
  log.write("tool_call", { tool = name, call = number, id = run and run.id })
  pump.tool_calls[number] = { run = run, on_reply = on_reply }
  return {
    run = run,
    cancel = function()
      engine.cancel_call(number)
    end,
  }
end

--- Returns at once. `on_reply` runs once, later, on the main loop; whatever is wrong with the call is a reply too.
---@param name string
---@param arguments? table
---@param on_reply? fun(reply: runcode.Reply)
---@param folder? string Where the caller is, if not at the project root.
---@return runcode.Call
function M.start(name, arguments, on_reply, folder)
  local ok, call = pcall(submit, tostring(name), arguments, on_reply, folder)
  if ok then
    return call
  end
  log.write("tool_call_failed", { tool = name })
  if on_reply then
    local text = vim.json.encode({ output = "", error = tostring(call), status = "invalid" })
    vim.schedule_wrap(on_reply)({ content = { { type = "text", text = text } }, isError = true })
  end
  return { cancel = function() end }
end

return M
