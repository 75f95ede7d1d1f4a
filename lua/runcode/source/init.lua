-- Turns a region of the current buffer into code, with its language and where it came from.
local anchors = require("runcode.source.anchor")
local buffer = require("runcode.source.buffer")
local cells = require("runcode.source.cells")
local document = require("runcode.source.document")
local fences = require("runcode.source.fence")
local native = require("runcode.native")
local text = require("runcode.ui.text")

local M = {}

local NUL_OR_NON_ASCII = "[%z\128-\255]"

--- Code that was taken from a buffer.
---@class runcode.Piece
---@field code string
---@field language? string
---@field origin runcode.Origin
---@field anchor runcode.Anchor
---@field lines? string[] The whole buffer as it was, unless that is too large.

--- The current buffer as code.
---@class runcode.View
---@field buffer string[] Its lines.
---@field skipped? integer For a very large buffer, `buffer` is only a part, with this many rows above it.
---@field lines string[] The same, or in a document only the code in one language.
---@field region runcode.Region The part of those that was asked for.
---@field language? string
---@field margin integer How many bytes a quote or a list puts before each line of the fence.

--- Caches `M.context` for each table of lines, as |:global| asks for it again at each row.
---@type table<string[], string>
local contexts = setmetatable({}, { __mode = "k" })

---@return string?
local function buffer_language()
  local filetype, line = vim.bo.filetype, vim.api.nvim_buf_get_lines(0, 0, 1, false)[1]
  if filetype == "sh" then
    -- Neovim calls bash scripts `sh` too, and a selection leaves the `#!` line behind.
    return line:match("^#!.-(bash)") or line:match("^#!.-(zsh)") or (vim.b.is_bash and "bash") or filetype
  elseif filetype == "" then
    local is_shebang = line:find("^#!%Z*$")
    return document.language_name(is_shebang and vim.filetype.match({ contents = { line } }) or nil)
  end
  return filetype
end

--- The cell under the cursor, which in a document is a fence.
---@param language? string The one that the person has named.
---@return runcode.Region
function M.cell(language)
  return M.as_cell(cells.at_cursor(language or buffer_language()), language)
end

--- Notes in a region that it is a cell, which may grow.
---@param region runcode.Region
---@param language? string
---@return runcode.Region
function M.as_cell(region, language)
  region.find = function()
    return M.cell(language)
  end
  return region
end

--- The same, or from prose the next cell. Also the row where the one after that begins.
---@param language? string
---@return runcode.Region, integer?
function M.next_cell(language)
  local region, next_row = cells.next(language or buffer_language(), language ~= nil)
  return M.as_cell(region, language), next_row
end

--- The cells that run with the whole buffer.
---@param language? string
---@return runcode.Cell[]
function M.all_cells(language)
  return cells.all(language or buffer_language())
end

--- In a document, the language of the fence at a row, or false in prose. Elsewhere nil.
---@param buf integer
---@param row integer
---@return string|false|nil
function M.language_at(buf, row)
  if not fences.is_document(buf) then
    return nil
  end
  local fence
  vim.api.nvim_buf_call(buf, function()
    local lines, skipped = document.read(row, row)
    fence = fences.at(document.fences(lines), row - (skipped or 0))
  end)
  return fence and document.language_name(fence.language) or false
end

--- A placeholder for a buffer that is past the engine's limit. The engine takes no definitions from it, and says so.
---@return string
function M.oversized_context()
  return (" "):rep(native.get().text_limit() + 1)
end

--- The text to take definitions from. A bad byte elsewhere in the buffer must not keep a selection from running.
---@param lines string[]
---@return string
function M.context(lines)
  local engine, whole = native.get(), contexts[lines]
  if whole then
    return whole
  end
  whole = table.concat(lines, "\n")
  if #whole > engine.text_limit() then
    whole = M.oversized_context()
  elseif not engine.is_text(whole) then
    local kept = {}
    for row, line in ipairs(lines) do
      local is_valid = not line:find(NUL_OR_NON_ASCII) or engine.is_text(line)
      kept[row] = is_valid and line or line:gsub(NUL_OR_NON_ASCII, "?")
    end
    whole = table.concat(kept, "\n")
  end
  contexts[lines] = whole
  return whole
