-- The window of `:RunCode vars`: a session's variables, as a tree that follows its runs.
local grid = require("runcode.ui.inspect.grid")
local panel = require("runcode.ui.inspect.panel")
local runs = require("runcode.runs")
local sessions = require("runcode.runs.sessions")
local status = require("runcode.ui.status")
local windows = require("runcode.ui.windows")

local M = {}

local namespace = vim.api.nvim_create_namespace("runcode.variables")

--- So many parts of a value are shown at first, and so many more each time that they are asked for.
local PAGE = 100
local MAX_PARTS = 2000
local KEYS = { { "<CR>", "open" }, { "v", "view" }, { "q", "close" }, { "r", "refresh" } }

--- The session, or a value in it that is open.
---@class runcode.Branch
---@field path string[]
---@field limit integer
---@field open table<string, runcode.Branch> Its parts that are open, by name.
---@field variables? runcode.Variable[]
---@field total? integer

---@class runcode.VariablesPanel
---@field buf integer
---@field session runcode.Session
---@field follows boolean It shows whichever session the person has last used.
---@field root runcode.Branch
---@field rows { branch: runcode.Branch, variable?: runcode.Variable }[] What each line shows.
---@field problem? string
---@field is_loading? boolean
---@field is_stale? boolean It needs loading again.

---@type runcode.VariablesPanel?
local current

