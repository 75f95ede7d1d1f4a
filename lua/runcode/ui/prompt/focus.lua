-- Knows whether the person is typing, and borrows their cursor for the prompt.
local M = {}

--- How long the keyboard must rest before a prompt that was not asked for takes the focus.
local PAUSE_MS = 600
--- What comes this soon after a key is taken to be its doing.
local CAUSED_MS = 100

--- The modes that can be left and entered again without losing anything, and how to enter them.
local RESUME = { n = "", nt = "", i = "startinsert", R = "startreplace", Rv = "startgreplace", t = "startinsert" }

--- How many keys have been typed.
M.keys = 0

--- Unless plugin/runcode.lua has been listening, the person may have been typing until now.
---@type number
local last_key = vim.g.runcode_typed_at or vim.uv.hrtime()

local function count_key()
  M.keys, last_key = M.keys + 1, vim.uv.hrtime()
end

vim.on_key(function(_, typed)
  if typed ~= "" then
    count_key()
  end
end, vim.api.nvim_create_namespace("runcode.focus"))

-- A paste is typing too, though it brings no keys. At the prompt it would only raise an error.
local paste = vim.paste
---@diagnostic disable-next-line: duplicate-set-field
vim.paste = function(lines, phase)
  count_key()
  return (vim.bo.filetype == "runcode-prompt" and vim.fn.mode() == "n") or paste(lines, phase)
end

--- Where the focus goes back to.
---@type { win: integer, buf: integer, mode: string, column: integer }?
local home

--- Whether the person is between two actions: not selecting, completing, recording or halfway through a command.
---@return boolean
function M.is_free()
  -- The Insert mode of `c` counts as an operator too, but only a block's has work left when it ends.
  local in_block = vim.fn.visualmode() == "\22" and vim.fn.line("'<") == vim.fn.line(".")
  return RESUME[vim.fn.mode(1)] ~= nil
    and vim.fn.state((vim.fn.mode() ~= "i" or in_block) and "oa" or "a") == ""
    and vim.fn.getcmdwintype() == ""
    and vim.fn.reg_recording() .. vim.fn.reg_executing() == ""
end

--- `M.keys` when a prompt was last answered.
local answered_at = -1

function M.answered()
  answered_at = M.keys
end

--- Whether the keyboard has rested. An answer is not typing, unless it leads back to that.
---@return boolean
function M.has_paused()
  return vim.uv.hrtime() - last_key > PAUSE_MS * 1e6 or (answered_at == M.keys and vim.fn.mode() == "n")
end

--- Whether a key or a command of the person's has only just ended in Normal mode.
---@return boolean
function M.just_acted()
  return vim.fn.mode(1) == "n" and vim.uv.hrtime() - last_key < CAUSED_MS * 1e6
end

--- Whether the person is typing text, or has used the keyboard in the last few seconds.
---@return boolean
function M.is_busy()
  return vim.fn.mode() ~= "n" or vim.uv.hrtime() - last_key < 5e9
end

--- Enters `win` in Normal mode. The first of several calls decides where `give_back` returns to.
---@param win integer
function M.take(win)
  -- After CTRL-O and its one command, they would have been back in Insert mode.
  local mode = vim.fn.mode(1):gsub("^niI$", "i")
  home = home
    or {
      win = vim.api.nvim_get_current_win(),
      buf = vim.api.nvim_get_current_buf(),
      mode = mode,
      column = vim.api.nvim_win_get_cursor(0)[2],
    }
  vim.api.nvim_set_current_win(win)
  if mode ~= "n" then
    vim.cmd.stopinsert()
  end
end

--- The window that the cursor was borrowed from.
---@return integer?
function M.home()
  return home and vim.api.nvim_win_is_valid(home.win) and home.win or nil
end

--- The person has gone elsewhere by themselves, so there is nothing to go back to.
function M.forget()
  home = nil
end

function M.give_back()
  local place = home
  home = nil
  if not place or not pcall(vim.api.nvim_set_current_win, place.win) then
    return
  end
  local resume = RESUME[place.mode] or ""
  if resume ~= "" and vim.api.nvim_get_current_buf() == place.buf then
    vim.cmd(resume)
    if place.mode ~= "t" then
      vim.api.nvim_win_set_cursor(0, { vim.fn.line("."), place.column })
    end
  end
end

return M
