-- The `key=value` arguments of :RunCode, which are the request's own fields.
local did_you_mean = require("runcode.suggestion")
local duration = require("runcode.duration")
local schema = require("runcode.schema")

local M = {}

local BOOLEANS = { ["true"] = true, ["false"] = false }

--- For each shape of field, what its value becomes when `typed` is given for it. `earlier` is its value so far.
---@type table<string, fun(key: string, typed: string, earlier: any): any>
local READERS = {}

function READERS.text(_, typed)
  return typed
end

-- The engine checks a choice, and names the others if it is wrong.
READERS.choice = READERS.text

function READERS.integer(key, typed)
  if key:find("_ms$") then
    return duration.parse(typed) or error(("%s must be a whole number of %s"):format(key, duration.EXPECTED), 0)
  end
  return typed:find("^%d+$") and tonumber(typed) or error(key .. " must be a whole number", 0)
end

function READERS.boolean(key, typed)
  if BOOLEANS[typed] == nil then
    error(key .. " must be true or false", 0)
  end
  return BOOLEANS[typed]
end

function READERS.text_or_boolean(_, typed)
  if BOOLEANS[typed] == nil then
    return typed
  end
  return BOOLEANS[typed]
end

function READERS.list(_, typed, earlier)
  return vim.list_extend(earlier or {}, { typed })
end

function READERS.map(key, typed, earlier)
  local name, value = typed:match("^([^=]+)=(.*)$")
  if not name then
    error(("%s needs a name, as in %s=NAME=value"):format(key, key), 0)
  end
  return vim.tbl_extend("force", earlier or {}, { [name] = value })
end

function READERS.json(key, typed)
  local ok, value = pcall(vim.json.decode, typed)
  if not ok then
    error(("%s must be JSON: %s"):format(key, value), 0)
  end
  return value
end

---@param key string
---@return runcode.Field?
local function field_of(key)
  local field = schema.field(key)
  return field and field.is_argument and field or nil
end

---@return string[]
local function field_names()
  local names = {}
  for _, field in ipairs(schema.get().fields) do
    names[#names + 1] = field.is_argument and field.name or nil
  end
  return names
end

---@param words string[]
---@param args? string[] The words after `--`.
---@param own_keys? string[] Those that the command has read by itself.
---@return runcode.Request
function M.parse(words, args, own_keys)
  local request = {}
  for _, word in ipairs(words) do
    local key, typed = word:match("^([%w_]+)=(.*)$")
    if not key then
      error(("expected key=value, not %q"):format(word), 0)
    end
    -- With a unit, the name's `_ms` would mislead.
    key = key == "timeout" and typed:find("%a$") and "timeout_ms" or key
    local field = field_of(key)
      or error(
        ("unknown argument %q%s"):format(key, did_you_mean(key, vim.list_extend(field_names(), own_keys or {}))),
        0
      )
    request[key] = READERS[field.shape](key, typed, request[key])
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

--- The fields whose values depend on the options, the machine or what is running.
---@type table<string, fun(): string[]>
local CURRENT_VALUES = {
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
}

---@param lead string
---@param kind string As for |getcompletion()|.
---@return string[]
function M.complete_path(lead, kind)
  -- Completion would run what is between backticks.
  return lead:find("`") and {} or vim.fn.getcompletion(lead, kind)
end

--- The kind of |getcompletion()| for the name of a field's value.
local PATH_KINDS = { DIR = "dir", FILE = "file" }

---@param field runcode.Field
---@param start string What has been typed of the value.
---@return string[]
local function values_of(field, start)
  if CURRENT_VALUES[field.name] then
    return CURRENT_VALUES[field.name]()
  elseif PATH_KINDS[field.value_name] then
    return M.complete_path(start, PATH_KINDS[field.value_name])
  elseif field.shape == "boolean" or field.shape == "text_or_boolean" then
    return vim.tbl_keys(BOOLEANS)
  end
  return field.choices or {}
end

--- The keys, or once `lead` has one, its values.
---@param lead string
---@return string[]
function M.complete(lead)
  local key, start = lead:match("^([%w_]+)=(.*)$")
  local field = key and field_of(key)
  if field then
    return vim.tbl_map(function(value)
      return key .. "=" .. vim.fn.escape(value, " \\")
    end, values_of(field, start))
  end
  return vim.tbl_map(function(name)
    return name .. "="
  end, field_names())
end

return M
