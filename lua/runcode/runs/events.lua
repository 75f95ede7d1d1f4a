-- The events of all runs, for the layers above to subscribe to. runcode.wiring has the subscribers.
local protect = require("runcode.runs.protect")

local M = {}

---@alias runcode.RunEvent
---| "approved" # The gate has let it through. Its data is the `runcode.Plan`.
---| "started" # Its code has begun.
---| "frame" # Lines for a scratch or inline display, as a `runcode.Frame`. May follow "ended".
---| "bytes" # Raw output for a terminal display, as a string. May follow "ended".
---| "ended" # Its data is the `runcode.Result`. Comes once for each run, approved or not, before its `on_done`.

---@type table<runcode.RunEvent, { name: runcode.CallbackName, callback: function }[]>
local subscribers = { approved = {}, started = {}, frame = {}, bytes = {}, ended = {} }

--- Subscribers are called on the main loop, in the order in which they subscribed.
---@param event runcode.RunEvent
---@param name runcode.CallbackName What to call the subscriber if it raises an error.
---@param callback fun(run: runcode.Run, data: any)
function M.subscribe(event, name, callback)
  table.insert(subscribers[event], { name = name, callback = callback })
end

---@return boolean
function M.has_subscribers()
  return #subscribers.ended > 0
end

--- An error in one subscriber is reported, and the others are still called.
---@param event runcode.RunEvent
---@param run runcode.Run
---@param data any
function M.publish(event, run, data)
  for _, subscriber in ipairs(subscribers[event]) do
    protect.call(subscriber.name, subscriber.callback, run, data)
  end
end

return M
