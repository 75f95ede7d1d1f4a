-- Shows messages whole, without ever causing a hit-enter prompt.
local flash = require("runcode.ui.flash")
local text = require("runcode.ui.text")
local windows = require("runcode.ui.windows")

local M = {}

--- Keeps a message within one screen, past which Neovim would page it.
local MAX_CELLS = 600

--- Whether a command, or the answer to one of Neovim's own questions, is being typed.
---@return boolean
local function is_at_command_line()
  return vim.fn.mode():find("^[cr]") ~= nil
end

---@return boolean
local function has_no_echo_area()
  return vim.o.cmdheight == 0 or vim.v.echospace < 10
end

--- Whether `vim.notify` is Neovim's own, which would ask for a key after a long line.
---@return boolean
local function is_notify_builtin()
  local notify = vim.notify
  return type(notify) == "function" and debug.getinfo(notify, "S").source:find("vim/_[%w/]*editor") ~= nil
end

---@param line string
---@param group? string
local function echo(line, group)
  if is_at_command_line() then
    vim.defer_fn(function()
      echo(line, group)
    end, 200)
    return
  elseif has_no_echo_area() then
    flash.show(line, group)
    return
  end
  flash.hide()
  vim.cmd.redraw()
  local short = text.fit(line, vim.v.echospace - 1)
  if short == line then
    vim.api.nvim_echo({ { line, group } }, true, {})
    return
  end
  -- Put the whole line in :messages. The redraw in the same command dismisses the hit-enter prompt.
  local more = vim.o.more
  vim.o.more = false
  vim.cmd(("echomsg %s | redraw"):format(vim.fn.string(line)))
  vim.o.more = more
  -- A float that has the focus may lie over ours.
  local is_whole = flash.show(line, group) and not windows.is_floating(0)
  vim.api.nvim_echo({ { is_whole and "" or short, group } }, false, {})
end

---@param level integer
---@param group? string
---@return fun(message: string)
local function notifier(level, group)
  return function(message)
    -- A field's name says nothing before "unknown language".
    message = message:gsub("^runcode: ", ""):gsub("^language: unknown", "unknown")
    local line = text.fit("runcode: " .. message, MAX_CELLS)
    if is_notify_builtin() and #vim.api.nvim_list_uis() > 0 then
      echo(line, group)
    else
      vim.notify(line, level)
    end
  end
end

M.info = notifier(vim.log.levels.INFO)
M.warn = notifier(vim.log.levels.WARN, "WarningMsg")
M.error = notifier(vim.log.levels.ERROR, "ErrorMsg")

--- Says how far some work is, unless a command or an answer is being typed. It is not kept in :messages.
---@param message string
function M.progress(message)
  local line = "runcode: " .. message
  if #vim.api.nvim_list_uis() == 0 or is_at_command_line() then
    return
  elseif has_no_echo_area() then
    flash.show(text.fit(line, vim.o.columns))
  else
    vim.api.nvim_echo({ { text.fit(line, vim.v.echospace - 1) } }, false, {})
  end
  vim.cmd.redraw()
end

--- Calls `action`, and shows an error that it raises as a message.
---@param action function
function M.try(action, ...)
  local ok, problem = pcall(action, ...)
  if not ok then
    M.error((tostring(problem):gsub("\nstack traceback:.*", ""):gsub("^runtime error: ", "")))
  end
end

return M
