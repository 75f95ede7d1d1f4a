-- Calls a callback so that an error in it can't keep a run from ending.
local log = require("runcode.log")

local M = {}

--- Each kind of callback, and what an error message calls it.
---@enum (key) runcode.CallbackName
local LABELS = {
  on_output = "on_output",
  on_done = "on_done",
  on_reply = "on_reply",
  RuncodeStart = "RuncodeStart",
  RuncodeEnd = "RuncodeEnd",
  cli = "the link",
  command = "a command",
  completion = "completion",
  display = "the display",
  log = "the log of agents",
  prompt = "the prompt",
  reload = "reloading",
  statusline = "the statusline",
  undo = "undo",
}

---@type fun(text: string)
local report = function(text)
  vim.notify("runcode: " .. text, vim.log.levels.ERROR)
end

--- Sets how the person is told of an error in a callback.
---@param reporter fun(text: string) Called on the main loop.
function M.report_with(reporter)
  report = reporter
end

--- Like `pcall`, and also reports the error.
---@param name runcode.CallbackName
---@param callback function
---@return boolean ok
---@return any value
function M.call(name, callback, ...)
  local ok, value = pcall(callback, ...)
  if not ok then
    log.write("callback_failed", { callback = name })
    vim.schedule(function()
      report(("error in %s: %s"):format(LABELS[name], tostring(value)))
    end)
  end
  return ok, value
end

return M
