-- Makes outside text safe to show: nothing in it is invisible, and nothing is too wide.
local characters = require("runcode.ui.characters")
local pace = require("runcode.ui.pace")

local M = {}

local MAX_LINE_BYTES = 8192
--- Of a longer line, so much plain text is one step of work.
local STEP_BYTES = 128

--- Spells out what could not be seen, as `<U+202E>` or, for a bad byte, `<FF>`. Tabs stay. It gives what the engine
--- would, but needs no native library, as it also serves the messages that say that there is none.
---@param line string
---@return string shown
---@return integer count How many characters were spelled out.
function M.reveal(line)
  if #line <= MAX_LINE_BYTES and not line:find("[^\t -~]") then
    return line, 0
  end
  local parts, count, at, room_for_marks = {}, 0, 1, 0
  while at <= #line do
    pace.step()
    local point, size = characters.decode(line, at)
    local ascii = size == 1 and line:sub(at, at + STEP_BYTES - 1):match("^[\t -~]+")
    local class = not ascii and point and characters.class(point)
    if ascii then
      parts[#parts + 1] = ascii
      size, room_for_marks = #ascii, 0
    elseif class == "visible" or (class == "mark" and room_for_marks > 0) then
      parts[#parts + 1] = line:sub(at, at + size - 1)
      room_for_marks = class == "mark" and room_for_marks - 1 or characters.max_marks()
    else
      parts[#parts + 1] = point and ("<U+%04X>"):format(point) or ("<%02X>"):format(line:byte(at))
      count, room_for_marks = count + 1, 0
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
