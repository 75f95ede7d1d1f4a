-- What a result has to say besides the program's output.
local status = require("runcode.ui.status")
local text = require("runcode.ui.text")

--- Of a value, this much is shown.
local MAX_VALUE = { bytes = 64 * 1024, lines = 1000 }

---@class runcode.Note
---@field group? string
---@field lines string[]
---@field image? string
---@field colours? table<integer, runcode.StyledPart[]> By the line's index.

---@param result runcode.Result
---@return runcode.Note[]
return function(result)
  local notes = {}
  local function add(group, line, image)
    notes[#notes + 1] = { group = group, lines = { (text.reveal(line)) }, image = image }
  end
  if result.value and not result.value_is_printed then
    local value = text.head(result.value, MAX_VALUE.bytes)
    local lines = text.lines(value)
    for index, line in ipairs(vim.list_slice(lines, 1, MAX_VALUE.lines)) do
      add("RuncodeValue", (index == 1 and "=> " or "   ") .. line)
    end
    if #value < #result.value or #lines > MAX_VALUE.lines then
      add("RuncodeMuted", "… the value goes on")
    end
  end
  for _, path in ipairs(result.images or {}) do
    add("RuncodeValue", "Picture: " .. path, path)
  end
  if result.changed_files and #result.changed_files > 0 then
    add("RuncodeWarning", ("Changed %s: see :RunCode diff"):format(text.count(#result.changed_files, "file")))
  end
  for _, warning in ipairs(result.warnings or {}) do
    add("RuncodeWarning", warning)
  end
  if result.truncated and result.log_path then
    add("RuncodeMuted", "Log: " .. result.log_path)
  end
  -- The message about a missing program is also stderr's last line, and is not shown twice.
  if result.message and not vim.endswith(result.stderr, result.message .. "\n") then
    -- A line for each missing name, as a virtual line does not wrap.
    local message = status.with_remedy(result)
    for _, sentence in ipairs(result.missing and vim.split(message, "; ") or { message }) do
      add("RuncodeWarning", sentence)
    end
  end
  return notes
end
