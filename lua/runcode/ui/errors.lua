-- A run's errors as diagnostics, as a quickfix list, and as places to jump to.
local anchors = require("runcode.source.anchor")
local windows = require("runcode.ui.windows")

local M = {}

local namespace = vim.api.nvim_create_namespace("runcode")

local SEVERITY = { error = "ERROR", warning = "WARN", note = "INFO" }

--- The id of the run whose errors are shown.
local shown_id = 0
--- The person's latest run, whose output may name places.
---@type runcode.Run?
local latest

--- The buffer that a run's code came from, and how many lines the code has moved since.
---@param run runcode.Run
---@return integer?, integer
local function source_buffer(run)
  local origin, anchor = run.request.origin, (run.source or {}).anchor
  if anchor then
    local first = anchors.rows(anchor)
    if first then
      return anchor.buf, first - anchor.first
    end
  elseif origin and origin.path then
    for _, buf in ipairs(vim.api.nvim_list_bufs()) do
      if vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_name(buf) == origin.path then
        return buf, 0
      end
    end
  end
  return nil, 0
end

--- Makes a function that maps a line number from when the run's code was taken to that line's row now.
---@param run runcode.Run
---@param buf integer
---@param moved integer How far the code itself has moved.
---@return fun(line: integer): integer
local function row_finder(run, buf, moved)
  local source, hunks = run.source or {}, nil
  local is_changed = source.lines and source.anchor.tick ~= vim.b[buf].changedtick
  local code_lines = is_changed and select(2, run.request.code:gsub("\n", ""))
  return function(line)
    if not is_changed or (line >= source.anchor.first and line < source.anchor.first + code_lines) then
      return line + moved
    end
    -- A line that was taken from elsewhere in the buffer has moved by what was edited above it.
    hunks = hunks or anchors.edits_since(source.lines, buf)
    return (anchors.row_after(line, hunks))
  end
end

--- Removes the errors that are shown.
---@param next_run? runcode.Run The run that has the next ones.
function M.clear(next_run)
  latest = next_run
  if shown_id ~= 0 then
    vim.diagnostic.reset(namespace)
  end
end

