-- The window of `:RunCode view`. Its buffer has only the header and the rows that fit, so the header never scrolls away.
local Rows = require("runcode.ui.inspect.rows")
local grid = require("runcode.ui.inspect.grid")
local message = require("runcode.ui.message")
local panel = require("runcode.ui.inspect.panel")
local sessions = require("runcode.runs.sessions")
local windows = require("runcode.ui.windows")

local M = {}

local namespace = vim.api.nvim_create_namespace("runcode.view")

--- On a screen with fewer lines, a view gets a tab page.
local MIN_LINES_TO_SPLIT = 40
--- A page has at most so many columns.
local COLUMNS_PER_PAGE = 100
local HINTS = { { "s", "sort" }, { "f", "filter" }, { "q", "close" }, { "w", "column" }, { "r", "refresh" } }

---@class runcode.TableView
---@field buf integer
---@field rows runcode.Rows
---@field top integer The first row on the screen, from 0.
---@field widths integer[] Those of the labels and of each column. They only grow, so that scrolling is steady.
---@field columns? string[] Those that `widths` is for.
---@field asked_for? integer The `top` for which rows were last fetched.
---@field confirm? false The person skipped the prompt for its expression.
local View = {}
View.__index = View

---@type table<integer, runcode.TableView>
local views = {}

---@return integer
function View:window()
  return vim.api.nvim_get_current_buf() == self.buf and vim.api.nvim_get_current_win()
    or vim.fn.win_findbuf(self.buf)[1]
end

--- How many rows fit under the header.
---@return integer
function View:height()
  return math.max(1, math.min(140, vim.fn.winheight(self:window()) - 1))
end

--- The row under the cursor, from 0.
---@return integer
function View:row()
  return self.top + math.max(0, vim.api.nvim_win_get_cursor(self:window())[1] - 2)
end

--- The column under the cursor, from 1. The labels are column 0.
---@return integer
function View:column()
  local edge = 0
  for index, width in ipairs(self.widths) do
    edge = edge + width + #grid.GAP
    if vim.fn.virtcol(".") <= edge then
      return index - 1
    end
  end
  return #self.widths - 1
end

