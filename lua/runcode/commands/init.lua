-- :RunCode, :RunCommand and the <Plug> maps. One table of subcommands drives dispatch and completion.
local message = require("runcode.ui.message")
local text = require("runcode.ui.text")

require("runcode.wiring").connect()

local M = {}

---@class runcode.Invocation
---@field words string[] The words after the subcommand, up to any `--`.
---@field args? string[] Those after it.
---@field rest? string The same, as it was typed.
---@field line string All after the subcommand, as it was typed.
---@field bang boolean
---@field region? runcode.Region The range or the selection.

---@class runcode.Subcommand
---@field run fun(call: runcode.Invocation)
---@field takes_fields? boolean It takes `key=value` arguments, and more after `--`.
---@field takes_line? boolean It reads `line` by itself.
---@field max_words? integer Otherwise, how many words it takes. Default: none.
---@field takes_buffer? boolean Without a range it takes the whole buffer, but under |:global| the line.
---@field complete? fun(lead: string): string[] What those words can be.

---@param call runcode.Invocation
---@param region? runcode.Region
local function run_region(call, region)
  local request = require("runcode.commands.arguments").parse(call.words, call.args)
  require("runcode.launch").code(require("runcode.source").piece(region, request.language), request, call.bang)
end

---@param call runcode.Invocation
local function insert(call)
  local launch = require("runcode.launch")
  local request = require("runcode.commands.arguments").parse(call.words, call.args)
  local piece = require("runcode.source").piece(call.region, request.language)
  -- A plain `insert` after a run writes that run's output. If it names some code, that must be the code that ran.
  local is_plain = not call.bang and #call.words == 0 and not call.args
  local names_code = call.region or require("runcode.source.fence").is_document(0)
  local run = is_plain and launch.just_ran(names_code and piece or nil)
  if run then
    return require("runcode.ui.insert").write(run)
  end
  launch.code(piece, request, call.bang, true)
end

---@param call runcode.Invocation
local function stop(call)
  local word = call.words[1]
  if word and not word:find("^%d+$") then
    error(("%q is not a run's id"):format(word), 0)
  end
  local count = require("runcode.runs").stop(word and tonumber(word))
  local watched = not word and package.loaded["runcode.watch"] and require("runcode.watch").stop_all() or 0
  if count > 0 then
    message.info("stopping " .. text.count(count, "run"))
  elseif watched > 0 then
    message.info("stopped watching " .. text.count(watched, "buffer"))
  elseif word then
    message.info(("run %s is not running"):format(word))
  else
    message.info("nothing is running")
  end
end

---@param name "diff"|"undo"
---@return runcode.Subcommand
local function on_snapshot(name)
  return {
    max_words = 1,
    run = function(call)
      require("runcode.commands.undo")[name](call)
    end,
    complete = function()
      return require("runcode.commands.undo").complete()
    end,
  }
end

---@param name "statement"|"call"|"test"
---@return runcode.Subcommand
local function at_cursor(name)
  return {
    takes_fields = true,
    run = function(call)
      require("runcode.commands.at_cursor")[name](call)
    end,
  }
end

---@param name "all"|"above"
---@return runcode.Subcommand
local function on_cells(name)
  return {
    takes_fields = true,
    run = function(call)
      require("runcode.commands.documents")[name](call)
    end,
  }
end

---@param name "trace"|"watch"
---@return runcode.Subcommand
local function tracing(name)
  return {
    takes_fields = true,
    run = function(call)
      require("runcode.commands.trace")[name](call)
    end,
  }
end

---@param name "vars"|"view"
---@return runcode.Subcommand
local function inspecting(name)
  return {
    takes_line = true,
    run = function(call)
      require("runcode.commands.inspect")[name](call)
    end,
    complete = function(lead)
      return require("runcode.commands.inspect").complete(lead)
    end,
  }
end

---@param call runcode.Invocation
---@return string?
local function named_language(call)
  return require("runcode.commands.arguments").parse(call.words).language
end

---@type runcode.Subcommand
local NO_SUBCOMMAND = {
  takes_fields = true,
  takes_buffer = true,
  run = function(call)
    run_region(call, call.region)
  end,
}

