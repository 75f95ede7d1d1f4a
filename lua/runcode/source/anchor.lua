-- Follows a piece of code through the edits made while it runs.
local M = {}

local namespace = vim.api.nvim_create_namespace("runcode.anchor")

---@diagnostic disable-next-line: deprecated
local diff = vim.text.diff or vim.diff

--- Past this many, the oldest anchor's marks are deleted. It is more than the cells behind one prompt.
local MAX_ANCHORS = 1200

---@class runcode.Anchor
---@field buf integer
---@field first integer The code's first row when it was taken, from 1.
---@field last integer Its last row then.
---@field code? string The code itself.
---@field is_whole? boolean It was the whole buffer.
---@field column? integer Set if it was only a part of its rows.
---@field find? fun(): runcode.Region As in its region.
---@field tick integer The buffer's `b:changedtick` then.
---@field marks integer[] At its first and last row.

---@type runcode.Anchor[]
local anchors = {}

---@param buf integer
---@param first integer
---@param last integer
---@return runcode.Anchor
function M.new(buf, first, last)
  local anchor = { buf = buf, first = first, last = last, tick = vim.b[buf].changedtick, marks = {} }
  for index, row in ipairs({ first, last }) do
    anchor.marks[index] = vim.api.nvim_buf_set_extmark(buf, namespace, row - 1, 0, { invalidate = true })
  end
  anchors[#anchors + 1] = anchor
  if #anchors > MAX_ANCHORS then
    local oldest = table.remove(anchors, 1)
    for _, mark in ipairs(oldest.marks) do
      pcall(vim.api.nvim_buf_del_extmark, oldest.buf, namespace, mark)
    end
  end
  return anchor
end

--- The rows that the code is on now, or nil if it is gone.
---@param anchor runcode.Anchor
---@return integer? first, integer? last
function M.rows(anchor)
  if not vim.api.nvim_buf_is_loaded(anchor.buf) then
    return nil
  end
  local first, last = unpack(vim.tbl_map(function(mark)
    return vim.api.nvim_buf_get_extmark_by_id(anchor.buf, namespace, mark, { details = true })
  end, anchor.marks))
  if not first[1] or not last[1] or (first[3].invalid and last[3].invalid) then
    return nil
  end
  -- The mark of a deleted line has moved to the line after it.
  local count = vim.api.nvim_buf_line_count(anchor.buf)
  local from = math.min(count, first[1] + 1)
  local to = last[3].invalid and last[1] or last[1] + 1
  return from, math.min(count, math.max(from, to))
end

--- The edits that lead from `old_lines` to the buffer as it is now.
---@param old_lines string[]
---@param buf integer
---@return integer[][] hunks Each has the start and the count of the old lines, and then of the new.
function M.edits_since(old_lines, buf)
  local old = table.concat(old_lines, "\n") .. "\n"
  local new = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n") .. "\n"
  return diff(old, new, { result_type = "indices" }) --[[@as integer[][] ]]
end

--- Where a line is after some edits, and whether one of them has changed it.
---@param line integer
---@param hunks integer[][] As `edits_since` gives them.
---@return integer row, boolean is_changed
function M.row_after(line, hunks)
  local row, is_changed = line, false
  for _, hunk in ipairs(hunks) do
    local start, removed, _, added = unpack(hunk)
    if start + math.max(removed, 1) <= line then
      row = row + added - removed
    elseif start <= line and removed > 0 then
      is_changed = true
    end
  end
  return row, is_changed
end

--- Makes a function that gives the row of a line from when the anchor was made, unless that line has been changed.
---@param anchor runcode.Anchor
---@param old_lines? string[] The buffer then.
---@return fun(line: integer): integer?
function M.row_finder(anchor, old_lines)
  local is_changed = anchor.tick ~= vim.b[anchor.buf].changedtick
  local hunks = is_changed and old_lines and M.edits_since(old_lines, anchor.buf) or {}
  return function(line)
    local row, is_edited = M.row_after(line, hunks)
    return not is_edited and (old_lines or not is_changed) and row or nil
  end
end

return M
