-- Turns a region of the current buffer into code, with its language and where it came from.
local anchors = require("runcode.source.anchor")
local fences = require("runcode.source.fence")
local text = require("runcode.ui.text")

local M = {}

--- Imports are looked for in this much of a buffer.
local MAX_CONTEXT_BYTES = 512 * 1024

---@class runcode.Piece
---@field code string
---@field language? string
---@field origin runcode.Origin
---@field anchor runcode.Anchor

---@param name string?
---@return string?
local function known(name)
  local language = name and require("runcode.native").get().language(name)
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
---@return string[] lines, runcode.Region region, string? language
local function in_document(lines, region, wanted)
  local all = fences.parse(lines)
  local touched = vim.tbl_filter(function(fence)
    return fence.open <= region.last and fence.close >= region.first
  end, all)
  if #touched == 0 and wanted then
    return lines, region, wanted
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
  if
    not region.lines
    or region.first <= first.open
    or region.last > first.last
    or #first.prefix > 0 and region.last > region.first
  then
    region = { first = math.max(region.first, first.open + 1), last = math.min(region.last, last.last) }
    region.column = #first.prefix
  end
  return code, region, language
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

--- The text to take imports from. A bad byte elsewhere in the buffer must not keep a selection from running.
---@param lines string[]
---@return string
local function context_of(lines)
  local kept, bytes = {}, 0
  for row, line in ipairs(lines) do
    bytes = bytes + #line + 1
    if bytes > MAX_CONTEXT_BYTES then
      break
    end
    kept[row] = text.is_valid(line) and line or line:gsub("[%z\128-\255]", "?")
  end
  return table.concat(kept, "\n")
end

---@param region? runcode.Region Default: the whole buffer, or in a document the fence under the cursor.
---@param language? string Default: the buffer's or the fence's.
---@return runcode.Piece
function M.piece(region, language)
  local buf = vim.api.nvim_get_current_buf()
  if vim.bo.filetype:find("^runcode") and not language then
    error("this window holds no code to run: go to your code, or use :RunCode last", 0)
  end
  local lines = vim.api.nvim_buf_get_lines(buf, 0, -1, false)
  if fences.is_document(buf) then
    lines, region, language = in_document(lines, region or fence_at_cursor(), language)
  else
    region, language = region or { first = 1, last = #lines }, language or buffer_language(lines)
  end
  local first, last = math.max(1, region.first), region.last
  -- In a line from getregion(), a newline stands for NUL.
  local chosen = region.lines or vim.list_slice(lines, first, last)
  for index, line in ipairs(chosen) do
    if line:find("\n", 1, true) or not text.is_valid(line) then
      error(("line %d has a NUL or a byte that is not UTF-8, so it can't be run"):format(first + index - 1), 0)
    end
  end
  local code = table.concat(chosen, "\n")
  if not code:find("%S") then
    error("there is no code to run here", 0)
  end

  local name = vim.api.nvim_buf_get_name(buf)
  local path = name ~= "" and vim.bo.buftype == "" and not name:find("^%a[%w+.-]+://") and name or nil
  if not text.is_valid(name) then
    name, path = text.reveal(name), nil
  end
  local origin = { name = name ~= "" and name or "[No Name]", path = path, line = first, column = region.column }
  if region.lines or first > 1 or last < #lines then
    origin.context = context_of(lines)
  end
  while last > first and not lines[last]:find("%S") do
    last = last - 1
  end
  return { code = code .. "\n", language = language, origin = origin, anchor = anchors.new(buf, first, last) }
end

return M
