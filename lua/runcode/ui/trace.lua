-- Shows a traced run's values beside their lines, and dims the lines that never ran.
local anchors = require("runcode.source.anchor")
local message = require("runcode.ui.message")
local text = require("runcode.ui.text")
require("runcode.ui.highlights")

local M = {}

local namespace = vim.api.nvim_create_namespace("runcode.trace")

--- The key that opens a line's values while a buffer has any, unless it is mapped.
local KEY, KEY_DESCRIPTION = "gK", "runcode: this line's values"
--- So many marks are drawn between two keys of the person's.
local SLICE = 200
local MAX_WIDTH = 160
--- Above the highlights of syntax and of language servers.
local DIM_PRIORITY = 190

--- One line's values, or a problem.
---@class runcode.TraceMark
---@field line? runcode.TracedLine
---@field problem? string
---@field is_stale? boolean

--- For each buffer, its marks by the ids of their extmarks.
---@type table<integer, table<integer, runcode.TraceMark>>
local by_buffer = {}
--- The buffers that have marks which are not stale, or are about to get some.
---@type table<integer, true>
local has_fresh = {}
--- The latest run that each buffer shows.
---@type table<integer, integer>
local shown_id = {}

--- Calls `action` for each item: at once for the first, and later for the rest, while `goes_on` holds.
---@generic T
---@param items T[]
---@param action fun(item: T)
---@param goes_on fun(): boolean
local function in_slices(items, action, goes_on)
  local function from(first)
    for index = first, goes_on() and math.min(#items, first + SLICE - 1) or 0 do
      action(items[index])
    end
    if first + SLICE <= #items and goes_on() then
      vim.defer_fn(function()
        from(first + SLICE)
      end, 1)
    end
  end
  from(1)
end

---@param line runcode.TracedLine
---@return string
local function times(line)
  return ("×%d%s"):format(line.count, line.at_least and "+" or "")
end

---@param mark runcode.TraceMark
---@return runcode.Chunk[]
local function chunks_of(mark)
  local line, stale = mark.line, mark.is_stale and "RuncodeStale"
  if not line then
    return { { "» " .. text.fit(mark.problem, MAX_WIDTH), stale or "RuncodeFailed" } }
  end
  local more = line.text ~= "" and line.count > #(line.values or {}) and line.count > 5 and " …" or ""
  return {
    { line.count > 1 and "» " .. times(line) or line.text ~= "" and "»" or "", stale or "RuncodeMuted" },
    { line.text ~= "" and " " .. text.fit(line.text, MAX_WIDTH) .. more or "", stale or "RuncodeTraced" },
  }
end

--- Sets a mark on some rows, from 0. It is hidden once their text has been deleted.
---@param buf integer
---@param mark runcode.TraceMark
---@param first integer
---@param last integer
local function place(buf, mark, first, last)
  local never_ran = mark.line ~= nil and mark.line.count == 0
  last = never_ran and last or first
  local last_line = vim.api.nvim_buf_get_lines(buf, last, last + 1, false)[1]
  if last_line then
    local options = { end_row = last, end_col = #last_line, invalidate = last_line ~= "", hl_mode = "combine" }
    if never_ran then
      options.hl_group, options.priority = "RuncodeNotRun", DIM_PRIORITY
    else
      options.virt_text = chunks_of(mark)
    end
    by_buffer[buf][vim.api.nvim_buf_set_extmark(buf, namespace, first, 0, options)] = mark
  end
end

--- Any edit may change any value, so all of them fade.
---@param buf integer
local function fade(buf)
  local marks = by_buffer[buf]
  in_slices(vim.tbl_keys(marks or {}), function(id)
    local mark = marks[id]
    local row, column, was = unpack(vim.api.nvim_buf_get_extmark_by_id(buf, namespace, id, { details = true }))
    if mark and was and was.virt_text and not mark.is_stale then
      mark.is_stale = true
      local options = { id = id, end_row = was.end_row, end_col = was.end_col, invalidate = was.invalidate }
      options.virt_text, options.hl_mode, options.strict = chunks_of(mark), "combine", false
      -- Setting it again would show a mark whose line has been deleted.
      if was.invalid then
        vim.api.nvim_buf_del_extmark(buf, namespace, id)
      else
        vim.api.nvim_buf_set_extmark(buf, namespace, row, column, options)
      end
    end
  end, function()
    return by_buffer[buf] == marks
  end)
end

--- Removes the marks on some rows, from 1. Default: all.
---@param buf integer
---@param first? integer
---@param last? integer
function M.clear(buf, first, last)
  local marks = by_buffer[buf]
  if not marks or not vim.api.nvim_buf_is_loaded(buf) then
    return
  end
  if first and last then
    for _, found in ipairs(vim.api.nvim_buf_get_extmarks(buf, namespace, { first - 1, 0 }, { last - 1, -1 }, {})) do
      marks[found[1]] = nil
    end
  else
    marks = {}
    by_buffer[buf] = marks
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, (first or 1) - 1, last or -1)
  for _, map in ipairs(next(marks) and {} or vim.api.nvim_buf_get_keymap(buf, "n")) do
    if map.desc == KEY_DESCRIPTION then
      vim.keymap.del("n", KEY, { buffer = buf })
    end
  end
end

--- Opens the values of the cursor's line in a floating window.
function M.open()
  local buf, row, lines = vim.api.nvim_get_current_buf(), vim.fn.line(".") - 1, {}
  for _, found in ipairs(vim.api.nvim_buf_get_extmarks(buf, namespace, { row, 0 }, { row, -1 }, { details = true })) do
    local mark = not found[4].invalid and by_buffer[buf][found[1]] or {}
    local line = mark.line
    vim.list_extend(lines, line and line.values or { mark.problem })
    if line and (line.count ~= 1 or not line.values or mark.is_stale) then
      local count = line.count == 0 and "never ran" or "ran " .. times(line)
      lines[#lines + 1] = ("(%s%s)"):format(count, mark.is_stale and ", before the last edit" or "")
    end
  end
  if #lines == 0 then
    error("this line has no values: see :RunCode trace", 0)
  end
  require("runcode.ui.popup")(table.concat(lines, "\n"), "runcode.trace")
end

---@param buf integer
local function attach(buf)
  by_buffer[buf] = {}
  local function forget()
    vim.schedule(function()
      M.clear(buf)
      by_buffer[buf], has_fresh[buf] = nil, nil
    end)
    return true
  end
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function()
      if has_fresh[buf] then
        has_fresh[buf] = nil
        vim.schedule(function()
          fade(buf)
        end)
      end
    end,
    on_detach = forget,
  })