function View:draw_header()
  local rows = self.rows
  local page, subject = assert(rows.page, "no page has come"), rows.subject
  local last = math.min(page.total, self.top + self:height())
  local state = ("%d-%d of %d"):format(math.min(self.top + 1, last), last, page.total)
  local first_column = subject.first_column or 0
  if page.total_columns > #page.columns then
    local range = ("%d-%d of %d"):format(first_column + 1, first_column + #page.columns, page.total_columns)
    state = state .. " · columns " .. range
  elseif rows.is_table then
    state = state .. " × " .. page.total_columns
  end
  local title = rows:title() .. (subject.filter and " where " .. subject.filter or "")
  local hints = page.total_columns > #page.columns and { { "]c", "more columns" }, unpack(HINTS) } or HINTS
  panel.header(self.buf, { rows:is_waiting() and "● busy" or state, "RuncodeRunning" }, title, hints)
end

function View:draw()
  local rows, buf = self.rows, self.buf
  local page, subject = assert(rows.page, "no page has come"), rows.subject
  self.top = math.max(0, math.min(self.top, page.total - self:height()))
  local names, is_numeric = { "" }, { true }
  for column, name in ipairs(page.columns) do
    names[column + 1] = grid.fit(name) .. (name == subject.sort and (subject.descending and " ▼" or " ▲") or "")
    is_numeric[column + 1] = tonumber((page.rows[1] or {})[column] or "") ~= nil
  end
  local shown, is_complete = { names }, true
  for row = self.top, math.min(page.total, self.top + self:height()) - 1 do
    local cells = rows:cells(row)
    shown[#shown + 1], is_complete = cells or { "…" }, is_complete and cells ~= nil
  end
  grid.measure(self.widths, shown)
  local lines, label_ends = {}, {}
  for index, cells in ipairs(shown) do
    local line, ends = grid.line(cells, self.widths, is_numeric)
    lines[index], label_ends[index] = line, ends[1]
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  vim.api.nvim_win_call(self:window(), function()
    local place = vim.fn.winsaveview()
    windows.write(buf, 0, -1, lines)
    vim.fn.winrestview({ lnum = math.max(2, place.lnum), topline = 1, leftcol = place.leftcol })
  end)
  for index, stop in ipairs(label_ends) do
    local span = index == 1 and { line_hl_group = "RuncodeHeading" } or { end_col = stop, hl_group = "RuncodeMuted" }
    vim.api.nvim_buf_set_extmark(buf, namespace, index - 1, 0, span)
  end
  local has_page_here = self.top >= rows.offset and self.top - rows.offset < #page.rows
  -- A page of very long cells may have fewer rows than fit, and would be fetched for ever.
  if not is_complete and not rows.problem and not (has_page_here and self.asked_for == self.top) then
    self.asked_for = self.top
    rows:fetch(self.top)
  end
  self:draw_header()
end

--- Puts the cursor on a row, from 0.
---@param row integer
---@param scroll? integer How far the rows move first.
function View:go(row, scroll)
  local total, height = self.rows.page.total, self:height()
  row = math.max(0, math.min(row, total - 1))
  self.top = math.max(row - height + 1, math.min(self.top + (scroll or 0), row))
  self.rows.problem = nil
  self:draw()
  local place = vim.fn.winsaveview()
  vim.fn.winrestview({ lnum = math.min(row - self.top + 2, vim.fn.line("$")), curswant = place.curswant })
end

--- Puts the cursor on a column, with all of that in view.
---@param column integer
function View:go_to_column(column)
  column = math.max(0, math.min(column, #self.widths - 1))
  local start = 1
  for index = 1, column do
    start = start + self.widths[index] + #grid.GAP
  end
  local stop, left = start + self.widths[column + 1] - 1, vim.fn.winsaveview().leftcol
  left = math.min(start - 1, math.max(left, stop - vim.fn.winwidth(0)))
  vim.fn.cursor(0, vim.fn.virtcol2col(0, vim.fn.line("."), start))
  vim.fn.winrestview({ leftcol = left })
end

--- Changes the order, the filter or the columns, and goes to the top.
---@param changes table
function View:change(changes)
  if not self.rows.is_table then
    error("this is no table", 0)
  end
  self.top = 0
  self.rows:fetch(0, changes)
  self:draw_header()
end

function View:sort()
  local subject, name = self.rows:wanted(), self.rows.page.columns[self:column()]
  if not name or (subject.sort == name and subject.descending) then
    return self:change({ sort = vim.NIL, descending = false })
  end
  self:change({ sort = name, descending = subject.sort == name })
end

function View:filter()
  local question = { prompt = "Filter (text, or column > value): ", default = self.rows.subject.filter }
  vim.ui.input(question, function(filter)
    if filter then
      message.try(self.change, self, { filter = filter:find("%S") and filter or vim.NIL })
    end
  end)
end

function View:show_cell()
  local page, column = assert(self.rows.page, "no page has come"), self:column()
  local cell = (page.rows[self:row() - self.rows.offset + 1] or {})[column] or error("there is no cell here", 0)
  local kind = (page.types[column] or "") ~= "" and (" (%s)"):format(page.types[column]) or ""
  message.info(("%s%s: %s"):format(page.columns[column], kind, cell))
end

---@return table<string, fun()>
function View:keys()
  local keys = {}
  local function bind(names, action)
    for name in names:gmatch("%S+") do
      keys[name] = function()
        action(self, vim.v.count1)
      end
    end
  end
  -- Each has the keys that go down and up, how many rows that is, and whether the window moves with the cursor.
  for _, move in ipairs({
    { "j <Down>", "k <Up>", 1 },
    { "<C-e>", "<C-y>", 1, true },
    { "<ScrollWheelDown>", "<ScrollWheelUp>", 3, true },
    { "<C-d>", "<C-u>", 0.5, true },
    { "<C-f> <PageDown>", "<C-b> <PageUp>", 0, true },
  }) do
    for index, sign in ipairs({ 1, -1 }) do
      bind(move[index], function(view, count)
        local rows = move[3] >= 1 and move[3] or math.ceil(view:height() * (1 - move[3]))
        view:go(view:row() + sign * rows * count, move[4] and sign * rows * count or 0)
      end)
    end
  end
  bind("gg", function(view, count)
    view:go(count - 1)
  end)
  bind("G", function(view, count)
    view:go(vim.v.count > 0 and count - 1 or view.rows.page.total)
  end)
  for sign, names in pairs({ [1] = { "w <Tab>", "]c" }, [-1] = { "b <S-Tab>", "[c" } }) do
    bind(names[1], function(view, count)
      view:go_to_column(view:column() + sign * count)
    end)
    bind(names[2], function(view)
      local first = (view.rows.subject.first_column or 0) + sign * COLUMNS_PER_PAGE
      if first < 0 or first >= view.rows.page.total_columns then
        error("there are no more columns", 0)
      end
      view.rows:fetch(view.top, { first_column = first })
    end)
  end
  bind("s", View.sort)
  bind("f", View.filter)
  bind("K", View.show_cell)
  bind("r", function(view)
    view.rows:fetch(view.top, { kept = vim.NIL, confirm = view.confirm }, true)
  end)
  return keys
end

function View:open_window()
  local from, keys = vim.api.nvim_get_current_win(), self:keys()
  keys.q = function()
    windows.discard(self.buf)
    pcall(vim.api.nvim_set_current_win, from)
  end
  self.buf = panel.buffer("table", keys)
  views[self.buf] = self
  if vim.o.lines < MIN_LINES_TO_SPLIT then
    vim.cmd(("tab sbuffer %d"):format(self.buf))
  else
    vim.api.nvim_open_win(self.buf, true, { split = "above", win = -1, height = math.floor(vim.o.lines * 0.4) })
  end
  -- The header takes a line, so it is there before the rows are counted.
  windows.plain(vim.api.nvim_get_current_win(), { wrap = false, cursorline = true, sidescrolloff = 0, winbar = " " })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = self.buf,
    callback = function()
      views[self.buf] = nil
    end,
  })
end

function View:changed()
  local rows = self.rows
  if rows.problem then
    message.error(rows.problem)
  elseif self.buf == -1 and not rows.is_table and rows.page.total == 0 then
    return message.info(("%s is no table: %s"):format(rows:title(), rows.inspected.preview))
  elseif self.buf == -1 then
    self:open_window()
  end
  if self:window() then
    local columns = rows.page.columns
    self.widths, self.columns = vim.deep_equal(self.columns, columns) and self.widths or {}, columns
    local is_current = vim.api.nvim_get_current_buf() == self.buf
    local column = is_current and self:column()
    local width = column and self.widths[column + 1]
    self:draw()
    -- Such as for the arrow of a sort, which would be off the screen.
    if column and width and width < self.widths[column + 1] then
      self:go_to_column(column)
    end
  end
end

--- Shows a table, once it has come.
---@param subject runcode.Inspect
---@param bang boolean Skip the prompt for an expression.
function M.open(subject, bang)
  local view = setmetatable({ buf = -1, top = 0, widths = {} }, View)
  view.rows = Rows.new(subject, function()
    windows.when_unlocked(function()
      view:changed()
    end)
  end)
  if bang then
    view.confirm = false
  end
  view.rows:fetch(0, { confirm = view.confirm }, true)
  if view.rows:is_waiting() then
    message.info("the session is busy: the table opens when it is free")
  end
end

--- Fetches the views of a session's variables again. An expression is evaluated again only on a key.
---@param session runcode.Session Where a run has ended.
function M.run_ended(session)
  for _, view in pairs(views) do
    local subject = view.rows.subject
    if not subject.expression and sessions.key(subject) == sessions.key(session) then
      view.rows:fetch(view.top)
    end
  end
end

vim.api.nvim_create_autocmd({ "WinResized", "VimResized" }, {
  group = vim.api.nvim_create_augroup("runcode.view", {}),
  callback = function()
    for _, view in pairs(views) do
      if view:window() then
        view:draw()
      end
    end
  end,
})

return M
