-- The one split in which output is shown. It shows one pane at a time: the buffer of a run, or of a session.
local redraw = require("runcode.ui.redraw")
local size = require("runcode.ui.display.size")
local windows = require("runcode.ui.windows")

local M = {}

--- How many panes are kept besides those that are running or on the screen.
local MAX_IDLE = 8
--- What the margin of a pane takes of its width.
local MARGIN_CELLS = 2

---@class runcode.Pane
---@field buf integer
---@field run? runcode.Run
---@field session? runcode.Session Set for a transcript.
---@field header fun(self: runcode.Pane): string, string, string The state, its highlight group, and a title.
---@field keys fun(self: runcode.Pane): string[][] The keys worth showing, most useful first.
---@field options? table<string, any> Window options.
---@field live? boolean It changes even while nothing runs.
---@field is_wanted? fun(self: runcode.Pane): boolean It is kept however long it is idle.
---@field refresh? fun(self: runcode.Pane)
---@field shown? fun(self: runcode.Pane, win: integer)

--- Oldest first.
---@type runcode.Pane[]
local panes = {}
---@type runcode.Pane?
local last_shown

---@param pane runcode.Pane
---@return boolean
local function is_running(pane)
  return pane.run ~= nil and pane.run.result == nil
end

--- Forgets the panes whose buffer is gone, except a running one that can make its buffer again. Returns the rest.
---@return runcode.Pane[]
local function existing_panes()
  panes = vim.tbl_filter(function(pane)
    return vim.api.nvim_buf_is_loaded(pane.buf) or (is_running(pane) and pane.refresh ~= nil)
  end, panes)
  return panes
end

---@param matches fun(pane: runcode.Pane): boolean
---@return runcode.Pane?
function M.find(matches)
  return vim.iter(existing_panes()):find(matches)
end

---@param win integer
---@return runcode.Pane?
local function pane_in(win)
  local buf = vim.api.nvim_win_get_buf(win)
  for _, pane in ipairs(panes) do
    if pane.buf == buf then
      return pane
    end
  end
end

--- This tab's output window, and the pane in it.
---@return integer?, runcode.Pane?
function M.window()
  local wins = vim.list_extend({ vim.api.nvim_get_current_win() }, vim.api.nvim_tabpage_list_wins(0))
  for _, win in ipairs(wins) do
    local pane = pane_in(win)
    if pane then
      return win, pane
    end
  end
end

---@param pane runcode.Pane
---@param width integer
---@return string
local function winbar(pane, width)
  local state, state_group, title = pane:header()
  local others = #vim.tbl_filter(function(other)
    return other ~= pane and is_running(other)
  end, panes)
  local keys = vim.list_slice(pane:keys())
  if others > 0 then
    table.insert(keys, 1, { "]r", ("%d more running"):format(others) })
  end
  return windows.header({ state, state_group }, title, keys, width)
end

--- How many cells a line of output has.
---@return integer
function M.text_width()
  local win = M.window()
  return math.max(20, (win and vim.api.nvim_win_get_width(win) or size.width()) - MARGIN_CELLS)
end

--- Brings every header on the screen up to date.
function M.refresh()
  for _, win in ipairs(vim.api.nvim_list_wins()) do
    local pane = pane_in(win)
    if pane then
      if pane.refresh then
        pane:refresh()
      end
      local header = winbar(pane, vim.api.nvim_win_get_width(win))
      local has_room = vim.wo[win].winbar ~= "" or vim.api.nvim_win_get_height(win) > 1
      if has_room and vim.wo[win].winbar ~= header then
        pcall(windows.set, win, { winbar = header })
      end
    end
  end
end

--- Whether a pane on the screen changes by itself.
---@return boolean
local function is_live()
  local _, pane = M.window()
  return pane ~= nil and pane.live == true
end

--- Adds a pane, and deletes the oldest idle ones.
---@param pane runcode.Pane
function M.add(pane)
  last_shown = pane
  if vim.list_contains(existing_panes(), pane) then
    return
  end
  local idle = vim.tbl_filter(function(other)
    local is_wanted = is_running(other) or (other.is_wanted ~= nil and other:is_wanted())
    return not is_wanted and #vim.fn.win_findbuf(other.buf) == 0
  end, existing_panes())
  for index = 1, #idle - MAX_IDLE + 1 do
    windows.discard(idle[index].buf)
  end
  panes[#panes + 1] = pane
end

---@param buf integer
---@return integer?
local function open(buf)
  local base = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(win)
    return not windows.is_floating(win)
  end)
  local win
  pcall(vim.api.nvim_win_call, base, function()
    win = size.open(buf)
  end)
  return win
end

--- Puts a buffer in the split, even if a plugin that pins special windows has set 'winfixbuf' there.
---@param win integer
---@param buf integer
---@return boolean
local function switch(win, buf)
  local fixed = vim.wo[win].winfixbuf
  windows.set(win, { winfixbuf = false })
  local switched = pcall(vim.api.nvim_win_set_buf, win, buf)
  pcall(windows.set, win, { winfixbuf = fixed })
  return switched
