-- What the list of variables and the view of a table share: a buffer with keys, and a header.
local keyed_buffer = require("runcode.ui.keyed_buffer")
local text = require("runcode.ui.text")
local windows = require("runcode.ui.windows")

local M = {}

--- How many buffers have been made. It keeps their names apart.
local made = 0

--- A buffer that goes with its window. `q` closes it.
---@param name string
---@param keys table<string, fun()>
---@return integer
function M.buffer(name, keys)
  made = made + 1
  keys = vim.tbl_extend("keep", keys, {
    q = function()
      windows.discard(vim.api.nvim_get_current_buf())
    end,
  })
  local buf = keyed_buffer.new(("%s/%d"):format(name, made), "runcode-" .. name, keys)
  vim.bo[buf].bufhidden = "wipe"
  return buf
end

--- Sets the header of each window that shows the buffer. The title is shortened first, and then keys are dropped.
---@param buf integer
---@param state runcode.Chunk
---@param title string
---@param keys string[][]
function M.header(buf, state, title, keys)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local width = vim.api.nvim_win_get_width(win)
    pcall(
      windows.set,
      win,
      { winbar = windows.header({ text.fit(state[1], width - 2), state[2] }, title, keys, width) }
    )
  end
end

return M
