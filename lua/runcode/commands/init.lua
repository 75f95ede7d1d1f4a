-- :RunCode, :RunCommand and the <Plug> maps.
local message = require("runcode.ui.message")
local subcommands = require("runcode.commands.subcommands")

require("runcode.wiring").connect()

local M = {}

--- The subcommand that `words` begin with, and the rest.
---@param words string[]
---@return runcode.Subcommand?, string[]
local function find_subcommand(words)
  if not words[1] or words[1] == "--" or words[1]:find("=") then
    return subcommands.plain, words
  end
  return subcommands.named[words[1]], vim.list_slice(words, 2)
end

--- Whether |:global| is running the command.
---@return boolean
local function is_in_global()
  -- Neovim has no function for this. But within :global, a second one with a range fails with E147.
  local ok, problem = pcall(vim.api.nvim_command, [[silent keeppatterns 2,2global/\%0l/]])
  return not ok and tostring(problem):find("E147") ~= nil
end

--- The window to take code from, if the subcommand must run in |nvim_win_call()|.
---
--- A script's second :RunCode finds the cursor in the prompt of its first, so it uses the window that the cursor came
--- from. So does one that is typed in `:RunCode list`. And |:global|, |:bufdo| and their like need the cursor back in
--- their own window after a prompt has taken it.
---@param typed? string
---@param in_global? boolean
---@return integer?
local function code_window(typed, in_global)
  local before_prompt = vim.bo.filetype == "runcode-prompt" and require("runcode.ui.prompt.focus").origin_window()
  if before_prompt then
    return before_prompt
  elseif vim.fn.bufname() == "runcode://list" and vim.fn.winnr("#") > 0 then
    return vim.fn.win_getid(vim.fn.winnr("#"))
  end
  local in_do_command = (typed or ""):find("%ldo!? .*RunC") ~= nil
  return (in_global or in_do_command) and vim.api.nvim_get_current_win() or nil
end

--- What Neovim tells a command, and the line that was typed for it.
---@class runcode.Command
---@field fargs string[]
---@field args? string
---@field bang? boolean
---@field range integer
---@field line1 integer
---@field line2 integer
---@field typed? string

--- :RunCode
---@param command runcode.Command
function M.run_code(command)
  message.try(function()
    local subcommand, words = find_subcommand(command.fargs)
    if not subcommand then
      local guess = require("runcode.suggestion")(command.fargs[1], vim.tbl_keys(subcommands.named))
      error(("unknown subcommand %q%s"):format(command.fargs[1], guess), 0)
    elseif not subcommand.takes_fields and not subcommand.takes_line and #words > (subcommand.max_words or 0) then
      error(("too many arguments for %s: %s"):format(command.fargs[1], words[#words]), 0)
    end
    local region = require("runcode.source.region").of_command(command)
    local in_global = subcommand.takes_fields and is_in_global()
    if in_global and subcommand.takes_buffer and not region and not require("runcode.source.fence").is_document(0) then
      region = { first = vim.fn.line("."), last = vim.fn.line(".") }
    end
    local line = (command.args or ""):match("^%s*%S*(.*)")
    local call = { words = words, line = line, bang = command.bang or false, region = region }
    if subcommand.takes_fields then
      call.words, call.args, call.rest = require("runcode.commands.arguments").cut(words, command.args)
    end
    local win = subcommand.takes_fields and code_window(command.typed, in_global)
    if win and (not region or region.last <= vim.fn.line("$", win)) then
      vim.api.nvim_win_call(win, function()
        message.try(subcommand.run, call)
      end)
    else
      subcommand.run(call)
    end
  end)
end

--- :RunCommand
---@param command { args: string, bang: boolean }
function M.run_command(command)
  message.try(require("runcode.commands.shell").run, command.args, command.bang)
end

--- The 'operatorfunc' of <Plug>(runcode-operator).
---@param kind "line"|"char"|"block"
function M.operator(kind)
  message.try(function()
    local mode = ({ line = "V", char = "v", block = "\22" })[kind]
    local region = require("runcode.source.region").between(vim.fn.getpos("'["), vim.fn.getpos("']"), mode, false)
    subcommands.plain.run({ words = {}, line = "", bang = false, region = region })
  end)
end

--- What was typed between the command's name and the word that is being completed.
---@param lead string
---@param line string
---@param position integer
---@return string
local function typed_before(lead, line, position)
  return line:sub(1, position - #lead):match("RunC%a*!?(.*)") or ""
end

---@param lead string
---@param line string
---@param position integer
---@return string[]
function M.complete_code(lead, line, position)
  local before = vim.split(typed_before(lead, line, position), "%s+", { trimempty = true })
  if vim.list_contains(before, "--") then
    return before[1] == "function" and {} or require("runcode.commands.arguments").complete_path(lead, "file")
  end
  local subcommand = find_subcommand(before)
  local found = #before == 0 and vim.tbl_keys(subcommands.named) or {}
  local complete = subcommand and subcommand.complete
  if subcommand and subcommand.takes_fields then
    complete = require("runcode.commands.arguments").complete
  end
  if complete then
    -- This fails without the library, and then the subcommands, `build` among them, are still offered.
    local ok, more = pcall(complete, lead)
    vim.list_extend(found, ok and vim.tbl_values(more) or {})
  end
  found = vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, found)
  -- Subcommands come first.
  table.sort(found, function(a, b)
    if (subcommands.named[a] ~= nil) ~= (subcommands.named[b] ~= nil) then
      return subcommands.named[a] ~= nil
    end
    return a < b
  end)
  return found
end

---@param lead string
---@param line string
---@param position integer
---@return string[]
function M.complete_command(lead, line, position)
  return require("runcode.commands.shell").complete(lead, typed_before(lead, line, position))
end

return M
