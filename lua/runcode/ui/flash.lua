-- A float at the foot of the screen, for a message that the command line can't hold.
local windows = require("runcode.ui.windows")

local M = {}

--- How long a message of one row stays where there is no command line.
local SHORT_MS = 4000
--- Any other stays until a key is typed, and then this long.
local AFTER_KEY_MS = 1500
--- Below other floats, so that it hides nothing of a prompt.
local ZINDEX = 10

local namespace = vim.api.nvim_create_namespace("runcode.flash")
---@type integer?
local shown

function M.hide()
  if shown then
    vim.on_key(nil, namespace)
    windows.discard(shown)
    shown = nil
  end
end

--- Shows a line, wrapped, in place of the one before. Returns false where no window can be opened.
---@param line string
---@param group? string
---@return boolean
function M.show(line, group)
  M.hide()
  local buf = windows.buffer()
  windows.write(buf, 0, -1, { line })
  local place = { relative = "editor", anchor = "SW", row = vim.o.lines - vim.o.cmdheight, col = 0 }
  local size = { width = vim.o.columns, height = 1 }
  local look = { style = "minimal", border = "none", focusable = false, noautocmd = true, zindex = ZINDEX }
  local ok, win = pcall(vim.api.nvim_open_win, buf, false, vim.tbl_extend("error", place, size, look))
  if not ok then
    windows.discard(buf)
    return false
  end
  shown = buf
  windows.plain(win, { linebreak = true, breakindent = false, winhighlight = "NormalFloat:" .. (group or "Normal") })
  local rows = vim.api.nvim_win_text_height(win, {}).all
  vim.api.nvim_win_set_height(win, rows)

  local function hide_after(milliseconds)
    vim.defer_fn(function()
      if shown == buf then
        M.hide()
      end
    end, milliseconds)
  end
  vim.on_key(function(_, typed)
    if typed ~= "" then
      vim.on_key(nil, namespace)
      hide_after(AFTER_KEY_MS)
    end
  end, namespace)
  if vim.o.cmdheight == 0 and rows == 1 then
    hide_after(SHORT_MS)
  end
  return true
end

return M