end

--- Shows a pane in this tab without entering it.
---@param pane runcode.Pane
---@return integer? win Nil if there is no room, or windows are locked for now.
function M.show(pane)
  if vim.fn.getcmdwintype() ~= "" then
    return windows.when_unlocked(function()
      M.show(pane)
    end)
  end
  if pane.refresh then
    pane:refresh()
  end
  if not vim.api.nvim_buf_is_loaded(pane.buf) then
    return nil
  end
  local win = M.window()
  if not win or not switch(win, pane.buf) then
    win = open(pane.buf)
  end
  last_shown = pane
  if win then
    windows.plain(win, pane.options or {})
    M.refresh()
    if pane.shown then
      pane:shown(win)
    end
    redraw.soon()
  end
  return win
end

--- Shows a run's pane, unless that would disturb the person. An agent's run does not replace a pane that they are in or
--- whose run they are waiting for, and nothing replaces a pane that they are typing into.
---@param pane runcode.Pane
---@param run runcode.Run
---@return integer? win
function M.offer(pane, run)
  local win, current = M.window()
  local shows_own_run = current and is_running(current) and current.run.caller == "user"
  local has_cursor = win == vim.api.nvim_get_current_win()
  local is_unasked = run.caller == "agent" and not (run.source or {}).typed
  local is_typing_there = has_cursor and vim.fn.mode():find("^[ti]") ~= nil
  if is_typing_there or (is_unasked and (shows_own_run or has_cursor)) then
    return M.refresh()
  end
  return M.show(pane)
end

--- Brings the start of a run's short output, or else of its long value, into sight, unless the person has scrolled.
---@param pane runcode.Pane
---@param row integer Where the output begins, from 1.
---@param result runcode.Result
function M.show_output(pane, row, result)
  local win, shown = M.window()
  local is_typing = win == vim.api.nvim_get_current_win() and vim.fn.mode() ~= "n"
  if not win or shown ~= pane or vim.fn.getcmdwintype() ~= "" or vim.fn.line(".", win) < vim.fn.line("$", win) then
    return
  end
  size.fit(win, size.needed(win, row))
  vim.api.nvim_win_call(win, function()
    local top = result.value and math.max(row, vim.fn.search("^=> ", "bcnW", row))
    if
      top
      and not is_typing
      and size.needed(win, top) > vim.api.nvim_win_get_height(win)
      and result.value:find("\n")
    then
      vim.fn.winrestview({ topline = top, lnum = top, col = 0, skipcol = 0 })
    elseif not is_typing and size.needed(win, row) <= size.most() then
      vim.cmd("keepjumps normal! zb")
    end
  end)
end

--- Closes the split, and says whether it was open.
---@return boolean
function M.close()
  local win = M.window()
  if win and not pcall(vim.api.nvim_win_close, win, false) then
    -- It is the last window.
    vim.api.nvim_win_call(win, vim.cmd.enew)
  end
  return win ~= nil
end

function M.toggle()
  if M.close() then
    return
  end
  local pane = vim.list_contains(existing_panes(), last_shown) and last_shown or panes[#panes]
  if not pane then
    error("there is no output to show", 0)
  elseif not M.show(pane) then
    error("there is no room for the output", 0)
  end
end

--- Shows the pane after or before the current one.
---@param step 1|-1
function M.step(step)
  local _, current = M.window()
  for index, pane in ipairs(existing_panes()) do
    if pane == current then
      M.show(panes[(index + step - 1) % #panes + 1])
      return
    end
  end
end

--- Makes the buffer of a pane, with the keys that every pane has and its own.
---@param name string
---@param keys table<string, fun()>
---@return integer
function M.buffer(name, keys)
  local common = {
    q = M.close,
    ["]r"] = function()
      M.step(1)
    end,
    ["[r"] = function()
      M.step(-1)
    end,
  }
  local buf = require("runcode.ui.keyed_buffer").new(name, "runcode", vim.tbl_extend("error", common, keys))
  -- :bdelete only unloads a buffer, so wipe it out too.
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      windows.discard(buf)
    end),
  })
  return buf
end

--- Closes a pane that a |:mksession| file has reopened by name, as its output is gone.
---@param buf integer
function M.close_restored(buf)
  vim.bo[buf].swapfile = false
  if vim.api.nvim_buf_get_name(buf):find("^runcode://terminal/") then
    -- That file may set 'buftype' to "terminal", which is an error in any other buffer.
    vim.api.nvim_open_term(buf, {})
  end
  vim.schedule(function()
    windows.discard(buf)
  end)
end

redraw.include({ refresh = M.refresh, is_live = is_live })

local group = vim.api.nvim_create_augroup("runcode.split", {})
vim.api.nvim_create_autocmd({ "WinResized", "VimResized" }, { group = group, callback = M.refresh })
-- A resize may come just before the close, with no event of its own.
vim.api.nvim_create_autocmd({ "WinResized", "WinClosed" }, { group = group, callback = size.note_all })

return M
