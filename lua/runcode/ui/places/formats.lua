-- How compilers and test runners name a place. Every pattern is anchored, as a search from each byte is quadratic.
local M = {}

--- How far a message may be from its place.
local NEARBY = 40

--- A place that some output names.
---@class runcode.Place
---@field file string As it was printed, and once found, absolute.
---@field line integer
---@field column? integer
---@field text string
---@field type? "E"|"W"|"N"
---@field first? integer The rows of the output that are about it.
---@field last? integer

---@param message string
---@return "E"|"W"|"N"
local function type_of(message)
  local word = message:match("^%a*"):lower()
  return word == "warning" and "W" or (word == "note" or word == "help") and "N" or "E"
end

--- The nearest line in one direction that matches, and its row.
---@param lines string[]
---@param row integer
---@param step 1|-1
---@param pattern string
---@return string?, integer
local function nearest(lines, row, step, pattern)
  for other = row + step, row + step * NEARBY, step do
    local found = (lines[other] or ""):match(pattern)
    if found then
      return found, other
    end
  end
  return nil, row
end

--- pytest's `E   text` lines, which come before or after the place.
---@param lines string[]
---@param row integer
---@param rest string
---@return string?, integer
local function pytest_message(lines, row, rest)
  if rest:find("^in %S+$") then
    return nearest(lines, row, 1, "^E +(%S.*)")
  end
  local found, at = nearest(lines, row, -1, "^E +(%S.*)")
  while found and (lines[at - 1] or ""):find("^E ") do
    found, at = lines[at - 1]:match("^E +(%S.*)") or found, at - 1
  end
  return rest:find("^[%w_.]*$") and found or nil, at
end

--- Each has a pattern for the file, the line, perhaps the column, and the rest. Its function finds a message that is
--- on another row.
---@type { [1]: string, [2]?: fun(lines: string[], row: integer, rest: string): string?, integer }[]
local FORMATS = {
  -- rustc
  {
    "^ *%-%-> (.-):(%d+):(%d+)()$",
    function(lines, row)
      return nearest(lines, row, -1, "^%a.*")
    end,
  },
  -- A panic in Rust.
  {
    "^thread .- panicked at (.-):(%d+):(%d+):(.*)",
    function(lines, row)
      return lines[row + 1], row + 1
    end,
  },
  -- Python
  {
    '^ +File "(.-)", line (%d+)()(.*)',
    function(lines, row)
      return nearest(lines, row, 1, "^%S.*")
    end,
  },
  -- tsc, and the compilers of C# and D.
  { "^(%S.-)%((%d+),? ?(%d*)%):? (.*)" },
  -- `tsc --pretty`
  { "^(%S.-):(%d+):(%d+) %- (.*)" },
  -- cc, go and most others.
  { "^%s*(%S.-):(%d+):(%d+):%s?(.*)" },
  { "^(%S.-%.py):(%d+):() ?(.*)", pytest_message },
  { "^%s*(%S.-):(%d+):()%s?(.*)" },
  -- A frame of Go's or Node's.
  {
    "^\t(%S.-):(%d+)()( %+0x%x+)$",
    function(lines, row)
      return nearest(lines, row, -1, "^panic: .*"), row
    end,
  },
  {
    "^ +at [^(]*%((.-):(%d+):(%d+)%)()$",
    function(lines, row)
      return nearest(lines, row, -1, "^%s*(%w*Error.*)"), row
    end,
  },
}

--- Each way to read a row as a place. Whether its file exists is not known yet.
---@param lines string[]
---@param row integer
---@return runcode.Place[]
function M.readings(lines, row)
  local readings = {}
  for _, format in ipairs(lines[row]:find("[:(e] ?%d") and FORMATS or {}) do
    local file, line, column, rest = lines[row]:match(format[1])
    if file and #line < 10 then
      -- An empty group gives its position.
      rest, column = type(rest) == "string" and rest or "", type(column) == "string" and tonumber(column) or nil
      local message, at = nil, row
      if format[2] then
        message, at = format[2](lines, row, rest)
      end
      at, message = message and at or row, vim.trim(message or rest)
      readings[#readings + 1] = {
        file = file:gsub("^vet: ", ""),
        line = tonumber(line),
        column = column,
        text = message,
        type = type_of(message),
        first = math.min(row, at),
        last = math.max(row, at),
      }
    end
  end
  return readings
end

return M
