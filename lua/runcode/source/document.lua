-- Takes the code out of a Markdown or Quarto document in the current buffer.
local buffer = require("runcode.source.buffer")
local fences = require("runcode.source.fence")
local native = require("runcode.native")

local M = {}

--- A document past the engine's limit is still read whole up to this many rows: embedded pictures make few, long lines.
local MAX_ROWS = 100000
--- Of a longer one, so many bytes on each side of the region are read.
local NEARBY_BYTES = 256 * 1024

--- What has been worked out for some lines: their fences, and the code in each language.
---@type table<string[], { fences: runcode.Fence[], code: table<string, string[]> }>
local parsed = setmetatable({}, { __mode = "k" })

---@param lines string[]
---@return { fences: runcode.Fence[], code: table<string, string[]> }
local function parse(lines)
  parsed[lines] = parsed[lines] or { fences = fences.parse(lines), code = {} }
  return parsed[lines]
end

---@param lines string[]
---@return runcode.Fence[]
function M.fences(lines)
  return parse(lines).fences
end

--- The engine's name for a language, if it has one.
---@param name string?
---@return string?
function M.language_name(name)
  local language = name and native.get().language(name)
  return language and language.name or nil
end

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
  local top, bottom = buffer.rows_near(first, last, NEARBY_BYTES)
  local lines, start = vim.api.nvim_buf_get_lines(0, top - 1, bottom, false), math.max(1, first - top + 1)
  -- A bare marker could be opening or closing a fence, so start at a marker that names a language.
  for row = start, 1, -1 do
    if (fences.parse({ lines[row] })[1] or {}).language then
      start = row
      break
    end
  end
  local skipped = top + start - 2
  lines = vim.list_slice(lines, start)
  local final = fences.at(parse(lines).fences, #lines)
  local is_cut_off = final and final.last == #lines and bottom < count
  if final and is_cut_off and final.open + skipped <= last then
    error("this fence is too long for so large a document: move it to a file", 0)
  end
  return lines, skipped
end

--- The document with only the code in the region's language, and the part of that which the region covers.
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
      return fence.evaluates
        and M.language_name(fence.language) ~= nil
        and (not wanted or M.language_name(fence.language) == M.language_name(wanted))
    end, touched)
  end
  local first, last = touched[1] or error("there is no code fence to run here", 0), touched[#touched]
  local language = wanted or first.language
  local has_shebang = first.last > first.open and lines[first.open + 1]:find("^[%s>]*#!")
  if not language and not has_shebang then
    error("this fence names no language: add one, or give language=NAME", 0)
  end
  for _, fence in ipairs(touched) do
    if M.language_name(fence.language) ~= M.language_name(first.language) then
      error("these fences are in several languages: choose one with language=NAME", 0)
    end
  end
  local name = M.language_name(language)
  local function is_taken(fence)
    return fence == first or (name ~= nil and fence.evaluates and M.language_name(fence.language) == name)
  end
  -- The result depends only on the language, unless the person named another than the fence's own,
  -- or has chosen a fence that is not evaluated.
  local is_cacheable = name ~= nil and first.evaluates and M.language_name(first.language) == name
  local taken = is_cacheable and code[name] or fences.only(lines, vim.tbl_filter(is_taken, all))
  if name and is_cacheable then
    code[name] = taken
  end
  -- A selection keeps its own text if that has no marker, prompt or prefix. Otherwise whole rows run.
  local is_inside_fence = region.first > first.open and region.last <= first.last
  local has_no_prefix = #first.prefix == 0 or region.last == region.first
  local is_exact = region.lines and is_inside_fence and has_no_prefix
  for row = region.first, is_exact and region.last or 0 do
    -- Otherwise the row has a prompt, or is sample output.
    is_exact = is_exact and #lines[row] - #taken[row] <= #first.prefix
  end
  if not is_exact and not region.cut then
    region = { first = math.max(region.first, first.open + 1), last = math.min(region.last, last.last) }
    region.column = #first.prefix
  end
  return taken, region, language, #first.prefix
end

return M