---@param path string[]
---@return runcode.Branch
local function branch_at(path)
  return { path = path, limit = #path == 0 and MAX_PARTS or PAGE, open = {} }
end

--- Adds a row for each part of a branch, and gives each row's cells.
---@param branch runcode.Branch
---@param rows table[]
---@param cells string[][]
---@param name_width integer
local function flatten(branch, rows, cells, name_width)
  local indent = ("  "):rep(#branch.path)
  for _, variable in ipairs(branch.variables or {}) do
    local child = variable.shape and branch.open[variable.name]
    local mark = child and "▾ " or ({ parts = "▸ ", table = "▦ " })[variable.shape] or "  "
    rows[#rows + 1] = { branch = branch, variable = variable }
    cells[#rows] = {
      indent .. mark .. grid.fit(variable.name, name_width),
      grid.fit(variable.type, name_width),
      variable.size or "",
      grid.fit(variable.preview, 200),
    }
    if child then
      flatten(child, rows, cells, name_width)
    end
  end
  local hidden = (branch.total or 0) - #(branch.variables or {})
  if hidden > 0 then
    rows[#rows + 1] = { branch = branch }
    cells[#rows] = { indent .. "  …", "", "", ("%d more"):format(hidden) }
  end
end

---@param state runcode.VariablesPanel
local function draw(state)
  local buf, cells, widths, lines, ends = state.buf, {}, {}, {}, {}
  if not vim.api.nvim_buf_is_loaded(buf) then
    return
  end
  local width = vim.fn.winwidth(vim.fn.win_findbuf(buf)[1] or 0)
  state.rows = {}
  flatten(state.problem and branch_at({}) or state.root, state.rows, cells, math.max(10, math.floor(width / 4)))
  grid.measure(widths, cells)
  for row, texts in ipairs(cells) do
    lines[row], ends[row] = grid.line(texts, widths)
    lines[row] = lines[row]:match("^.*%S") or ""
  end
  local notice = state.problem or (state.root.variables and "There are no variables yet.") or ""
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  windows.write(buf, 0, -1, #lines > 0 and lines or { grid.fit(notice, 400) })
  for row, stops in ipairs(ends) do
    local span = { end_col = stops[3], hl_group = "RuncodeMuted", strict = false }
    vim.api.nvim_buf_set_extmark(buf, namespace, row - 1, math.min(stops[1], #lines[row]), span)
  end
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    windows.set(win, { wrap = #lines == 0, linebreak = true })
  end
  local is_waiting = state.is_stale and not state.is_loading
  local heading = is_waiting and { "● busy", "RuncodeRunning" } or { "Variables", "RuncodeRunning" }
  panel.header(buf, heading, sessions.label(state.session), KEYS)
end

--- Reads a branch and those that are open below it.
---@param state runcode.VariablesPanel
---@param branch runcode.Branch
---@param on_done fun()
local function load_branch(state, branch, on_done)
  local question = { path = branch.path, show = "parts", limit = branch.limit }
  runs.inspect(vim.tbl_extend("error", state.session, question), function(result, run)
    branch.variables, branch.total = result.variables, (result.inspected or {}).total
    if branch == state.root then
      state.session, state.problem =
        sessions.of(run) or state.session, not result.variables and status.problem(result) or nil
    end
    local children = vim.iter(branch.variables or {}):map(function(variable)
      return variable.shape and branch.open[variable.name]
    end)
    local function load_next()
      local child = children:next()
      if child and state == current then
        return load_branch(state, child, load_next)
      end
      on_done()
    end
    load_next()
  end)
end

--- Reads all again, once the session is free.
---@param state runcode.VariablesPanel
local function load(state)
  state.is_stale = true
  if not state.is_loading and not sessions.is_busy(state.session) then
    state.is_stale = false
    load_branch(state, state.root, function()
      state.is_loading = false
      draw(state)
      if state.is_stale and state == current then
        load(state)
      end
    end)
    state.is_loading = true
  end
  draw(state)
end

---@param state runcode.VariablesPanel
---@param branch runcode.Branch
---@param variable runcode.Variable
local function view(state, branch, variable)
  local path = vim.list_extend(vim.list_slice(branch.path), { variable.name })
  require("runcode.ui.inspect.view").open(vim.tbl_extend("error", state.session, { path = path }), false)
end

---@param state runcode.VariablesPanel
---@return table<string, fun()>
local function keys_for(state)
  local function row()
    local found = state.rows[vim.fn.line(".")] or error("there is no variable on this line", 0)
    return found.branch, found.variable
  end
  local function toggle()
    local branch, variable = row()
    if not variable then
      branch.limit = math.min(MAX_PARTS, branch.limit + PAGE)
    elseif variable.shape then
      local path = vim.list_extend(vim.list_slice(branch.path), { variable.name })
      branch.open[variable.name] = not branch.open[variable.name] and branch_at(path) or nil
    else
      return require("runcode.ui.message").info(("%s = %s"):format(variable.name, variable.preview))
    end
    load(state)
  end
  return {
    ["<CR>"] = function()
      local branch, variable = row()
      if variable and variable.shape == "table" then
        return view(state, branch, variable)
      end
      toggle()
    end,
    ["<Tab>"] = toggle,
    v = function()
      local branch, variable = row()
      view(state, branch, variable or error("there is no variable on this line", 0))
    end,
    r = function()
      load(state)
    end,
  }
end

--- Shows a session's variables beside the code, and enters that window.
---@param session runcode.Session
---@param follows boolean
function M.open(session, follows)
  local state = { buf = -1, session = session, follows = follows, root = branch_at({}), rows = {} }
  local win = current and vim.fn.bufwinid(current.buf) or -1
  -- This raises an error for a session that is not clear, so it comes before any window.
  load(state)
  current, state.buf = state, panel.buffer("variables", keys_for(state))
  if win == -1 then
    local width = math.max(20, math.min(70, math.floor(vim.o.columns * 0.45)))
    win = vim.api.nvim_open_win(state.buf, true, { split = "right", width = width })
  end
  vim.api.nvim_win_set_buf(win, state.buf)
  vim.api.nvim_set_current_win(win)
  windows.plain(win, { cursorline = true, winfixwidth = true })
  draw(state)
end

function M.refresh()
  if current and vim.api.nvim_buf_is_loaded(current.buf) then
    load(current)
  end
end

--- Reads the variables again if they may have changed.
---@param session runcode.Session Where a run has ended.
---@param is_persons boolean
function M.run_ended(session, is_persons)
  local state = current
  if not state or not vim.api.nvim_buf_is_loaded(state.buf) then
    return
  elseif state.follows and is_persons and sessions.key(session) ~= sessions.key(state.session) then
    state.session, state.root = session, branch_at({})
  end
  if sessions.key(session) == sessions.key(state.session) or state.problem then
    load(state)
  end
end

vim.api.nvim_create_autocmd("WinResized", {
  group = vim.api.nvim_create_augroup("runcode.variables", {}),
  callback = function()
    if current then
      draw(current)
    end
  end,
})

return M
