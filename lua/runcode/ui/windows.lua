-- What the prompt and the displays share in making buffers and windows.
require("runcode.ui.highlights")
local text = require("runcode.ui.text")

local M = {}

local MIN_TITLE_CELLS = 20

--- Window options that override any of the person's own settings that could hide or clutter text.
local PLAIN = {
  colorcolumn = "",
  conceallevel = 0,
  cursorbind = false,
  cursorcolumn = false,
  cursorline = false,
  diff = false,
  foldcolumn = "0",
  foldenable = false,
  foldmethod = "manual",
  linebreak = false,
  list = false,
  number = false,
  relativenumber = false,
  rightleft = false,
  scrollbind = false,
  scrolloff = 0,
  signcolumn = "no",
  smoothscroll = true,
  spell = false,
  statuscolumn = "",
  wrap = true,
}

--- Sets options for the buffer that `win` shows now, so that a file opened there later gets none of them.
---@param win integer
---@param options table<string, any>
function M.set(win, options)
  for name, value in pairs(options) do
    vim.api.nvim_set_option_value(name, value, { win = win, scope = "local" })
  end
end

---@param win integer
---@param options table<string, any> What differs from a plain window.
function M.plain(win, options)
  M.set(win, vim.tbl_extend("force", PLAIN, options))
end

--- A read-only buffer without a file, undo or modelines.
---@return integer
function M.buffer()
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].modeline = false
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = false
  return buf
end

--- Replaces lines of a read-only buffer.
---@param buf integer
---@param first integer
---@param last integer
---@param lines string[]
function M.write(buf, first, last, lines)
  -- The person may be typing into a transcript.
  local was_modifiable = vim.bo[buf].modifiable
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, last, false, lines)
  vim.bo[buf].modifiable = was_modifiable
end

--- Calls `change` now, or once the command-line window, which locks all others, has closed.
---@param change fun()
function M.when_unlocked(change)
  if vim.fn.getcmdwintype() == "" then
    return change()
  end
  vim.api.nvim_create_autocmd("CmdwinLeave", {
    once = true,
    callback = function()
      vim.schedule(function()
        M.when_unlocked(change)
      end)
    end,
  })
end

--- Closes a window and wipes a buffer, whichever is still there.
---@param buf integer
---@param win? integer
function M.discard(buf, win)
  -- Most windows can be closed even while the command-line window is open, so try that first.
  local closed = not win or pcall(vim.api.nvim_win_close, win, true)
  M.when_unlocked(function()
    if not closed then
      pcall(vim.api.nvim_win_close, win, true)
    end
    pcall(vim.api.nvim_buf_delete, buf, { force = true })
  end)
end

---@param win integer
---@return boolean
function M.is_floating(win)
  return vim.api.nvim_win_get_config(win).relative ~= ""
end

--- A piece of text and its highlight group.
---@alias runcode.Chunk { [1]: string, [2]: string? }

---@param chunks runcode.Chunk[]
---@return integer
function M.width(chunks)
  local width = 0
  for _, chunk in ipairs(chunks) do
    width = width + vim.api.nvim_strwidth(chunk[1])
  end
  return width
end

--- Chunks as a value for 'winbar'.
---@param chunks runcode.Chunk[]
---@return string
function M.bar(chunks)
  return table.concat(vim.tbl_map(function(chunk)
    return ("%%#%s#%s"):format(chunk[2], (chunk[1]:gsub("%%", "%%%%")))
  end, chunks))
end

--- Shows keys and what they do, such as `y run  n refuse`.
---@param keys { [1]: string, [2]: string? }[]
---@return runcode.Chunk[]
function M.hints(keys)
  local chunks = {}
  for _, key in ipairs(keys) do
    chunks[#chunks + 1] = { " " .. key[1], "RuncodeKey" }
    chunks[#chunks + 1] = key[2] and { " " .. key[2] .. " ", "RuncodeMuted" }
  end
  return chunks
end

--- A value for 'winbar': a state, a title and keys. Keys are dropped from the end until the start of the title fits.
---@param state runcode.Chunk
---@param title string
---@param keys string[][]
---@param width integer
---@return string
function M.header(state, title, keys, width)
  local left = { { " " .. state[1], state[2] } }
  local room = width - M.width(left) - 3
  keys = vim.list_slice(keys)
  while keys[1] and M.width(M.hints(keys)) > room - math.min(#title, MIN_TITLE_CELLS) do
    keys[#keys] = nil
  end
  local right = M.hints(keys)
  left[2] = { "  " .. text.fit(title, room - M.width(right)), "WinBar" }
  return M.bar(left) .. "%<%=" .. M.bar(right)
end

return M
