-- Puts the tools in claudecode.nvim's registry. plugin/runcode.lua loads this with that plugin.
local tools = require("runcode.tools")

local M = {}

--- claudecode.nvim has no hook for a client that goes away, so calls look for themselves.
local WATCH_MS = 200

--- Its handlers that wait for an answer. Holding a coroutine also keeps its name unique.
---@type table<thread, { call: runcode.Call, client: table? }>
local pending = {}

--- What we have registered, by name.
---@type table<string, function>
local ours = {}

---@return table?
local function server()
  -- While it is being loaded this is a placeholder.
  local loaded = package.loaded["claudecode.server.init"]
  return type(loaded) == "table" and loaded or nil
end

--- The functions that answer its waiting handlers.
---@return table<string, fun(reply: runcode.Reply)>
local function senders()
  -- selene: allow(global_usage)
  return rawget(_G, "claude_deferred_responses") or {}
end

--- Handlers are not told their request's id, but the function that answers one has it.
---@param handler thread
---@return any
local function request_id(handler)
  local sender = senders()[tostring(handler)]
  for index = 1, sender and debug.getinfo(sender, "u").nups or 0 do
    local _, value = debug.getupvalue(sender, index)
    if type(value) == "table" and rawget(value, "coroutine") == handler then
      return value.id
    end
  end
end

---@param client table
---@param params { requestId?: any }
local function on_cancelled(client, params)
  for handler, waiting in pairs(pending) do
    local id = request_id(handler)
    if waiting.client == client and (id == nil or id == params.requestId) then
      waiting.call.cancel()
    end
  end
end

---@type function?
local listener

--- It ignores cancellations, and forgets a handler for them each time that it starts.
local function listen_for_cancels()
  local handlers = vim.tbl_get(server() or {}, "state", "handlers") or {}
  local previous = handlers["notifications/cancelled"]
  if previous == nil or previous ~= listener then
    listener = function(client, params)
      on_cancelled(client, params)
      return previous and previous(client, params)
    end
    handlers["notifications/cancelled"] = listener
  end
end

--- Cancels a call once its client has disconnected, or the server has stopped.
---@param handler thread
local function watch(handler)
  vim.defer_fn(function()
    local waiting = pending[handler]
    local socket = waiting and waiting.client and waiting.client.tcp_handle
    if socket and socket:is_closing() then
      waiting.call.cancel()
    elseif waiting then
      watch(handler)
    end
  end, WATCH_MS)
end

---@param name string
---@return fun(arguments: table, client: table?)
local function handler_for(name)
  return function(arguments, client)
    local handler = coroutine.running()
    listen_for_cancels()
    local call = tools.call(name, arguments, function(reply)
      local send = senders()[tostring(handler)]
      pending[handler], senders()[tostring(handler)] = nil, nil
      if send then
        send(reply)
      end
    end)
    pending[handler] = { call = call, client = client }
    watch(handler)
    coroutine.yield()
  end
end

--- Makes its registry match our options, and tells any connected client.
function M.sync()
  -- Without `.init` this would be a second copy of the module, which nobody reads.
  local registry = package.loaded["claudecode.tools.init"]
  for name, handler in pairs(ours) do
    if registry.tools[name] and registry.tools[name].handler == handler then
      registry.tools[name] = nil
    end
  end
  ours = {}
  for _, tool in ipairs(tools.list()) do
    ours[tool.name] = handler_for(tool.name)
    registry.register({
      name = tool.name,
      schema = { description = tool.description, inputSchema = tool.inputSchema },
      handler = ours[tool.name],
      requires_coroutine = true,
    })
  end
  local running = server()
  if running then
    running.broadcast("notifications/tools/list_changed")
  end
end

return M
