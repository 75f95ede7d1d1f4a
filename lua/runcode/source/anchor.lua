-- Follows a piece of code through the edits made while it runs.
local M = {}

local namespace = vim.api.nvim_create_namespace("runcode.anchor")

--- Past this many, the oldest anchor's marks are deleted. It is more than the cells behind one prompt.
local MAX_ANCHORS = 1200

---@class runcode.Anchor
---@field buf integer
---@field first integer The code's first row when it was taken, from 1.
---@field tick integer The buffer's `b:changedtick` then.
---@field marks integer[] At its first and last row.

---@type runcode.Anchor[]
local anchors = {}

---@param buf integer
---@param first integer
---@param last integer
---@return runcode.Anchor
function M.new(buf, first, last)
  local anchor = { buf = buf, first = first, tick = vim.b[buf].changedtick, marks = {} }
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

return M
