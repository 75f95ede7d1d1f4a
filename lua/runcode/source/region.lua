-- The ways to point at code in the current buffer: rows, a selection, a motion, a cell.
local buffer = require("runcode.source.buffer")

local M = {}

---@class runcode.Region
---@field first integer From 1.
---@field last integer
---@field lines? string[] The text, when it is not those rows whole.
---@field column? integer How many bytes of the first row come before it.
---@field find? fun(): runcode.Region Chooses it again at the cursor, if it is a cell, a function or the like.
---@field cut? boolean `lines` were cut from a `runcode.View`, so they have no prefix of a fence.

local BLOCK = "\22"
--- The kind of selection in each Visual and Select mode.
local KINDS = { v = "v", V = "V", [BLOCK] = BLOCK, s = "v", S = "V", ["\19"] = BLOCK }

--- The first screen column of a block.
---@param from integer[]
---@param to integer[]
---@return integer
local function left_edge(from, to)
  return math.min(vim.fn.virtcol({ from[2], from[3] }, true)[1], vim.fn.virtcol({ to[2], to[3] }, true)[1])
end

--- The bytes between two positions, without reading them. A block counts its whole rows, as those are read.
---@param from integer[]
---@param to integer[]
---@param kind string
---@return integer
local function size_between(from, to, kind)
  local whole_rows = buffer.size(from[2], to[2])
  if kind == BLOCK then
    return whole_rows
  end
  local end_column = math.min(to[3], vim.fn.col({ to[2], "$" }))
  return whole_rows - buffer.size(to[2], to[2]) + end_column - from[3]
end

--- The region between two positions, as |getpos()| gives them.
---@param from integer[]
---@param to integer[]
---@param kind string "v", "V" or CTRL-V.
---@param exclusive? boolean Default: as 'selection' says.
---@return runcode.Region
function M.between(from, to, kind, exclusive)
  if from[2] > to[2] or (from[2] == to[2] and from[3] > to[3]) then
    from, to = to, from
  end
  local region = { first = from[2], last = to[2] }
  if kind == "V" then
    return region
  end
  buffer.check_size(size_between(from, to, kind))
  region.lines = vim.fn.getregion(from, to, { type = kind, exclusive = exclusive })
  region.last = region.first + math.max(1, #region.lines) - 1
  local line = vim.fn.getline(region.first)
  region.column = math.min(#line, from[3] - 1)
  if kind == BLOCK then
    region.column = math.max(0, vim.fn.virtcol2col(0, region.first, left_edge(from, to)) - 1)
  elseif #region.lines > 1 and not line:sub(1, region.column):find("%S") then
    -- The later lines bring their indentation, so the first needs its own.
    region.lines[1], region.column = line, 0
  end
  return region
end

--- The selection in Visual mode, which this ends.
---@return runcode.Region
function M.selection()
  local kind, from, to = KINDS[vim.fn.mode()], vim.fn.getpos("v"), vim.fn.getpos(".")
  local ok, region = pcall(M.between, from, to, kind)
  if ok and kind == BLOCK and vim.fn.winsaveview().curswant == vim.v.maxcol then
    -- After `$` each line goes on to its own end.
    local rest = ([[\%%>%dv.*]]):format(left_edge(from, to) - 1)
    region.lines = vim.tbl_map(function(line)
      return vim.fn.matchstr(line, rest)
    end, vim.fn.getline(region.first, region.last) --[[@as string[] ]])
  end
  vim.cmd("normal! \27")
  return ok and region or error(region, 0)
end

---@return boolean
function M.is_selecting()
  return KINDS[vim.fn.mode()] ~= nil
end

--- Whether the cursor is still where the last selection left it.
---@return boolean
local function is_cursor_on_selection()
  local row, column = vim.fn.line("."), vim.fn.col(".")
  return vim.iter({ "'<", "'>" }):any(function(mark)
    -- A selection may end one past the place where the cursor can rest.
    return vim.fn.line(mark) == row and (vim.fn.col(mark) == column or vim.fn.charcol(mark) == vim.fn.charcol(".") + 1)
  end)
end

--- Whether a command's range stands for the last selection, and that is only a part of its rows. Neovim gives only the
--- rows, so it must be on those, and the range must have been typed as `'<,'>` or `*`. If the command was not typed,
--- the cursor must still be on the selection.
---@param command runcode.Command
---@return boolean
local function is_last_selection(command)
  local has_same_rows = command.range == 2 and vim.fn.line("'<") == command.line1 and vim.fn.line("'>") == command.line2
  local is_characterwise_or_block = vim.fn.visualmode():find("[v\22]")
  if not has_same_rows or not is_characterwise_or_block then
    return false
  end
  local typed_range = (command.typed or ""):match("^(.-)RunCod?e?")
  if not typed_range then
    return is_cursor_on_selection()
  end
  return typed_range:find("'<", 1, true) ~= nil or typed_range:find("*", 1, true) ~= nil
end

--- The region that a command's range means.
---@param command runcode.Command
---@return runcode.Region?
function M.of_command(command)
  if command.range == 0 then
    return M.is_selecting() and M.selection() or nil
  end
  if not is_last_selection(command) then
    return { first = command.line1, last = command.line2 }
  end
  local view = vim.fn.winsaveview()
  if not M.is_selecting() then
    vim.cmd("noautocmd normal! gv")
  end
  local region = M.selection()
  vim.fn.winrestview(view)
  return region
end

return M
