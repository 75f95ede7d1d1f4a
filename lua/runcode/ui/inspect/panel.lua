-- What the list of variables and the view of a table share: a buffer with keys, and a header.
local message = require("runcode.ui.message")
local text = require("runcode.ui.text")
local windows = require("runcode.ui.windows")

local M = {}

--- A buffer that goes with its window. `q` closes it.
---@param name string
---@param keys table<string, fun()>
---@return integer
function M.buffer(name, keys)
  local buf = windows.buffer()
  -- As for the panes of the split, which a |:mksession| file reopens by name.
  vim.bo[buf].buftype, vim.bo[buf].bufhidden = "nowrite", "wipe"
  pcall(vim.api.nvim_buf_set_name, buf, ("runcode://%s/%d"):format(name, buf))
  keys = vim.tbl_extend("keep", keys, {
    q = function()
      windows.discard(buf)
    end,
  })
  for key, action in pairs(keys) do
    vim.keymap.set("n", key, function()
      message.try(action)
    end, { buffer = buf, nowait = true })
  end
  vim.api.nvim_buf_call(buf, function()
    vim.bo.filetype = "runcode-" .. name
  end)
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
