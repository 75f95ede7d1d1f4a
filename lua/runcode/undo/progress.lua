-- Shows how far an undo is, and makes quitting wait for it.
local message = require("runcode.ui.message")
local native = require("runcode.native")

local M = {}

local EVERY_MS = 250

local ticking, quitting = false, false

local function tick()
  local percent = native.get().undo_progress()
  ticking = percent ~= nil
  if percent then
    message.progress((quitting and "finishing an undo before quitting: %d%%" or "undoing: %d%%"):format(percent))
    vim.defer_fn(tick, EVERY_MS)
  end
end

--- Handles events until `condition` holds. Gives false after CTRL-C.
---@param condition fun(): boolean
---@return boolean
function M.wait(condition)
  local met, reason
  repeat
    met, reason = vim.wait(60000, condition, 5)
  until met or reason == -2
  return met
end

--- Follows the undo that has just been started.
function M.follow()
  vim.api.nvim_create_autocmd("VimLeavePre", {
    group = vim.api.nvim_create_augroup("runcode.undo.progress", {}),
    desc = "runcode: wait for an undo",
    callback = function()
      quitting = true
      -- After CTRL-C, the next Neovim does the rest.
      M.wait(function()
        return native.get().undo_progress() == nil
      end)
    end,
  })
  if not ticking then
    ticking = true
    vim.defer_fn(tick, EVERY_MS)
  end
end

return M
