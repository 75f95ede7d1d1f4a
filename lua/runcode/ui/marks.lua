-- Marks each cell in its buffer as queued, running, done, failed or edited since.
local anchors = require("runcode.source.anchor")
local sessions = require("runcode.runs.sessions")
require("runcode.ui.highlights")

local M = {}

local namespace = vim.api.nvim_create_namespace("runcode.cells")

--- Each state's sign and highlight group, and whether its name is written after the line.
---@type table<string, [string, string, boolean?]>
local STATES = {
  queued = { "◌", "RuncodeMuted", true },
  running = { "●", "RuncodeRunning", true },
  done = { "✓", "RuncodeOk" },
  failed = { "✗", "RuncodeFailed" },
  stopped = { "✗", "RuncodeWarning", true },
  ["not run"] = { "-", "RuncodeMuted", true },
  edited = { "~", "RuncodeWarning", true },
}
--- Of more cells in a buffer, the oldest lose their mark.
local MAX_MARKS = 1000

---@class runcode.CellMark
---@field run_id integer
---@field session? runcode.Session
---@field span integer The extmark around the cell.
---@field sign integer The one on its first row.
---@field text string The cell as it ran.
---@field state string

---@type table<integer, runcode.CellMark[]>
local by_buffer = {}

--- The rows of a cell from 0, and its text.
---@param buf integer
---@param mark runcode.CellMark
---@return integer? first, integer last, string text
local function read(buf, mark)
  local row, _, details = unpack(vim.api.nvim_buf_get_extmark_by_id(buf, namespace, mark.span, { details = true }))
  if not row or not details then
    return nil, 0, ""
  end
  local last = details.end_col > 0 and details.end_row or details.end_row - 1
  return row, last, vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, row, math.max(row, last + 1), false), "\n"))
end

---@param buf integer
---@param mark runcode.CellMark
local function draw(buf, mark)
  local row, _, text = read(buf, mark)
  if not row or text == "" then
    vim.api.nvim_buf_del_extmark(buf, namespace, mark.sign)
    return
  end
  local is_pending = mark.state == "queued" or mark.state == "running"
  local state = text ~= mark.text and not is_pending and "edited" or mark.state
  local sign, group, is_named = STATES[state][1], STATES[state][2], STATES[state][3]
  vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, {
    id = mark.sign,
    sign_text = sign,
    sign_hl_group = group,
    -- Below a diagnostic's sign.
    priority = 9,
    virt_text = is_named and { { state, group } } or nil,
  })
end

--- Removes the marks that `is_chosen` picks.
---@param buf integer
---@param is_chosen fun(mark: runcode.CellMark, index: integer): boolean
local function remove(buf, is_chosen)
  local kept = {}
  for index, mark in ipairs(by_buffer[buf] or {}) do
    if is_chosen(mark, index) then
      vim.api.nvim_buf_del_extmark(buf, namespace, mark.span)
      vim.api.nvim_buf_del_extmark(buf, namespace, mark.sign)
    else
      kept[#kept + 1] = mark
    end
  end
  by_buffer[buf] = by_buffer[buf] and kept
end

--- The ids of the extmarks that touch some rows, from 0.
---@param buf integer
---@param first integer
---@param last integer
---@return table<integer, true>
local function ids_on(buf, first, last)
  local ids = {}
  for _, found in ipairs(vim.api.nvim_buf_get_extmarks(buf, namespace, { first, 0 }, { last, -1 }, { overlap = true })) do
    ids[found[1]] = true
  end
  return ids
end

--- Redraws the cells whose rows change.
---@param buf integer
local function watch(buf)
  local top, bottom
  local function redraw()
    local touched = vim.api.nvim_buf_is_loaded(buf) and ids_on(buf, math.max(0, top - 1), bottom) or {}
    top, bottom = nil, nil
    for _, mark in ipairs(by_buffer[buf] or {}) do
      if touched[mark.span] then
        draw(buf, mark)
      end
    end
  end
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function(_, _, _, first, _, last)
      if not top then
        vim.schedule(redraw)
      end
      top, bottom = math.min(top or first, first), math.max(bottom or last, last)
    end,
    on_detach = function()
      by_buffer[buf] = nil
      vim.schedule(function()
        if not by_buffer[buf] and vim.api.nvim_buf_is_loaded(buf) then
          vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
        end
      end)
    end,
  })
end

--- Removes the marks of the cells on some rows, from 1.
---@param buf integer
---@param first integer
---@param last integer
function M.clear(buf, first, last)
  local touched = ids_on(buf, first - 1, last - 1)
  remove(buf, function(mark, index)
    return (touched[mark.span] and select(2, read(buf, mark)) >= first - 1) or index <= #by_buffer[buf] - MAX_MARKS
  end)
end

--- Removes the marks of the cells that have run in a session, as that has lost what they did.
---@param is_lost fun(session: runcode.Session): boolean
function M.forget(is_lost)
  for buf in pairs(by_buffer) do
    remove(buf, function(mark)
      return mark.state ~= "queued" and mark.state ~= "running" and mark.session ~= nil and is_lost(mark.session)
    end)
  end
end

---@param run runcode.Run
---@return runcode.CellMark?
local function add(run)
  local anchor = run.source.anchor
  local buf, first = anchor.buf, anchors.rows(anchor)
  if not first then
    return nil
  elseif not by_buffer[buf] then
    by_buffer[buf] = {}
    vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    watch(buf)
  end
  local count = select(2, run.request.code:gsub("\n", ""))
  local last = math.min(vim.api.nvim_buf_line_count(buf), first + math.max(1, count) - 1)
  M.clear(buf, first, last)
  local span = { end_row = last, end_col = 0, right_gravity = false, end_right_gravity = true, strict = false }
  local mark = { run_id = run.id, state = "queued", text = "" }
  mark.span = vim.api.nvim_buf_set_extmark(buf, namespace, first - 1, 0, span)
  mark.sign = vim.api.nvim_buf_set_extmark(buf, namespace, first - 1, 0, {})
  local as_run = run.source.lines and vim.list_slice(run.source.lines, anchor.first, anchor.first + last - first)
  mark.text = as_run and vim.trim(table.concat(as_run, "\n")) or select(3, read(buf, mark))
  table.insert(by_buffer[buf], mark)
  return mark
end

--- Shows how a cell's run stands. It is first shown as queued.
---@param run runcode.Run
function M.update(run)
  local buf, result = run.source.anchor.buf, run.result
  if not vim.api.nvim_buf_is_loaded(buf) then
    return
  end
  local mark = vim.iter(by_buffer[buf] or {}):find(function(other)
    return other.run_id == run.id
  end)
  mark = mark or (not result and not run.has_started and add(run)) or nil
  if not mark then
    return
  end
  mark.session = sessions.of(run)
  if result then
    local is_cancelled = result.status == "cancelled" or result.status == "denied"
    mark.state = result.status == "ok" and "done"
      or not is_cancelled and "failed"
      or run.has_started and "stopped"
      or "not run"
  elseif run.has_started then
    mark.state = "running"
  end
  draw(buf, mark)
end

return M
