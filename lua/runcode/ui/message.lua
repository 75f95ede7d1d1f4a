-- Tells the person one line, without ever asking for a key.
local text = require("runcode.ui.text")

local M = {}

--- Keeps a message within one screen, past which Neovim would page it.
local MAX_CELLS = 600

---@param line string
---@param group? string
local function echo(line, group)
  if vim.fn.mode():find("^[cr]") then
    vim.defer_fn(function()
      echo(line, group)
    end, 200)
    return
  end
  vim.cmd.redraw()
  local shown = text.fit(line, vim.v.echospace - 1)
  if shown ~= line then
    -- For :messages to have it whole. A redraw in the same command takes back the hit-enter prompt.
    local more = vim.o.more
    vim.o.more = false
    vim.cmd(("echomsg %s | redraw"):format(vim.fn.string(line)))
    vim.o.more = more
  end
  vim.api.nvim_echo({ { shown, group } }, shown == line, {})
end

---@param level integer
---@param group? string
---@return fun(message: string)
local function teller(level, group)
  return function(message)
    local line = text.fit("runcode: " .. message:gsub("^runcode: ", ""), MAX_CELLS)
    local notify = vim.notify
    local builtin = type(notify) == "function" and debug.getinfo(notify, "S").source:find("vim/_[%w/]*editor")
    if builtin and #vim.api.nvim_list_uis() > 0 then
      echo(line, group)
    else
      vim.notify(line, level)
    end
  end
end

M.info = teller(vim.log.levels.INFO)
M.warn = teller(vim.log.levels.WARN, "WarningMsg")
M.error = teller(vim.log.levels.ERROR, "ErrorMsg")

--- Calls `action`, and shows an error that it raises as a message.
---@param action function
function M.try(action, ...)
  local ok, problem = pcall(action, ...)
  if not ok then
    M.error((tostring(problem):gsub("\nstack traceback:.*", ""):gsub("^runtime error: ", "")))
  end
end

return M
