-- Makes outside text safe to show: nothing in it is invisible, and nothing is too wide.
local pace = require("runcode.ui.pace")

local M = {}

--- Code points that take no room, look like a space, or change how other text is shown.
local INVISIBLE = {
  { 0x0000, 0x001F },
  { 0x007F, 0x00A0 },
  { 0x00AD, 0x00AD },
  { 0x034F, 0x034F },
  { 0x061C, 0x061C },
  { 0x115F, 0x1160 },
  { 0x1680, 0x1680 },
  { 0x17B4, 0x17B5 },
  { 0x180B, 0x180F },
  { 0x2000, 0x200F },
  { 0x2028, 0x202F },
  { 0x205F, 0x206F },
  { 0x2800, 0x2800 },
  { 0x3000, 0x3000 },
  { 0x3164, 0x3164 },
  { 0xD800, 0xDFFF },
  { 0xFE00, 0xFE0F },
  { 0xFEFF, 0xFEFF },
  { 0xFFA0, 0xFFA0 },
  { 0xFFF0, 0xFFFC },
  { 0xFFFE, 0xFFFF },
  { 0x13430, 0x1343F },
  { 0x1BCA0, 0x1BCA3 },
  { 0x1D173, 0x1D17A },
  { 0xE0000, 0xE0FFF },
}

--- Real scripts stack this many marks on a letter. More could hide data in one cell.
local MAX_MARKS = 3

local MAX_LINE_BYTES = 8192
--- Of a longer line, so much plain text is one step of work.
local STEP_BYTES = 128

--- The code point at `at` and its length, or nil for a byte that is not UTF-8.
---@param text string
---@param at integer
---@return integer?, integer
local function decode(text, at)
  local lead = text:byte(at)
  if lead < 0x80 then
    return lead, 1
  end
  local size = lead >= 0xF0 and 4 or lead >= 0xE0 and 3 or 2
  local point = lead % 2 ^ (7 - size)
  for index = at + 1, at + size - 1 do
    local byte = text:byte(index) or 0
    if byte < 0x80 or byte > 0xBF then
      return nil, 1
    end
    point = point * 64 + byte - 0x80
  end
  if lead < 0xC2 or lead > 0xF4 or point > 0x10FFFF or point < (size == 4 and 0x10000 or size == 3 and 0x800 or 0) then
    return nil, 1
  end
  return point, size
end

---@type table<integer, "invisible"|"mark"|"plain">
local kinds = {}

---@param point integer
---@return "invisible"|"mark"|"plain"
local function kind_of(point)
  if not kinds[point] then
    for _, range in ipairs(INVISIBLE) do
      if point >= range[1] and point <= range[2] then
        kinds[point] = "invisible"
        return "invisible"
      end
    end
    kinds[point] = vim.fn.strchars("a" .. vim.fn.nr2char(point), 1) == 1 and "mark" or "plain"
  end
  return kinds[point]
end

--- Spells out what could not be seen, as `<U+202E>` or, for a bad byte, `<FF>`. Tabs stay.
---@param line string
---@return string shown
---@return integer count How many characters were spelled out.
function M.reveal(line)
  if #line <= MAX_LINE_BYTES and not line:find("[^\t -~]") then
    return line, 0
  end
  local parts, count, at, marks = {}, 0, 1, MAX_MARKS
  while at <= #line do
    pace.step()
    local point, size = decode(line, at)
    local run = size == 1 and line:sub(at, at + STEP_BYTES - 1):match("^[\t -~]+")
    local kind = not run and point and kind_of(point)
    if run then
      parts[#parts + 1], size, marks = run, #run, MAX_MARKS
    elseif kind == "plain" or (kind == "mark" and marks < MAX_MARKS) then
      parts[#parts + 1], marks = line:sub(at, at + size - 1), kind == "mark" and marks + 1 or 0
    else
      parts[#parts + 1] = point and ("<U+%04X>"):format(point) or ("<%02X>"):format(line:byte(at))
      count, marks = count + 1, MAX_MARKS
    end
    at = at + size
  end
  return table.concat(parts), count
end

--- The longest start of `text` that has at most `bytes` bytes and splits no character.
---@param text string
---@param bytes integer
---@return string
function M.head(text, bytes)
  local stop = bytes
  while stop > bytes - 3 and stop > 1 and (text:byte(stop + 1) or 0) >= 0x80 and text:byte(stop + 1) < 0xC0 do
    stop = stop - 1
  end
  return text:sub(1, stop)
end

--- Adds `line` to `lines` in pieces, as the time that Neovim takes to draw a line grows with its length.
---@param lines string[]
---@param line string
---@param joint? string What each later piece begins with.
function M.append(lines, line, joint)
  local at = 1
  repeat
    pace.step()
    local piece = #line <= MAX_LINE_BYTES and line or M.head(line:sub(at, at + MAX_LINE_BYTES), MAX_LINE_BYTES)
    lines[#lines + 1] = at > 1 and joint and joint .. piece or piece
    at = at + #piece
  until at > #line
end

--- `text` as one revealed line of at most `width` cells.
---@param text string
---@param width integer
---@return string
function M.fit(text, width)
  local start = M.head(text, 16 * math.max(width, 1))
  local line = M.reveal((start:gsub("[\t\n]", " ")))
  if #start == #text and vim.api.nvim_strwidth(line) <= width then
    return line
  end
  return width < 1 and "" or vim.fn.matchstr(line, ([[^.*\%%<%dv]]):format(width + 1)) .. "…"
end

--- The lines of `text`, where a final newline starts no other.
---@param text string
---@return string[]
function M.lines(text)
  local lines, at = {}, 1
  while at <= #text do
    pace.step()
    local stop = text:find("\n", at, true) or #text + 1
    lines[#lines + 1], at = text:sub(at, stop - 1), stop + 1
  end
  return lines
end

--- A run's value, unless its output shows that already, as R's does.
---@param result runcode.Result
---@param plan? runcode.Plan
---@return string?
function M.unprinted_value(result, plan)
  local printed = plan and plan.language == "r" and not plan.kernel
  return not printed and result.value or nil
end

---@param count integer
---@param noun string
---@return string
function M.count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param ms number
---@return string
function M.duration(ms)
  local seconds = math.floor(ms / 1000)
  if ms < 1000 then
    return ("%d ms"):format(ms)
  elseif seconds < 60 then
    return (("%.1f s"):format(ms / 1000):gsub("%.0", ""))
  end
  return ("%d min"):format(seconds / 60) .. (seconds % 60 > 0 and (" %d s"):format(seconds % 60) or "")
end

---@param bytes integer
---@return string
function M.size(bytes)
  if bytes < 1024 then
    return M.count(bytes, "byte")
  end
  return bytes < 2 ^ 20 and ("%.0f KiB"):format(bytes / 2 ^ 10) or ("%.1f MiB"):format(bytes / 2 ^ 20)
end

return M