--- Replaces the diagnostics with those of a run that has ended.
---@param run runcode.Run
function M.publish(run)
  local result = assert(run.result, "the run has not ended")
  if run.id < shown_id then
    return
  end
  M.clear(run)
  local buf, moved = source_buffer(run)
  -- Code that was edited at the prompt no longer has the buffer's lines.
  local was_edited = result.edited or (run.source or {}).edited
  if not buf or was_edited or #(result.diagnostics or {}) == 0 then
    return
  end
  shown_id = run.id
  local count, row_of = vim.api.nvim_buf_line_count(buf), row_finder(run, buf, moved)
  local diagnostics = vim.tbl_map(function(found)
    local row = math.max(0, math.min(count, row_of(found.line)) - 1)
    local line = vim.api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
    local column = found.column or line:find("%S") or 1
    return {
      lnum = row,
      col = math.min(#line, math.max(0, column - 1)),
      end_col = #line,
      message = found.message,
      severity = vim.diagnostic.severity[SEVERITY[found.severity]],
      source = "runcode",
    }
  end, result.diagnostics)
  vim.diagnostic.set(namespace, buf, diagnostics)
end

--- A run's output, with its two streams in the order in which they came if that is known.
---@param run runcode.Run
---@return string[]
local function output_of(run)
  local pane, result = (run.display or {}).pane, run.result
  local buf = pane and not pane.session and pane.buf
  local lines = buf and vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_lines(buf, 0, -1, false) or {}
  -- A pane may have dropped its first lines, and a terminal wraps long ones.
  if result and (not lines[1] or vim.startswith(lines[1], "… ") or run.display_name == "terminal") then
    return vim.split(result.stdout .. "\n" .. result.stderr, "\n", { plain = true })
  end
  return lines
end

--- The places that a run's output names, as quickfix items.
---@param run runcode.Run
---@return table[]
local function named_items(run)
  local found, is_complete = require("runcode.ui.places").all(run, output_of(run))
  if not is_complete then
    require("runcode.ui.message").warn("the output is too long: these are its first errors")
  end
  return vim.tbl_map(function(place)
    return { filename = place.file, lnum = place.line, col = place.column, text = place.text, type = place.type }
  end, found)
end

function M.to_quickfix()
  local items = vim.diagnostic.toqflist(vim.diagnostic.get(nil, { namespace = namespace }))
  local is_local = latest and not latest.plan.target
  if #items == 0 and latest and is_local and (latest.kind ~= "code" or (latest.result or {}).status == "failed") then
    items = named_items(latest)
  end
  if #items == 0 then
    return require("runcode.ui.message").info("the last run left no errors")
  end
  local title = "RunCode errors"
  local replaces_ours = vim.fn.getqflist({ title = 0 }).title == title
  vim.fn.setqflist({}, replaces_ours and "r" or " ", { title = title, items = items })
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
local function named_place(run, line)
  local buf, moved = source_buffer(run)
  local name = buf and run.request.origin and run.request.origin.name
  -- A transcript's heading has only the file's own name.
  name = name and vim.startswith(line, "── ") and "── " .. vim.fs.basename(name) or name
  local _, name_end = line:find(name or "\n", 1, true)
  local row, column = position(name_end and line:sub(name_end + 1) or "")
  if buf and row then
    return buf, row_finder(run, buf, moved)(row), column
  end
  for start, word, after in line:sub(1, 2000):gmatch("()([^%s:\"'()]+)()") do
    row, column = position(line:sub(after))
    local quoted = line:sub(1, after):match('"([^"]+)"$')
    local with_drive_letter = line:sub(start - 2, after - 1):match("^%a:\\.*")
    local path = quoted or with_drive_letter or word
    local is_absolute = path:find("^%a?:?[/\\]")
    if not is_absolute then
      path = vim.fs.joinpath(run.plan and run.plan.cwd or ".", path)
    end
    if row and vim.fn.filereadable(path) == 1 then
      return vim.fn.bufadd(path), row, column
    end
  end
end

--- The window for a buffer: one that shows it, or else an ordinary one (the previous first), or else a new one.
---@param buf integer
---@return integer
local function window_for(buf)
  local showing = vim.fn.bufwinid(buf)
  if showing ~= -1 then
    return showing
  end
  local previous = vim.fn.win_getid(vim.fn.winnr("#"))
  for _, win in ipairs(vim.list_extend({ previous }, vim.api.nvim_tabpage_list_wins(0))) do
    local can_switch = win ~= 0 and not windows.is_floating(win) and not vim.wo[win].winfixbuf
    if can_switch and vim.bo[vim.api.nvim_win_get_buf(win)].buftype == "" then
      return win
    end
  end
  return vim.api.nvim_open_win(buf, false, { split = "above" })
end

--- Goes to the place that the output line under the cursor names, or else the nearest such line above it.
---@param run runcode.Run
function M.jump(run)
  local buf, row, column
  local cursor = vim.fn.line(".")
  local lines = run.kind ~= "code" and vim.api.nvim_buf_get_lines(0, 0, -1, false)
  for number = cursor, math.max(1, cursor - 5), -1 do
    local place = lines and require("runcode.ui.places").at(run, lines, number)
    if place then
      buf, row, column = vim.fn.bufadd(place.file), place.line, place.column
    else
      buf, row, column = named_place(run, vim.fn.getline(number))
    end
    if buf then
      break
    end
  end
  if not buf or not row then
    return require("runcode.ui.message").info("this line names no place")
  end
  local win = window_for(buf)
  vim.api.nvim_set_current_win(win)
  vim.cmd("normal! m'")
  vim.bo[buf].buflisted = true
  vim.api.nvim_win_set_buf(win, buf)
  vim.fn.cursor(math.max(1, row), column or 1)
  vim.cmd("normal! zv" .. (column and "" or "^"))
end

return M
