-- Turns a region of the current buffer into code, with its language and where it came from.
local anchors = require("runcode.source.anchor")
local fences = require("runcode.source.fence")
local native = require("runcode.native")
local text = require("runcode.ui.text")

local M = {}

---@class runcode.Piece
---@field code string
---@field language? string
---@field origin runcode.Origin
---@field anchor runcode.Anchor
---@field lines string[] The whole buffer as it was.

--- The current buffer as code.
---@class runcode.View
---@field buffer string[] Its lines.
---@field lines string[] The same, or in a document only the code in one language.
---@field region runcode.Region The part of those that was asked for.
---@field language? string
---@field margin integer How many bytes a quote or a list puts before each line of the fence.

---@param name string?
---@return string?
local function known(name)
  local language = name and native.get().language(name)
  return language and language.name or nil
end

---@param lines string[]
---@return string?
local function buffer_language(lines)
  local filetype = vim.bo.filetype
  if filetype == "sh" then
    -- Neovim calls bash scripts `sh` too, and a selection leaves the `#!` line behind.
    return lines[1]:match("^#!.-(bash)") or lines[1]:match("^#!.-(zsh)") or (vim.b.is_bash and "bash") or filetype
  elseif filetype == "" then
    return known(lines[1]:find("^#!%Z*$") and vim.filetype.match({ contents = { lines[1] } }) or nil)
  end
  return filetype
end

--- What of a document a region covers.
---@param lines string[]
---@param region runcode.Region
---@param wanted? string The language that the person named.
---@return string[] lines, runcode.Region region, string? language, integer margin
local function in_document(lines, region, wanted)
  local all = fences.parse(lines)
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
  local code = fences.only(
    lines,
    vim.tbl_filter(function(fence)
      return fence == first or (known(fence.language) ~= nil and known(fence.language) == known(language))
    end, all)
  )
  local is_exact = region.lines
    and region.first > first.open
    and region.last <= first.last
    and (#first.prefix == 0 or region.last == region.first)
  if not is_exact and not region.cut then
    region = { first = math.max(region.first, first.open + 1), last = math.min(region.last, last.last) }
    region.column = #first.prefix
  end
  return code, region, language, #first.prefix
end

--- The fence under the cursor, and the row where the code of the next one that can run begins.
---@return runcode.Region, integer?
local function fence_at_cursor()
  local all = fences.parse(vim.api.nvim_buf_get_lines(0, 0, -1, false))
  local fence, index = fences.at(all, vim.fn.line("."))
  if not fence then
    error("the cursor is not in a code fence", 0)
  end
  local following = vim.iter(all):skip(index):find(function(other)
    return known(other.language) ~= nil
  end)
  return { first = fence.open, last = fence.close }, following and math.min(following.open + 1, following.close)
end

--- The cell under the cursor, which in a document is a fence, and where the next one begins.
---@return runcode.Region, integer?
function M.cell()
  if fences.is_document(0) then
    return fence_at_cursor()
  end
  return require("runcode.source.region").cell(vim.fn.line("."))
end

--- The text to take definitions from. A bad byte elsewhere in the buffer must not keep a selection from running.
---@param lines string[]
---@return string
function M.context(lines)
  local engine = native.get()
  local limit, count, bytes = engine.text_limit(), 0, -1
  -- The engine takes nothing from a text past its limit, and says so. It need not be sent the rest.
  while count < #lines and bytes <= limit do
    count = count + 1
    bytes = bytes + #lines[count] + 1
  end
  local whole = table.concat(lines, "\n", 1, count)
  if engine.is_text(whole) then
    return whole
  end
  local kept = {}
  for row = 1, count do
    kept[row] = engine.is_text(lines[row]) and lines[row] or lines[row]:gsub("[%z\128-\255]", "?")
  end
  return table.concat(kept, "\n")
end

---@param region? runcode.Region Default: the whole buffer, or in a document the fence under the cursor.
---@param language? string Default: the buffer's or the fence's.
---@return runcode.View
function M.view(region, language)
  if vim.bo.filetype:find("^runcode") and not language then
    error("this window holds no code to run: go to your code, or use :RunCode last", 0)
  end
  local buffer = vim.api.nvim_buf_get_lines(0, 0, -1, false)
  local lines, margin = buffer, 0
  if fences.is_document(0) then
    lines, region, language, margin = in_document(buffer, region or fence_at_cursor(), language)
  else
    region, language = region or { first = 1, last = #lines }, language or buffer_language(lines)
  end
  return { buffer = buffer, lines = lines, region = region, language = language, margin = margin }
end

--- The code in a region, with the same defaults.
---@param region? runcode.Region
---@param language? string
---@return runcode.Piece
function M.piece(region, language)
  local buf, view = vim.api.nvim_get_current_buf(), M.view(region, language)
  local lines, is_text = view.lines, native.get().is_text
  region, language = view.region, view.language
  local first, last = math.max(1, region.first), region.last
  -- In a line from getregion(), a newline stands for NUL.
  local chosen = region.lines or vim.list_slice(lines, first, last)
  for index, line in ipairs(chosen) do
    if line:find("\n", 1, true) or not is_text(line) then
      error(("line %d has a NUL or a byte that is not UTF-8, so it can't be run"):format(first + index - 1), 0)
    end
  end
  local code = table.concat(chosen, "\n")
  if not code:find("%S") then
    error("there is no code to run here", 0)
  end

  local name = vim.api.nvim_buf_get_name(buf)
  local path = name ~= "" and vim.bo.buftype == "" and not name:find("^%a[%w+.-]+://") and name or nil
  if not is_text(name) then
    name, path = text.reveal(name), nil
  end
  local origin = { name = name ~= "" and name or "[No Name]", path = path, line = first, column = region.column }
  if region.lines or first > 1 or last < #lines then
    origin.context = M.context(lines)
  end
  while last > first and not lines[last]:find("%S") do
    last = last - 1
  end
  local anchor = anchors.new(buf, first, last)
  return { code = code .. "\n", language = language, origin = origin, anchor = anchor, lines = view.buffer }
end

return M
