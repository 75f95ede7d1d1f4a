-- Short texts for values. It calls no metamethod.
local SHORT, MAX_DEPTH = { text = 200, items = 20 }, 3

---@param text string
---@param most? integer
---@return string
local function shortened(text, most)
  most = most or SHORT.text
  return #text <= most and text or text:sub(1, most):gsub("[\192-\255][\128-\191]*$", "") .. "…"
end

--- Numbers come before all else.
---@return boolean
local function is_before(a, b)
  if (type(a) == "number") ~= (type(b) == "number") then
    return type(a) == "number"
  end
  return a < b
end

---@return string
local function plain(value)
  local kind = type(value)
  local is_simple = kind == "string" or kind == "number" or kind == "boolean"
  return is_simple and shortened(tostring(value)) or (value == nil and "" or "<" .. kind .. ">")
end

--- A table's keys in order: all, or with `most` only about so many.
---@param most? integer
---@return any[]
local function keys_of(value, most)
  local keys, sort_keys = {}, {}
  for key in next, type(value) == "table" and value or {} do
    keys[#keys + 1], sort_keys[key] = key, type(key) == "number" and key or plain(key)
    if #keys == most then
      break
    end
  end
  table.sort(keys, function(a, b)
    return is_before(sort_keys[a], sort_keys[b])
  end)
  return keys
end

---@param depth integer
---@param most? { text: integer, items: integer } The limits on the text's length, and on the items of one table.
---@return string
local function preview(value, depth, most)
  most = most or SHORT
  if type(value) == "string" then
    return (("%q"):format(shortened(value, most.text)):gsub("\\\n", "\\n"))
  elseif type(value) ~= "table" then
    return value == nil and "nil" or plain(value)
  end
  local texts, length = {}, 0
  for index, key in ipairs(keys_of(value, most.items + 1)) do
    if index > most.items or depth >= MAX_DEPTH or length > most.text then
      texts[index] = "…"
      break
    end
    texts[index] = (key == index and "" or plain(key) .. " = ") .. preview(rawget(value, key), depth + 1, most)
    length = length + #texts[index]
  end
  return shortened("{" .. table.concat(texts, ", ") .. "}", most.text)
end

--- One record for the engine.
---@param fields any[]
---@return string
local function record(fields)
  local texts = {}
  for index, field in ipairs(fields) do
    texts[index] = tostring(field):gsub("[%z\30\31]", "?")
  end
  return table.concat(texts, "\31") .. "\30"
end

return { is_before = is_before, keys_of = keys_of, plain = plain, preview = preview, record = record }
