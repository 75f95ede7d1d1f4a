-- The `key=value` arguments of :RunCode, which are the request's own fields.
local M = {}

--- Fields that the command fills in itself, or that only the Lua API can use.
local NOT_TYPED = { code = true, command = true, script = true, origin = true, on_output = true, stop_on_error = true }

--- Fields that are given once for each name, and what a name stands for.
local MAPS = { env = "variable", values = "parameter" }

local BOOLEANS = { ["true"] = true, ["false"] = false }

---@return table<string, { name: string, type: string, values?: string[] }>
local function fields()
  local by_name = {}
  for _, field in ipairs(require("runcode.native").get().request_fields()) do
    by_name[field.name] = not NOT_TYPED[field.name] and field or nil
  end
  return by_name
end

---@param request table
---@param key string
---@param value string
local function assign(request, key, value)
  local field = fields()[key] or error(("unknown argument %q"):format(key), 0)
  if MAPS[key] then
    local name, content = value:match("^([^=]+)=(.*)$")
    request[key] = request[key] or {}
    request[key][name or error(("%s needs a %s, as in %s=NAME=value"):format(key, MAPS[key], key), 0)] = content
  elseif key == "args" then
    request.args = vim.list_extend(request.args or {}, { value })
  elseif field.type == "integer" then
    request[key] = value:find("^%d+$") and tonumber(value) or error(key .. " must be a whole number", 0)
  elseif field.type == "boolean" or (key == "stdin" and BOOLEANS[value] ~= nil) then
    request[key] = BOOLEANS[value]
    if request[key] == nil then
      error(key .. " must be true or false", 0)
    end
  else
    request[key] = value
  end
end

---@param words string[]
---@param args? string[] The words after `--`.
---@return runcode.Request
function M.parse(words, args)
  local request = {}
  for _, word in ipairs(words) do
    local key, value = word:match("^([%w_]+)=(.*)$")
    assign(request, key or error(("expected key=value, not %q"):format(word), 0), value)
  end
  if args then
    request.args = vim.list_extend(request.args or {}, args)
  end
  return request
end

--- Cuts a command's arguments at the first `--`.
---@param words string[] As Neovim has split them.
---@param line? string As they were typed.
---@return string[] before
---@return string[]? after
---@return string? rest The same as `after`, with its spaces and backslashes.
function M.cut(words, line)
  for index, word in ipairs(words) do
    if word == "--" then
      local unescaped = (" " .. (line or "") .. " "):gsub("\\.", "__")
      local rest = (line or ""):sub(unescaped:match("%s%-%-()%s") or 1)
      return vim.list_slice(words, 1, index - 1), vim.list_slice(words, index + 1), vim.trim(rest)
    end
  end
  return words
end

--- The names of the live sessions.
---@return string[]
function M.sessions()
  local names = {}
  for _, activity in ipairs(require("runcode.runs").list()) do
    names[activity.title] = activity.state == "session" or names[activity.title]
  end
  return vim.tbl_keys(names)
end

---@type table<string, fun(start: string): string[]>
local VALUES = {
  session = M.sessions,
  language = function()
    return require("runcode.native").get().languages()
  end,
  kernel = function()
    return require("runcode.native").get().kernels(require("runcode.config").root())
  end,
  target = function()
    return vim.tbl_keys(require("runcode.config").get().targets)
  end,
  cwd = function(start)
    return vim.fn.getcompletion(start, "dir")
  end,
  stdin = function()
    return vim.tbl_keys(BOOLEANS)
  end,
}

--- The keys, or once `lead` has one, its values.
---@param lead string
---@return string[]
function M.complete(lead)
  local key, start = lead:match("^([%w_]+)=(.*)$")
  local field = key and fields()[key]
  if not field then
    return vim.tbl_map(function(name)
      return name .. "="
    end, vim.tbl_keys(fields()))
  end
  local values = VALUES[key] and VALUES[key](start) or field.values
  return vim.tbl_map(function(value)
    return key .. "=" .. vim.fn.escape(value, " \\")
  end, values or field.type == "boolean" and vim.tbl_keys(BOOLEANS) or {})
end

return M