end

---@param buf integer
local function map_key(buf)
  local is_mapped
  vim.api.nvim_buf_call(buf, function()
    is_mapped = vim.fn.maparg(KEY, "n") ~= ""
  end)
  if not is_mapped then
    vim.keymap.set("n", KEY, function()
      message.try(M.open)
    end, { buffer = buf, desc = KEY_DESCRIPTION })
  end
end

--- Replaces the marks on the lines of a run from a buffer. If its code never began, the earlier ones stay.
---@param run runcode.Run
---@param problem? { line: integer, message: string } To show beside its line.
function M.show(run, problem)
  local source, lines = run.source, run.result.trace
  local buf, first, last = source.anchor.buf, anchors.rows(source.anchor)
  local is_buffers_code = not run.result.edited and not source.edited
  if not first or not is_buffers_code or not (lines or problem) or run.id < (shown_id[buf] or 0) then
    return
  elseif not by_buffer[buf] then
    attach(buf)
  end
  local is_whole = not run.request.origin.context
  if lines then
    M.clear(buf, not is_whole and first or nil, not is_whole and last or nil)
  end
  local tick = vim.b[buf].changedtick
  local is_stale, row_of = source.anchor.tick ~= tick, anchors.row_finder(source.anchor, source.lines)
  shown_id[buf], has_fresh[buf] = run.id, true
  local function show_line(line)
    local row = row_of(line.line)
    if row then
      -- A definition that was taken from elsewhere may have the marks of an earlier run.
      if row < first or row > last then
        M.clear(buf, row, row)
      end
      place(buf, { line = line, is_stale = is_stale }, row - 1, row - 1 + (line.last or line.line) - line.line)
    end
  end
  in_slices(lines or {}, show_line, function()
    return shown_id[buf] == run.id and by_buffer[buf] ~= nil and vim.b[buf].changedtick == tick
  end)
  local row = problem and row_of(problem.line)
  if problem and row then
    place(buf, { problem = problem.message, is_stale = is_stale }, row - 1, row - 1)
  end
  map_key(buf)
end

--- Removes the problems that have been shown.
---@param buf integer
function M.clear_problems(buf)
  for id, mark in pairs(by_buffer[buf] or {}) do
    if mark.problem then
      by_buffer[buf][id] = nil
      vim.api.nvim_buf_del_extmark(buf, namespace, id)
    end
  end
end

return M
