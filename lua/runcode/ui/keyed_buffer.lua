-- A named buffer of ours, with keys whose errors are shown as messages.
local message = require("runcode.ui.message")
local windows = require("runcode.ui.windows")

local M = {}

---@param buf integer
---@param mode string
---@param key string
---@param action fun()
function M.map(buf, mode, key, action)
  vim.keymap.set(mode, key, function()
    message.try(action)
  end, { buffer = buf, nowait = true })
end

--- Makes the buffer. Its filetype comes last, so that the person's own maps for that win.
---@param name string
---@param filetype string
---@param keys table<string, fun()> For Normal mode.
---@return integer
function M.new(name, filetype, keys)
  local buf = windows.buffer()
  -- With "nofile", a |:mksession| file would make a new buffer of this name, which fails while this one exists.
  vim.bo[buf].buftype = "nowrite"
  pcall(vim.api.nvim_buf_set_name, buf, "runcode://" .. name)
  for key, action in pairs(keys) do
    M.map(buf, "n", key, action)
  end
  vim.api.nvim_buf_call(buf, function()
    vim.bo.filetype = filetype
  end)
  return buf
end

return M
