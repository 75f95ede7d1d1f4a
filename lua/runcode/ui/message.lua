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
  local more = vim.o.more
  vim.o.more = false
  vim.cmd.redraw()
  vim.api.nvim_echo({ { line, group } }, true, {})
  -- :messages has it whole now. The redraw takes back the hit-enter prompt.
  if vim.api.nvim_strwidth(line) >= vim.v.echospace or vim.o.cmdheight == 0 then
    vim.cmd.redraw()
    vim.api.nvim_echo({ { text.fit(line, vim.v.echospace - 1), group } }, false, {})
  end
  vim.o.more = more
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
