-- Finds the code that is now where some earlier code was taken from.
local anchors = require("runcode.source.anchor")
local source = require("runcode.source")

local M = {}

local GONE = "that code is gone: select it again, or use :RunCode last"

--- Where the first or the last row of some code is after edits, unless one of those reaches past the code.
---@param anchor runcode.Anchor
---@param hunks integer[][]
---@param is_last boolean
---@return integer?
local function edge_after(anchor, hunks, is_last)
  local line = is_last and anchor.last or anchor.first
  for _, hunk in ipairs(hunks) do
    local start, removed, new_start, added = unpack(hunk)
    if start <= line and line < start + removed then
      if added == removed then
        return new_start + line - start
      elseif start < anchor.first or start + removed - 1 > anchor.last then
        return nil
      elseif added == 0 then
        return is_last and new_start or new_start + 1
      end
      return is_last and new_start + added - 1 or new_start
    end
  end
  return (anchors.row_after(line, hunks))
end

--- The code's rows now. Its marks can't tell alone, as they miss a line that is replaced or split.
---@param anchor runcode.Anchor
---@param old? string[] The buffer then.
---@return integer? first, integer? last
local function rows_now(anchor, old)
  local first, last = anchors.rows(anchor)
  local marked = first and last and vim.api.nvim_buf_get_lines(anchor.buf, first - 1, last, false)
  if not old or vim.deep_equal(marked, vim.list_slice(old, anchor.first, anchor.last)) then
    return first, last
  end
  local hunks = anchors.edits_since(old, anchor.buf)
  local from, to = edge_after(anchor, hunks, false), edge_after(anchor, hunks, true)
  if from and to and from <= to then
    return from, to
  end
  return first, last
end

--- For code that was only a part of its rows: what is now between the text that was around it.
---@param anchor runcode.Anchor
---@param old string[]
---@param rows runcode.Region
---@return runcode.Region
local function between_same_text(anchor, old, rows)
  local was = table.concat(old, "\n", anchor.first, anchor.last)
  local now = table.concat(vim.api.nvim_buf_get_lines(0, rows.first - 1, rows.last, false), "\n")
  local code = anchor.code:match("^.*%S")
  local from, to = was:find(code, anchor.column + 1, true)
  if not from then
    -- It was a block.
    local lines = vim.split(code, "\n", { plain = true })
    return was == now and vim.tbl_extend("force", rows, { lines = lines, column = anchor.column }) or error(GONE, 0)
  end
  local before, after = was:sub(1, from - 1), was:sub(to + 1)
  if not (before .. after):find("%S") then
    return rows
  elseif not vim.startswith(now, before) or not vim.endswith(now, after) then
    error(GONE, 0)
  end
  local lines = vim.split(now:sub(#before + 1, #now - #after), "\n", { plain = true })
  return vim.tbl_extend("force", rows, { lines = lines, column = #before })
end

---@param anchor runcode.Anchor
---@param old? string[]
---@return runcode.Region?
local function region_now(anchor, old)
  if anchor.is_whole then
    return nil
  end
  local first, last = rows_now(anchor, old)
  if not first or not last then
    error(GONE, 0)
  elseif anchor.find then
    vim.fn.cursor(first, vim.fn.getline(first):find("%S") or 1)
    return vim.tbl_extend("force", anchor.find(), { find = anchor.find })
  elseif anchor.column then
    return between_same_text(anchor, old or error(GONE, 0), { first = first, last = last })
  end
  return { first = first, last = last }
end

--- Calls `action` with a buffer as the current one, and leaves its cursor where it was.
---@generic T
---@param buf integer
---@param action fun(): T
---@return T
function M.in_buffer(buf, action)
  if not vim.api.nvim_buf_is_loaded(buf) then
    error(GONE, 0)
  end
  local ok, value
  vim.api.nvim_buf_call(buf, function()
    local view = vim.fn.winsaveview()
    ok, value = pcall(action)
    vim.fn.winrestview(view)
  end)
  return ok and value or error(value, 0)
end

--- A run's code as its buffer has it now.
---@param run runcode.Run
---@return runcode.Piece
function M.piece(run)
  return M.in_buffer(run.source.anchor.buf, function()
    return source.piece(region_now(run.source.anchor, run.source.lines), run.request.language)
  end)
end

return M
