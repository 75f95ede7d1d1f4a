-- A run's errors as diagnostics, as a quickfix list, and as places to jump to.
local anchors = require("runcode.source.anchor")
local windows = require("runcode.ui.windows")

local M = {}

local namespace = vim.api.nvim_create_namespace("runcode")

local SEVERITY = { error = "ERROR", warning = "WARN", note = "INFO" }

---@diagnostic disable-next-line: deprecated
local diff = vim.text.diff or vim.diff

--- The id of the run whose errors are shown.
local shown = 0

--- The buffer that a run's code came from, and how many lines the code has moved since.
---@param run runcode.Run
---@return integer?, integer
local function locate(run)
  local origin, anchor = run.request.origin, (run.source or {}).anchor
  if anchor then
    local first = anchors.rows(anchor)
    return first and anchor.buf, (first or 0) - anchor.first
  end
  return origin and origin.path and vim.iter(vim.api.nvim_list_bufs()):find(function(buf)
    return vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_name(buf) == origin.path
  end) or nil,
    0
end

--- The row that has one of the buffer's lines of when the run's code was taken.
---@param run runcode.Run
---@param buf integer
---@param moved integer How far the code itself has moved.
---@return fun(line: integer): integer
local function row_finder(run, buf, moved)
  local source, hunks = run.source or {}, nil
  local is_changed = source.lines and source.anchor.tick ~= vim.b[buf].changedtick
  local count = is_changed and select(2, run.request.code:gsub("\n", ""))
  return function(line)
    if not is_changed or (line >= source.anchor.first and line < source.anchor.first + count) then
      return line + moved
    end
    -- A line that was taken from elsewhere in the buffer has moved by what was edited above it.
    hunks = hunks
      or diff(
        table.concat(source.lines, "\n") .. "\n",
        table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n") .. "\n",
        { result_type = "indices" }
      )
    local row = line
    for _, hunk in
      ipairs(hunks --[[@as integer[][] ]])
    do
      local start, removed, _, added = unpack(hunk)
      row = row + (start + math.max(removed, 1) <= line and added - removed or 0)
    end
    return row
  end
end

function M.clear()
  if shown ~= 0 then
    vim.diagnostic.reset(namespace)
  end
end

--- Replaces the diagnostics with those of a run that has ended.
---@param run runcode.Run
function M.publish(run)
  local result = assert(run.result, "the run has not ended")
  if run.id < shown then
    return
  end
  M.clear()
  local buf, moved = locate(run)
  -- Code that was edited at the prompt no longer has the buffer's lines.
  if not buf or result.edited or (run.source or {}).edited or not (result.diagnostics or {})[1] then
    return
  end
  shown = run.id
  local count, row_of = vim.api.nvim_buf_line_count(buf), row_finder(run, buf, moved)
  local diagnostics = vim.tbl_map(function(found)
    local row = math.max(0, math.min(count, row_of(found.line)) - 1)
    local line = vim.api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
    return {
      lnum = row,
      col = math.min(#line, math.max(0, (found.column or line:find("%S") or 1) - 1)),
      end_col = #line,
      message = found.message,
      severity = vim.diagnostic.severity[SEVERITY[found.severity]],
      source = "runcode",
    }
  end, result.diagnostics)
  vim.diagnostic.set(namespace, buf, diagnostics)
end

function M.to_quickfix()
  local items = vim.diagnostic.toqflist(vim.diagnostic.get(nil, { namespace = namespace }))
  if #items == 0 then
    return require("runcode.ui.message").info("the last run left no errors")
  end
  local title = "RunCode errors"
  vim.fn.setqflist({}, vim.fn.getqflist({ title = 0 }).title == title and "r" or " ", { title = title, items = items })
  vim.cmd("botright copen")
end

--- The line and column at the start of `rest`, as in `:3:7`, `", line 3`, ` line 3`, `(3,7)` or ` on line 3`.
---@param rest string
---@return integer?, integer?
local function position(rest)
  local line, column = rest:match("^[:(] ?(%d+)[:,]?(%d*)")
  line = line or rest:match("^[\"']?[,:]? line (%d+)") or rest:match("^ on line (%d+)")
  return tonumber(line), tonumber(column or "")
end

--- The first place that a line of output names: in the run's own buffer, or in a file that exists.
---@param run runcode.Run
---@param line string
---@return integer? buf, integer? row, integer? column
local function place(run, line)
  local buf, moved = locate(run)
  local name = buf and run.request.origin and run.request.origin.name
  local _, stop = line:find(name or "\n", 1, true)
  local row, column = position(stop and line:sub(stop + 1) or "")
  if buf and row then
    return buf, row_finder(run, buf, moved)(row), column
  end
  for start, word, after in line:sub(1, 2000):gmatch("()([^%s:\"'()]+)()") do
    row, column = position(line:sub(after))
    local path = line:sub(1, after):match('"([^"]+)"$') or line:sub(start - 2, after - 1):match("^%a:\\.*") or word
    if not path:find("^%a?:?[/\\]") then
      path = vim.fs.joinpath(run.plan and run.plan.cwd or ".", path)
    end
    if row and vim.fn.filereadable(path) == 1 then
      return vim.fn.bufadd(path), row, column
    end
  end
end

--- Goes to the place that the output line under the cursor names, or else the nearest such line above it.
---@param run runcode.Run
function M.jump(run)
  local buf, row, column
  local cursor = vim.fn.line(".")
  for number = cursor, math.max(1, cursor - 5), -1 do
    buf, row, column = place(run, vim.fn.getline(number))
    if buf then
      break
    end
  end
  if not buf or not row then
    return require("runcode.ui.message").info("this line names no place")
  end
  local candidates = vim.list_extend({ vim.fn.win_getid(vim.fn.winnr("#")) }, vim.api.nvim_tabpage_list_wins(0))
  local win = vim.fn.win_findbuf(buf)[1] and vim.fn.bufwinid(buf) or -1
  win = win ~= -1 and win
    or vim.iter(candidates):find(function(other)
      return other ~= 0
        and not windows.is_floating(other)
        and not vim.wo[other].winfixbuf
        and vim.bo[vim.api.nvim_win_get_buf(other)].buftype == ""
    end)
    or vim.api.nvim_open_win(buf, false, { split = "above" })
  vim.api.nvim_set_current_win(win)
  vim.cmd("normal! m'")
  vim.bo[buf].buflisted = true
  vim.api.nvim_win_set_buf(win, buf)
  vim.fn.cursor(math.max(1, row), column or 1)
  vim.cmd("normal! zv" .. (column and "" or "^"))
end

return M
