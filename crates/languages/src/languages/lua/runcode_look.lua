-- Answers a query about a session's variables. src/look.rs describes the query and the answer.
-- It calls no metamethod.
local M = {}

local previews = ...
local is_before, keys_of, plain, preview = previews.is_before, previews.keys_of, previews.plain, previews.preview

--- So many items tell whether a table is a list of records.
local MAX_ITEMS = 20

--- For each comparison, whether it holds when the left side is less, equal or greater.
local COMPARISONS = {
  ["=="] = { false, true, false },
  ["!="] = { true, false, true },
  ["<"] = { true, false, false },
  ["<="] = { true, true, false },
  [">"] = { false, false, true },
  [">="] = { false, true, true },
}

--- The value of each caller's last expression.
---@type table<string, any>
M.kept = {}
--- The rows that were last sorted or filtered.
---@type { token?: string, rows: integer[] }
local last_order = { rows = {} }

---@return string
local function cell(value)
  return type(value) == "table" and preview(value, 1) or plain(value)
end

---@return any type, any size, any preview
local function about(value)
  local size = type(value) == "string" and #value or ""
  if type(value) == "table" then
    size = 0
    for _ in next, value do
      size = size + 1
    end
  end
  return type(value), size, preview(value, 0)
end

---@param keys any[]
---@param name string
---@param what string
local function key_named(keys, name, what)
  for _, key in ipairs(keys) do
    if plain(key) == name then
      return key
    end
  end
  error({ ("there is no %s`%s`"):format(what, name) })
end

local function field(record, key)
  if type(record) == "table" then
    return rawget(record, key)
  end
end

---@return boolean
local function is_table(value)
  for index = 1, type(value) == "table" and math.min(#value, MAX_ITEMS) or 0 do
    if type(rawget(value, index)) ~= "table" then
      return false
    end
  end
  return field(value, 1) ~= nil
end

---@param comparison string
---@param operand string
---@return boolean
local function passes(value, comparison, operand)
  if comparison == "~" then
    return cell(value):lower():find(operand:lower(), 1, true) ~= nil
  elseif value == nil then
    return comparison == "!="
  end
  local number = type(value) == "number" and tonumber(operand)
  local left, right = number and value or cell(value), number or operand
  return COMPARISONS[comparison][left < right and 1 or left == right and 2 or 3]
end

---@param records table
---@param keys any[]
---@param query string[]
---@return integer[]
local function order(records, keys, query)
  local sort, descending, column, comparison, operand = unpack(query, 7, 11)
  local searched = column ~= "" and { key_named(keys, column, "column ") } or keys
  local sort_key = sort ~= "" and key_named(keys, sort, "column ")
  local rows, missing, values = {}, {}, {}
  for row = 1, #records do
    local record, is_shown = rawget(records, row), comparison == ""
    for _, key in ipairs(is_shown and {} or searched) do
      is_shown = is_shown or passes(field(record, key), comparison, operand)
    end
    local value = sort_key and field(record, sort_key)
    if is_shown then
      table.insert((value == nil or value ~= value) and missing or rows, row)
      values[row] = type(value) == "number" and value or cell(value)
    end
  end
  if sort_key then
    table.sort(rows, function(a, b)
      if values[a] == values[b] then
        return a < b
      end
      return is_before(values[a], values[b]) == (descending == "")
    end)
  end
  return vim.list_extend(rows, missing)
end

---@param records table
---@param query string[]
---@return any[][]
local function table_page(records, query)
  local offset, limit, first_column, max_columns = unpack(vim.tbl_map(tonumber, { unpack(query, 3, 6) }))
  local columns = {}
  for row = 1, math.min(#records, 1000) do
    for _, key in ipairs(keys_of(rawget(records, row))) do
      columns[key] = columns[key] or type(field(rawget(records, row), key))
    end
  end
  local keys = keys_of(columns)
  if last_order.token ~= query[12] then
    last_order = { token = query[12], rows = order(records, keys, query) }
  end
  local shown = vim.list_slice(keys, first_column + 1, first_column + max_columns)
  local page = { { "table", #last_order.rows, #keys, about(records) }, vim.tbl_map(plain, shown), {} }
  for index, key in ipairs(shown) do
    page[3][index] = columns[key]
  end
  for _, row in ipairs(vim.list_slice(last_order.rows, offset + 1, offset + limit)) do
    local record = { tostring(row) }
    for _, key in ipairs(shown) do
      record[#record + 1] = cell(field(rawget(records, row), key))
    end
    page[#page + 1] = record
  end
  return page
end

---@param variables table<string, any>
---@param query string[]
---@return any[][]
local function records_for(variables, query)
  local mode, slot, offset, limit = query[1], query[2], tonumber(query[3]), tonumber(query[4])
  local value = variables
  if slot ~= "" then
    value = M.kept[slot]
  end
  for index = 13, #query do
    value = field(value, key_named(keys_of(value), query[index], ""))
  end
  if mode == "auto" and is_table(value) then
    return table_page(value, query)
  end
  local keys = keys_of(value)
  local page = { rawequal(value, variables) and { "parts", #keys, 0 } or { "parts", #keys, 0, about(value) } }
  for _, key in ipairs(vim.list_slice(keys, offset + 1, offset + limit)) do
    local item = rawget(value, key)
    local record = { plain(key), about(item) }
    record[5] = is_table(item) and "table" or (type(item) == "table" and next(item) ~= nil and "parts" or "")
    page[#page + 1] = record
  end
  return page
end

---@param variables table<string, any>
---@param query string[]
---@return string
function M.answer(variables, query)
  local ok, found = pcall(records_for, variables, query)
  local problem = not ok and (type(found) == "table" and found[1] or "it can't be shown: " .. tostring(found))
  local texts = {}
  for index, record in ipairs(problem and { { "error", problem } } or found) do
    texts[index] = previews.record(record)
  end
  return table.concat(texts)
end

return M
