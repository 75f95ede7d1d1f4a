-- Reads the places of errors from a run's output, as |:make| does.
local Folders = require("runcode.ui.places.folders")
local formats = require("runcode.ui.places.formats")

local M = {}

--- Longer lines are cut, and reading ends at the last of these, so that it never holds the editor up for long.
local MAX = { line_bytes = 1000, places = 2000, ns = 1e9 }
--- A part of the output for 'errorformat' has so many lines.
local PORTION = 500

--- The places that an 'errorformat' finds. Which rows they came from is not known.
---@param lines string[]
---@param errorformat string
---@return runcode.Place[]
local function by_errorformat(lines, errorformat)
  local ok, list = pcall(vim.fn.getqflist, { lines = lines, efm = errorformat })
  return vim
    .iter(ok and list.items or {})
    :map(function(item)
      if item.valid == 1 and item.bufnr > 0 then
        local file, column = vim.fn.bufname(item.bufnr), item.col > 0 and item.col or nil
        return { file = file, line = item.lnum, column = column, text = vim.trim(item.text), type = item.type:upper() }
      end
    end)
    :totable()
end

---@param run runcode.Run
---@param lines string[]
---@return string[], runcode.Folders
local function prepare(run, lines)
  lines = vim.tbl_map(function(line)
    return (line:sub(1, MAX.line_bytes))
  end, lines)
  return lines, Folders.new(run.plan.cwd, run.request.command or "", lines)
end

--- All places whose files exist, each once. Those of the buffer's 'errorformat' come first.
---@param run runcode.Run
---@param output string[]
---@return runcode.Place[] places
---@return boolean is_complete
function M.all(run, output)
  local lines, folders = prepare(run, output)
  local places, seen, deadline = {}, {}, vim.uv.hrtime() + MAX.ns
  local function is_over()
    return #places >= MAX.places or vim.uv.hrtime() > deadline
  end
  local function add(place, next_line, list)
    place.file = folders:find(place, next_line)
    list[#list + 1] = place.file and place or nil
    return place.file ~= nil
  end
  local own, errorformat = {}, (run.source or {}).errorformat
  for row, line in ipairs(lines) do
    if is_over() then
      break
    end
    folders:follow(line)
    vim.iter(formats.readings(lines, row)):any(function(place)
      return add(place, lines[row + 1], places)
    end)
  end
  for start = 1, errorformat and #lines or 0, PORTION do
    for _, place in
      ipairs(not is_over() and by_errorformat(vim.list_slice(lines, start, start + PORTION - 1), errorformat) or {})
    do
      add(place, nil, own)
    end
  end
  for _, place in ipairs(own) do
    seen[place.file .. ":" .. place.line] = true
  end
  for _, place in ipairs(places) do
    local key = place.file .. ":" .. place.line
    own[#own + 1] = not seen[key] and not seen[key .. ":" .. place.text] and place or nil
    seen[key .. ":" .. place.text] = true
  end
  return own, not is_over()
end

--- The place that a row of the output is about.
---@param run runcode.Run
---@param output string[]
---@param cursor integer
---@return runcode.Place?
function M.at(run, output, cursor)
  local lines, folders = prepare(run, output)
  local found
  for row = 1, math.min(#lines, cursor + 40) do
    folders:follow(lines[row])
    for _, place in ipairs(row >= cursor - 40 and formats.readings(lines, row) or {}) do
      local file = place.first <= cursor and cursor <= place.last and folders:find(place, lines[row + 1])
      -- Of a traceback's frames, the last is nearest to the error.
      if file and (row <= cursor or not found) then
        found, place.file = place, file
        break
      end
    end
  end
  local errorformat = (run.source or {}).errorformat
  if found or not errorformat then
    return found
  end
  -- An error of several lines may begin above the cursor.
  for start = cursor, math.max(1, cursor - 3), -1 do
    local place = by_errorformat(vim.list_slice(lines, start, cursor + 3), errorformat)[1]
    local later = by_errorformat(vim.list_slice(lines, cursor + 1, cursor + 3), errorformat)[1]
    local file = place and not vim.deep_equal(place, later) and folders:find(place)
    if file then
      return vim.tbl_extend("force", place, { file = file })
    end
  end
end

return M
