-- The registry of tools, from which every client's adapter is made. See `:help runcode-tools`.
local config = require("runcode.config")

local M = {}

--- The tools. This does not load the native library.
---@return runcode.Tool[]
function M.list()
  local options = config.get()
  local tools = options.tools.enabled and vim.deepcopy(require("runcode.schema").get().tools) or {}
  local targets = vim.tbl_keys(options.targets)
  table.sort(targets)
  for _, tool in ipairs(tools) do
    local target = tool.inputSchema.properties.target
    -- The tools that take a folder are those that start something.
    if tool.inputSchema.properties.cwd then
      target.enum = #targets > 0 and targets or nil
      require("runcode.tools.facts").apply(tool, options)
    end
  end
  return tools
end

--- The same for a chat plugin, which hands the schemas to any provider, perhaps in strict mode. There an object must
--- list its keys, and a field is made optional by allowing null, which a list of choices would forbid again.
---@return runcode.Tool[]
function M.list_for_chat()
  local tools = M.list()
  for _, tool in ipairs(tools) do
    local fields = tool.inputSchema.properties or {}
    if fields.env then
      local description = "Environment variables to add, each as NAME=value."
      fields.env = { type = "array", items = { type = "string" }, description = description }
    end
    if fields.permissions then
      local description = fields.permissions.description .. " Each item is hosts=HOST, write=PATH or unsandboxed."
      fields.permissions = { type = "array", items = { type = "string" }, description = description }
    end
    for _, field in pairs(fields) do
      if field.enum then
        field.description = ("%s One of: %s."):format(field.description, table.concat(field.enum, ", "))
        field.enum = nil
      end
    end
  end
  return tools
end

--- Calls a tool as an agent, and returns at once. `on_reply` runs once, later, on the main loop;
--- whatever is wrong with the call is a reply too.
---@param name string
---@param arguments? table
---@param on_reply? fun(reply: runcode.Reply)
---@param folder? string Where the caller is, if not at the project root.
---@return runcode.Call
function M.call(name, arguments, on_reply, folder)
  if on_reply ~= nil and not vim.is_callable(on_reply) then
    error("runcode: on_reply: must be a function", 0)
  end
  require("runcode.wiring").connect()
  return require("runcode.runs.tool_call").start(name, arguments, on_reply, folder)
end

--- A reply for a client that takes only text.
---@param reply runcode.Reply
---@return string
function M.as_text(reply)
  local pictures = #reply.content - 1
  local note = pictures > 0 and ("\nThe person can see its pictures (%d); you can't."):format(pictures) or ""
  return reply.content[1].text .. note
end

return M