end

---@param region? runcode.Region Default: the whole buffer, or in a document the fence under the cursor.
---@param language? string Default: the buffer's or the fence's.
---@return runcode.View
function M.view(region, language)
  if vim.bo.filetype:find("^runcode") and not language then
    error("this window holds no code to run: go to your code, or use :RunCode last", 0)
  end
  local is_document = fences.is_document(0)
  if not region then
    region = is_document and cells.at_cursor() or { first = 1, last = vim.fn.line("$") }
  end
  local all, skipped
  if is_document then
    all, skipped = document.read(math.max(1, region.first), region.last)
  elseif buffer.fits() then
    all = buffer.lines()
  else
    skipped = math.max(1, region.first) - 1
    buffer.check_size(region.lines and 0 or buffer.size(region.first, region.last))
    all = region.lines or vim.api.nvim_buf_get_lines(0, skipped, region.last, false)
  end
  if skipped then
    region = vim.tbl_extend("force", region, { first = region.first - skipped, last = region.last - skipped })
  end
  local lines, margin = all, 0
  if is_document then
    lines, region, language, margin = document.code(all, region, language)
  else
    language = language or buffer_language()
  end
  return { buffer = all, skipped = skipped, lines = lines, region = region, language = language, margin = margin }
end

--- The code in a region, with the same defaults, if there is any.
---@param region? runcode.Region
---@param language? string
---@return runcode.Piece?
function M.piece_if_any(region, language)
  region = region or fences.is_document(0) and M.cell() or nil
  local buf, view, asked = vim.api.nvim_get_current_buf(), M.view(region, language), region
  local lines, above, is_text = view.lines, view.skipped or 0, native.get().is_text
  region, language = view.region, view.language
  local first, last = math.max(1, region.first), region.last
  local chosen = region.lines or vim.list_slice(lines, first, last)
  local code = table.concat(chosen, "\n")
  buffer.check_size(#code + 1)
  local is_clean = is_text(code)
  for index, line in ipairs(chosen) do
    -- In a line from getregion(), a newline stands for NUL.
    if line:find("\n", 1, true) or not (is_clean or is_text(line)) then
      error(("line %d has a NUL or a byte that is not UTF-8, so it can't be run"):format(above + first + index - 1), 0)
    end
  end
  if not code:find("%S") then
    return nil
  end

  local name = vim.api.nvim_buf_get_name(buf)
  local is_url = name:find("^%a[%w+.-]+://")
  local is_file = name ~= "" and vim.bo.buftype == "" and not is_url
  local path = is_file and name or nil
  if not is_text(name) then
    name, path = text.reveal(name), nil
  end
  local origin =
    { name = name ~= "" and name or "[No Name]", path = path, line = above + first, column = region.column }
  if view.skipped then
    origin.context = M.oversized_context()
  elseif region.lines or first > 1 or last < #lines then
    origin.context = M.context(lines)
  end
  while last > first and not lines[last]:find("%S") do
    last = last - 1
  end
  local anchor = anchors.new(buf, above + first, above + last)
  anchor.code, anchor.is_whole, anchor.find = code .. "\n", not asked, asked and asked.find
  anchor.column = asked and asked.lines and (asked.column or 0)
  local whole = not view.skipped and view.buffer or nil
  return { code = anchor.code, language = language, origin = origin, anchor = anchor, lines = whole }
end

--- Stands for a buffer that has no code yet.
---@param language? string
---@return runcode.Piece
function M.empty_piece(language)
  local anchor = anchors.new(vim.api.nvim_get_current_buf(), 1, 1)
  local comment = vim.bo.commentstring:gsub("%%s", "no code yet")
  return {
    code = comment:find("%S") and comment or "0",
    language = language or buffer_language(),
    origin = { name = "", line = 1 },
    anchor = anchor,
  }
end

--- Like `piece_if_any`, but it raises an error if there is none.
---@param region? runcode.Region
---@param language? string
---@return runcode.Piece
function M.piece(region, language)
  return M.piece_if_any(region, language) or error("there is no code to run here", 0)
end

return M