---@type table<string, runcode.Subcommand>
local SUBCOMMANDS = {
  line = {
    takes_fields = true,
    run = function(call)
      local rows = call.region or { first = vim.fn.line("."), last = vim.fn.line(".") }
      run_region(call, { first = rows.first, last = rows.last })
    end,
  },
  cell = {
    takes_fields = true,
    run = function(call)
      run_region(call, require("runcode.source").cell(named_language(call)))
    end,
  },
  next = {
    takes_fields = true,
    run = function(call)
      local region, next_row = require("runcode.source").next_cell(named_language(call))
      vim.fn.cursor(next_row or 0, next_row and 1 or 0)
      run_region(call, region)
    end,
  },
  all = on_cells("all"),
  above = on_cells("above"),
  trace = tracing("trace"),
  watch = tracing("watch"),
  values = {
    run = function()
      require("runcode.ui.trace").open()
    end,
  },
  vars = inspecting("vars"),
  view = inspecting("view"),
  statement = at_cursor("statement"),
  ["function"] = at_cursor("call"),
  test = at_cursor("test"),
  insert = { takes_fields = true, takes_buffer = true, run = insert },
  last = {
    takes_fields = true,
    run = function(call)
      local changes = require("runcode.commands.arguments").parse(call.words, call.args)
      require("runcode.launch").last(call.bang, changes)
    end,
  },
  stop = {
    max_words = 1,
    run = stop,
    complete = function()
      return vim.tbl_map(function(activity)
        return activity.state ~= "session" and tostring(activity.id) or nil
      end, require("runcode.runs").list())
    end,
  },
  list = {
    run = function()
      require("runcode.ui.display.list")()
    end,
  },
  log = {
    run = function()
      require("runcode.commands.log")()
    end,
  },
  permissions = {
    run = function()
      require("runcode.commands.permissions")()
    end,
  },
  reset = {
    max_words = 2,
    run = function(call)
      local count = require("runcode.runs").reset(call.words[1], call.words[2])
      require("runcode.wiring").sessions_reset(call.words[1], call.words[2])
      message.info(count > 0 and "reset " .. text.count(count, "session") or "there is no such session")
      require("runcode.ui.redraw").soon()
    end,
    complete = function()
      return require("runcode.commands.arguments").sessions()
    end,
  },
  diff = on_snapshot("diff"),
  undo = on_snapshot("undo"),
  toggle = {
    run = function()
      require("runcode.ui.display.split").toggle()
    end,
  },
  prompt = {
    run = function()
      if not require("runcode.ui.prompt").focus() then
        message.info("nothing is waiting for an answer")
      end
    end,
  },
  errors = {
    run = function()
      require("runcode.ui.errors").to_quickfix()
    end,
  },
  history = {
    run = function(call)
      require("runcode.history").pick(call.bang)
    end,
  },
  clear = {
    run = function(call)
      local region = call.region or { first = 1, last = vim.fn.line("$") + 1 }
      require("runcode.ui.display.inline").clear(vim.api.nvim_get_current_buf(), region.first, region.last)
      require("runcode.ui.marks").clear(vim.api.nvim_get_current_buf(), region.first, region.last)
      require("runcode.ui.errors").clear()
      require("runcode.ui.trace").clear(vim.api.nvim_get_current_buf(), region.first, region.last)
    end,
  },
  build = {
    run = function()
      require("runcode.install").build()
    end,
  },
}

--- The subcommand that `words` begin with, and the rest.
---@param words string[]
---@return runcode.Subcommand?, string[]
local function find_subcommand(words)
  if not words[1] or words[1] == "--" or words[1]:find("=") then
    return NO_SUBCOMMAND, words
  end
  return SUBCOMMANDS[words[1]], vim.list_slice(words, 2)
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
--- from. And |:global|, |:bufdo| and their like need the cursor back in their own window after a prompt has taken it.
---@param typed? string
---@param in_global? boolean
---@return integer?
local function code_window(typed, in_global)
  local before_prompt = vim.bo.filetype == "runcode-prompt" and require("runcode.ui.prompt.focus").origin_window()
  if before_prompt then
    return before_prompt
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
      error(("unknown subcommand %q"):format(command.fargs[1]), 0)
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

--- Runs a shell command, which may follow request fields written as `++key=value`.
---@param line string
---@param bang boolean
local function run_shell_command(line, bang)
  local words = {}
  while line:find("^%+%+[%w_]+=") do
    words[#words + 1], line = line:match("^%+%+(%S*)%s*(.*)")
  end
  local launch = require("runcode.launch")
  local request = require("runcode.commands.arguments").parse(words)
  request.command = line
  launch.add_defaults(request, bang)
  launch.start("command", request)
end

--- :RunCommand
---@param command { args: string, bang: boolean }
function M.run_command(command)
  message.try(run_shell_command, command.args, command.bang)
end

--- The 'operatorfunc' of <Plug>(runcode-operator).
---@param kind "line"|"char"|"block"
function M.operator(kind)
  message.try(function()
    local mode = ({ line = "V", char = "v", block = "\22" })[kind]
    local region = require("runcode.source.region").between(vim.fn.getpos("'["), vim.fn.getpos("']"), mode, false)
    run_region({ words = {}, line = "", bang = false }, region)
  end)
end

---@param lead string
---@param kind "file"|"shellcmd"
---@return string[]
local function complete_path(lead, kind)
  -- Completion would run what is between backticks.
  return lead:find("`") and {} or vim.fn.getcompletion(lead, kind)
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
    return before[1] == "function" and {} or complete_path(lead, "file")
  end
  local subcommand = find_subcommand(before)
  local found = #before == 0 and vim.tbl_keys(SUBCOMMANDS) or {}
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
    if (SUBCOMMANDS[a] ~= nil) ~= (SUBCOMMANDS[b] ~= nil) then
      return SUBCOMMANDS[a] ~= nil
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
  -- The `++key=value` words are not part of the shell command.
  local before = typed_before(lead, line, position):gsub("%s%+%+%S*", "")
  if lead:find("^%+%+") and before:find("^%s*$") then
    local ok, fields = pcall(require("runcode.commands.arguments").complete, lead:sub(3))
    return vim
      .iter(ok and fields or {})
      :map(function(field)
        return vim.startswith("++" .. field, lead) and "++" .. field or nil
      end)
      :totable()
  end
  local is_program = before:find("^%s*$") or before:find("[|;&(]%s*$")
  return complete_path(lead, is_program and "shellcmd" or "file")
end

return M
