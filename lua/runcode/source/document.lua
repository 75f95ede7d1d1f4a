-- Takes the code out of a Markdown or Quarto document in the current buffer.
local buffer = require("runcode.source.buffer")
local fences = require("runcode.source.fence")
local native = require("runcode.native")

local M = {}

--- A document past the engine's limit is still read whole if it has no more rows than this, as one with pictures has.
local MAX_ROWS = 100000
--- Of a longer one, so many bytes on each side of the region are read.
local REACH = 256 * 1024

--- What has been worked out for some lines: their fences, and the code in each language.
---@type table<string[], { fences: runcode.Fence[], code: table<string, string[]> }>
local parsed = setmetatable({}, { __mode = "k" })

---@param lines string[]
---@return { fences: runcode.Fence[], code: table<string, string[]> }
local function parse(lines)
  parsed[lines] = parsed[lines] or { fences = fences.parse(lines), code = {} }
  return parsed[lines]
end

--- The engine's name for a language, if it has one.
---@param name string?
---@return string?
function M.known(name)
  local language = name and native.get().language(name)
  return language and language.name or nil
end

local known = M.known

--- The document's lines, or of a very long one those around some rows.
---@param first integer
---@param last integer
---@return string[] lines
---@return integer? skipped How many rows are above them, if they are only a part.
function M.read(first, last)
  local count = vim.api.nvim_buf_line_count(0)
  if count <= MAX_ROWS or buffer.fits() then
    return buffer.lines()
  end
  buffer.check_size(buffer.size(first, last))
  local top, bottom = buffer.rows_near(first, last, REACH)
  local lines, start = vim.api.nvim_buf_get_lines(0, top - 1, bottom, false), math.max(1, first - top + 1)
  -- A bare marker may close a fence as well as open one, so they begin at one that names a language.
  for row = start, 1, -1 do
    if (fences.parse({ lines[row] })[1] or {}).language then
      start = row
      break
    end
  end
  local skipped = top + start - 2
  lines = vim.list_slice(lines, start)
  local final = fences.at(parse(lines).fences, #lines)
  if final and final.last == #lines and bottom < count and final.open + skipped <= last then
    error("this fence is too long for so large a document: move it to a file", 0)
  end
  return lines, skipped
end

--- What of a document a region covers.
---@param lines string[]
---@param region runcode.Region
---@param wanted? string The language that the person named.
---@return string[] lines, runcode.Region region, string? language, integer margin
function M.code(lines, region, wanted)
  local all, code = parse(lines).fences, parse(lines).code
  local touched = vim.tbl_filter(function(fence)
    return fence.open <= region.last and fence.close >= region.first
  end, all)
  if #touched == 0 and wanted then
    return lines, region, wanted, 0
  elseif #touched > 1 then
    touched = vim.tbl_filter(function(fence)
      return known(fence.language) ~= nil and (not wanted or known(fence.language) == known(wanted))
    end, touched)
  end
  local first, last = touched[1] or error("there is no code fence here", 0), touched[#touched]
  local language = wanted or first.language
  if not language and not (first.last > first.open and lines[first.open + 1]:find("^[%s>]*#!")) then
    error("this fence names no language: add one, or give language=NAME", 0)
  end
  for _, fence in ipairs(touched) do
    if known(fence.language) ~= known(first.language) then
      error("these fences are in several languages: choose one with language=NAME", 0)
    end
  end
  local name = known(language)
  local function is_taken(fence)
    return fence == first or (name ~= nil and known(fence.language) == name)
  end
  local is_shared = name ~= nil and known(first.language) == name
  local taken = is_shared and code[name] or fences.only(lines, vim.tbl_filter(is_taken, all))
  if name and is_shared then
    code[name] = taken
  end
  local is_exact = region.lines
    and region.first > first.open
    and region.last <= first.last
    and (#first.prefix == 0 or region.last == region.first)
  if not is_exact and not region.cut then
    region = { first = math.max(region.first, first.open + 1), last = math.min(region.last, last.last) }
    region.column = #first.prefix
  end
  return taken, region, language, #first.prefix
end

--- The fence under the cursor, and the row where the code of the next one that can run begins.
---@return runcode.Region, integer?
function M.fence_at_cursor()
  local row = vim.fn.line(".")
  local lines, skipped = M.read(row, row)
  local all, above = parse(lines).fences, skipped or 0
  local fence, index = fences.at(all, row - above)
  if not fence then
    error("the cursor is not in a code fence", 0)
  end
  local following
  for later = index + 1, #all do
    if known(all[later].language) then
      following = above + math.min(all[later].open + 1, all[later].close)
      break
    end
  end
  return { first = above + fence.open, last = above + fence.close }, following
end

return M
