-- Lays out rows of texts in columns, so that no row is longer than a line.
local text = require("runcode.ui.text")

local M = {}

local MAX_CELL = 40
M.GAP = "  "

--- A text as one line of at most `width` cells.
---@param cell string
---@param width? integer
---@return string
function M.fit(cell, width)
  width = width or MAX_CELL
  local is_plain = #cell <= width and not cell:find("[^ -~]")
  return is_plain and cell or text.fit((cell:gsub("\r?\n", "↵")), width)
end

--- Widens `widths` to hold these rows.
---@param widths integer[]
---@param rows string[][]
function M.measure(widths, rows)
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 1, vim.api.nvim_strwidth(cell))
    end
  end
end

--- One row as a line, and the byte at which each of its cells ends.
---@param row string[]
---@param widths integer[]
---@param on_the_right? table<integer, boolean> The columns that are aligned so.
---@return string, integer[]
function M.line(row, widths, on_the_right)
  local cells, ends, length = {}, {}, -#M.GAP
  for column, cell in ipairs(row) do
    local padding = (" "):rep(widths[column] - vim.api.nvim_strwidth(cell))
    cells[column] = (on_the_right or {})[column] and padding .. cell or cell .. padding
    length = length + #M.GAP + #cells[column]
    ends[column] = length
  end
  return table.concat(cells, M.GAP), ends
end

return M
