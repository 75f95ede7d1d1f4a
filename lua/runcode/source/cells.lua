-- The cells of the current buffer: its `# %%` cells, or in a document its fences.
local buffer = require("runcode.source.buffer")
local document = require("runcode.source.document")
local fences = require("runcode.source.fence")
local native = require("runcode.native")

local M = {}

--- In a longer file, markers are only searched for near the cursor, and one inside a string counts too.
local MAX_LEXED_BYTES = 1024 * 1024
--- A line that begins a cell. `\%#=1` chooses Vim's older regex engine, which is much quicker at this.
local CELL_MARKER = [=[\%#=1\m^\s*[#/;(*-]\+\s*%%\%([[:space:]%[]\|$\)]=]

---@class runcode.Cell: runcode.Region
---@field top integer Its first row, with its marker.
---@field start integer The row for the cursor.
---@field evaluates boolean It has code that runs with the rest.
---@field is_prose boolean It can't be run at all.
---@field language? string That of a fence.

--- The cell at the cursor and the start of the next, in a file that is too long to read.
---@return runcode.Cell[]
local function cells_near_cursor()
  local row, count = vim.fn.line("."), vim.fn.line("$")
  -- The search stops at the engine's limit on a text, as a longer cell could not run anyway.
  local top, bottom = buffer.rows_near(row, row, native.get().text_limit())
  local marker, stop = vim.fn.search(CELL_MARKER, "bcnW", top), vim.fn.search(CELL_MARKER, "nW", bottom)
  local function cell(at, last)
    return { top = at, first = at + 1, start = math.min(at + 1, count), last = last, evaluates = true, is_prose = false }
  end
  return { cell(marker, stop > 0 and stop - 1 or count), stop > 0 and cell(stop, stop) or nil }
end

---@param language? string
---@return runcode.Cell[]
local function marked_cells(language)
  local cells = native.get().cells(table.concat(buffer.lines(), "\n") .. "\n", language)
  for index, cell in ipairs(cells) do
    cell.top = index > 1 and cell.first - 1 or 1
    cell.start = math.max(cell.top, math.min(cell.first, cell.last))
  end
  return cells
end

---@param lines string[]
---@param above integer How many rows the buffer has above them.
---@return runcode.Cell[]
local function fenced_cells(lines, above)
  local is_knitted = fences.is_knitted(0)
  return vim.tbl_map(function(fence)
    local language = document.language_name(fence.language)
    return {
      top = above + fence.open,
      first = above + fence.open,
      start = above + math.min(fence.open + 1, fence.close),
      last = above + fence.close,
      evaluates = language ~= nil and fence.evaluates and not (is_knitted and fence.is_only_shown),
      is_prose = fence.language ~= nil and language == nil,
      language = language,
    }
  end, document.fences(lines))
end

---@param language? string The buffer's.
---@return runcode.Cell[]
local function cells_around_cursor(language)
  if fences.is_document(0) then
    local lines, skipped = document.read(vim.fn.line("."), vim.fn.line("."))
    return fenced_cells(lines, skipped or 0)
  end
  return buffer.size() <= MAX_LEXED_BYTES and marked_cells(language) or cells_near_cursor()
end

---@param cell runcode.Cell
---@return runcode.Region
local function region_of(cell)
  return { first = cell.first, last = cell.last }
end

---@param cells runcode.Cell[]
---@param row integer
---@return runcode.Cell?
local function cell_at(cells, row)
  return vim.iter(cells):find(function(cell)
    return cell.top <= row and row <= math.max(cell.top, cell.last)
  end)
end

--- The cell under the cursor.
---@param language? string The buffer's.
---@return runcode.Region
function M.at_cursor(language)
  local cells = vim.tbl_filter(function(cell)
    return cell.last >= cell.top
  end, cells_around_cursor(language))
  return region_of(cell_at(cells, vim.fn.line(".")) or error("the cursor is not in a code fence", 0))
end

--- The cell under the cursor, or from prose the next one that has code. Also the row where the one after that begins.
---@param language? string The buffer's.
---@param takes_any? boolean The person has named a language, so a fence in an unknown one is code too.
---@return runcode.Region, integer?
function M.next(language, takes_any)
  local cells, row = cells_around_cursor(language), vim.fn.line(".")
  local function first_below(above)
    return vim.iter(cells):find(function(cell)
      return cell.evaluates and cell.top > above
    end)
  end
  local cell = cell_at(cells, row)
  if not cell or (cell.is_prose and not (takes_any and fences.is_document(0))) then
    cell = first_below(row - 1) or error("there is no code to run here or below", 0)
  end
  local following = first_below(cell.top)
  return region_of(cell), (following or (cell.top > row and cell) or {}).start
end

--- The cells that run with the whole buffer.
---@param language? string The buffer's.
---@return runcode.Cell[]
function M.all(language)
  buffer.check_size(buffer.size())
  local cells = fences.is_document(0) and fenced_cells(buffer.lines(), 0) or marked_cells(language)
  return vim.tbl_filter(function(cell)
    return cell.evaluates
  end, cells)
end

return M
