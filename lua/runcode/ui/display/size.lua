-- The side and the size of the output split: by the option, by the person's own resize, or to fit short output.
local config = require("runcode.config")
local windows = require("runcode.ui.windows")

local M = {}

--- Of the screen's lines, the share that the split has, and the most that it takes to show a run's whole output.
local SHARE = { usual = 0.3, most = 0.6 }
local MAX_LINES = { usual = 15, most = 25 }
local COLUMNS_SHARE = 0.4
--- A smaller one has been squeezed by another window.
local LEAST_REMEMBERED = 3

--- The person's own size, and the options under which they chose it.
---@type { size: integer, options: table }?
local remembered

--- The size that each split was last seen with, and what else was on the screen then.
---@type table<integer, { size: integer, layout: string }>
local known = {}

---@return boolean
local function is_beside()
  local side = config.get().split.side
  return side == "left" or side == "right"
end

---@return integer?
local function chosen_size()
  local options, whole = config.get().split, is_beside() and vim.o.columns or vim.o.lines
  local size = remembered and vim.deep_equal(remembered.options, options) and remembered.size or options.size
  return size and math.max(2, math.min(whole - 5, math.floor(size < 1 and size * whole or size)))
end

---@param which "usual"|"most"
---@return integer
local function lines(which)
  return math.max(2, math.min(MAX_LINES[which], math.floor(vim.o.lines * SHARE[which])))
end

---@return integer
function M.most()
  return lines("most")
end

--- Remembers a size that nothing but a resize by the person explains, unless `is_ours`.
---@param win integer
---@param is_ours? boolean
function M.note(win, is_ours)
  local size = (is_beside() and vim.api.nvim_win_get_width or vim.api.nvim_win_get_height)(win)
  local tiled = vim.tbl_filter(function(other)
    return not windows.is_floating(other)
  end, vim.api.nvim_tabpage_list_wins(vim.api.nvim_win_get_tabpage(win)))
  local layout, before =
    vim.inspect({ tiled, is_beside(), vim.o.lines, vim.o.columns, vim.o.cmdheight, vim.fn.tabpagenr("$") }), known[win]
  if not is_ours and before and before.layout == layout and before.size ~= size and size >= LEAST_REMEMBERED then
    remembered = { size = size, options = config.get().split }
  end
  known[win] = { size = size, layout = layout }
end

--- The same for every split, of which some may have closed.
function M.note_all()
  for win in pairs(known) do
    if vim.api.nvim_win_is_valid(win) then
      M.note(win)
    else
      known[win] = nil
    end
  end
end

--- Opens the split, without entering it.
---@param buf integer
---@return integer
function M.open(buf)
  local place = { split = config.get().split.side, win = -1 }
  if is_beside() then
    place.width = chosen_size() or math.floor(vim.o.columns * COLUMNS_SHARE)
  else
    place.height = chosen_size() or lines("usual")
  end
  local win = vim.api.nvim_open_win(buf, false, place)
  vim.wo[win][is_beside() and "winfixwidth" or "winfixheight"] = true
  M.note(win, true)
  return win
end

--- How many cells wide a split would be.
---@return integer
function M.width()
  return is_beside() and (chosen_size() or math.floor(vim.o.columns * COLUMNS_SHARE)) or vim.o.columns
end

--- The lines that the buffer takes in the window from a row on, with the header.
---@param win integer
---@param row integer From 1.
---@return number
function M.needed(win, row)
  local count = vim.api.nvim_buf_line_count(vim.api.nvim_win_get_buf(win))
  local is_short = count - row < vim.o.lines
  return is_short and vim.api.nvim_win_text_height(win, { start_row = math.min(row, count) - 1 }).all + 1 or math.huge
end

--- Gives a split whose size nobody has chosen `wanted` lines, if those are few enough, and else its usual size.
---@param win integer
---@param wanted number
function M.fit(win, wanted)
  if not known[win] then
    return
  end
  M.note(win)
  if not is_beside() and not chosen_size() and vim.fn.winlayout()[1] == "col" then
    vim.api.nvim_win_set_height(win, wanted <= lines("most") and math.max(wanted, lines("usual")) or lines("usual"))
    M.note(win, true)
  end
end

return M
