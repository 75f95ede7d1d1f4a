-- The options, request fields and tools, as the engine defines them. schema.json is made from
-- that definition, so that reading it needs no native library.
local did_you_mean = require("runcode.suggestion")

local M = {}

---@class runcode.Schema
---@field type? string
---@field description? string
---@field enum? string[]
---@field required? string[]
---@field items? runcode.Schema
---@field properties? table<string, runcode.Schema>
---@field additionalProperties? runcode.Schema|false

---@class runcode.Tool
---@field name string
---@field description string
---@field inputSchema runcode.Schema
---@field annotations? table<string, any>

--- A field of a request.
---@class runcode.Field
---@field name string
---@field shape "boolean"|"integer"|"text"|"text_or_boolean"|"choice"|"list"|"map"|"json"
---@field choices? string[] For the shape "choice".
---@field value_name string What help calls its value. "DIR" and "FILE" are paths.
---@field is_argument boolean :RunCode and :RunCommand take it as `key=value`.

---@class runcode.Schemas
---@field options runcode.Schema
---@field defaults runcode.Options
---@field request runcode.Schema
---@field fields runcode.Field[]
---@field tools runcode.Tool[] With nothing said about the options.
---@field tool_facts { sentences: string[][], annotations: { [1]: string, [2]: table }[] }

---@type runcode.Schemas?
local loaded

---@return runcode.Schemas
function M.get()
  if not loaded then
    local file = assert(io.open(debug.getinfo(1, "S").source:sub(2, -4) .. "json", "rb"))
    loaded = vim.json.decode(file:read("*a"))
    file:close()
  end
  return loaded
end

---@param name string
---@return runcode.Field?
function M.field(name)
  return vim.iter(M.get().fields):find(function(field)
    return field.name == name
  end)
end

---@type table<string, { [1]: string, [2]: fun(value: any): boolean }>
local types = {
  string = {
    "text",
    function(value)
      return type(value) == "string"
    end,
  },
  boolean = {
    "true or false",
    function(value)
      return type(value) == "boolean"
    end,
  },
  integer = {
    "a whole number from 0",
    function(value)
      return type(value) == "number" and value >= 0 and value < 2 ^ 53 and value % 1 == 0
    end,
  },
  number = {
    "a number above 0",
    function(value)
      return type(value) == "number" and value > 0 and value < 2 ^ 53
    end,
  },
  array = {
    "a list",
    function(value)
      return type(value) == "table" and (next(value) == nil or vim.islist(value))
    end,
  },
  object = {
    "a table of named fields",
    function(value)
      return type(value) == "table" and value[1] == nil
    end,
  },
}

--- The first thing that is wrong with a value, beginning with its whole path.
---@param schema runcode.Schema
---@param value any
---@param path? string
---@return string?
function M.problem(schema, value, path)
  local wanted, fits = unpack(types[schema.type])
  if not fits(value) then
    return ("%s: must be %s"):format(path or "options", wanted)
  elseif schema.enum and not vim.list_contains(schema.enum, value) then
    local guess = did_you_mean(value, schema.enum)
    return ("%s: must be one of %s, not %q%s"):format(path, table.concat(schema.enum, ", "), value, guess)
  end
  for key, inner in pairs(type(value) == "table" and value or {}) do
    local inner_path = schema.items and ("%s[%d]"):format(path, key) or (path and path .. "." or "") .. tostring(key)
    local inner_schema = schema.items or (schema.properties or {})[key] or schema.additionalProperties
    if not inner_schema then
      local known = vim.tbl_keys(schema.properties)
      table.sort(known)
      local guess = did_you_mean(tostring(key), known)
      return ("%s: unknown option%s; expected one of %s"):format(inner_path, guess, table.concat(known, ", "))
    end
    local problem = M.problem(inner_schema, inner, inner_path)
    if problem then
      return problem
    end
  end
end

return M
