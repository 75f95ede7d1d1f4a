-- The margin beside a plan's source, which no text can reach: each line's number, and a mark for why it is there.
local pace = require("runcode.ui.pace")

local M = {}

---@type table<string, { mark: string, group: string }>
local LOOKS = {
  selected = { mark = "│", group = "RuncodeMuted" },
  work = { mark = "!", group = "RuncodeWarning" },
  added = { mark = "+", group = "RuncodeRunning" },
}

--- Where the lines of a source come from. Without a report they are all selected, and count from 1.
---@param parts? runcode.Part[]
---@param count integer How many lines the source has.
---@return (integer|"")[] numbers, runcode.Role[] roles
function M.of_lines(parts, count)
  local numbers, roles = {}, {}
  for _, part in ipairs(parts and parts[1] and parts or { { count = count, line = 1, role = "selected" } }) do
    for index = 0, part.count - 1 do
      pace.step()
      numbers[#numbers + 1], roles[#roles + 1] = part.line and part.line + index or "", part.role
    end
  end
  return numbers, roles
end

--- Gives a buffer its margin, and returns the options that a window needs to show it.
---@param buf integer
---@param rows runcode.PlanRows
---@return table<string, any>
function M.attach(buf, rows)
  local digits = #tostring(rows.highest)
  vim.b[buf].runcode_margin = function(row, wrapped)
    if row < rows.first or row > rows.last then
      return (" "):rep(digits + 4)
    end
    local index = row - rows.first + 1
    local look = LOOKS[rows.roles[index]] or LOOKS.added
    local number = tostring(wrapped == 0 and rows.numbers[index] or "")
    return ("%%#%s# %s%s %s "):format(look.group, (" "):rep(digits - #number), number, look.mark)
  end
  return {
    -- These give the margin its width before it is first drawn, so that wrapping can be measured.
    number = true,
    numberwidth = digits + 4,
    statuscolumn = "%{%exists('b:runcode_margin') ? b:runcode_margin(v:lnum, v:virtnum) : ''%}",
  }
end

return M
