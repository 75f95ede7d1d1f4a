-- The ways to point at code in the current buffer: rows, a selection, a motion, a cell.
local buffer = require("runcode.source.buffer")

local M = {}

---@class runcode.Region
---@field first integer From 1.
---@field last integer
---@field lines? string[] The text, when it is not those rows whole.
---@field column? integer How many bytes of the first row come before it.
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
  -- Before it is read. A block counts with the rest of its rows, as reading it goes through those.
  local rows = buffer.size(from[2], to[2])
  buffer.check_size(
    kind == BLOCK and rows or rows - buffer.size(to[2], to[2]) + math.min(to[3], vim.fn.col({ to[2], "$" })) - from[3]
  )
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
local function is_fresh()
  local row, column = vim.fn.line("."), vim.fn.col(".")
  return vim.iter({ "'<", "'>" }):any(function(mark)
    -- A selection may end one past the place where the cursor can rest.
    return vim.fn.line(mark) == row and (vim.fn.col(mark) == column or vim.fn.charcol(mark) == vim.fn.charcol(".") + 1)
  end)
end

--- What a command's range means. Neovim gives only its rows, so the last selection counts if it is on those rows and
--- the range was spelt `'<,'>`. Where the spelling is unknown, it counts until the cursor leaves it.
---@param command runcode.Command
---@return runcode.Region?
function M.of_command(command)
  if command.range == 0 then
    return M.is_selecting() and M.selection() or nil
  end
  local rows = { first = command.line1, last = command.line2 }
  local typed = (command.typed or ""):match("^(.-)RunCod?e?")
  if
    command.range < 2
    or vim.fn.line("'<") ~= rows.first
    or vim.fn.line("'>") ~= rows.last
    or not vim.fn.visualmode():find("[v\22]")
    or (typed and not typed:find("'<", 1, true) and not typed:find("*", 1, true))
    or not (typed or is_fresh())
  then
    return rows
  end
  local view = vim.fn.winsaveview()
  if not M.is_selecting() then
    vim.cmd("noautocmd normal! gv")
  end
  local region = M.selection()
  vim.fn.winrestview(view)
  return region
end

--- A line that begins a cell. The older of Vim's two engines is much the quicker at it.
local MARKER = [=[\%#=1\m^\s*[#/;(*-]\+\s*%%\%([[:space:]%[]\|$\)]=]

--- The `# %%` cell under the cursor, and the row where the next one's code begins.
---@return runcode.Region, integer?
function M.cell()
  local row, count = vim.fn.line("."), vim.fn.line("$")
  -- A cell that goes further is too large to run, so its true ends are of no use.
  local top, bottom = buffer.rows_near(row, row, require("runcode.native").get().text_limit())
  local first, stop = vim.fn.search(MARKER, "bcnW", top) + 1, vim.fn.search(MARKER, "nW", bottom)
  if stop == 0 then
    return { first = first, last = count }
  end
  local has_code = stop < count and not vim.regex(MARKER):match_line(0, stop)
  return { first = first, last = stop - 1 }, has_code and stop + 1 or stop
end

return M
