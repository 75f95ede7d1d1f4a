-- :RunCode statement, function and test, which need no selection.
local arguments = require("runcode.commands.arguments")
local cursor = require("runcode.source.cursor")
local focus = require("runcode.ui.prompt.focus")
local launch = require("runcode.launch")
local message = require("runcode.ui.message")
local native = require("runcode.native")
local pump = require("runcode.runs.pump")
local source = require("runcode.source")
local values = require("runcode.ui.values")

local M = {}

--- A command waits this long for the parser, so that a script finds its run started. Then the editor goes on.
local WAIT_MS = 2000
--- The reason that `vim.wait` gives after CTRL-C.
local INTERRUPTED = -2

--- Has the engine find the statement, the function and the test at a row, which it does on a thread of its own.
--- Calls `on_found` with the buffer still current and unchanged, usually before it returns.
---@param row? integer Default: the cursor's place.
---@param language? string
---@param on_found fun(found: runcode.Located, view: runcode.View, row: integer)
local function locate(row, language, on_found)
  local view, position = cursor.position(row, language)
  local buf, tick, key_count = vim.api.nvim_get_current_buf(), vim.b.changedtick, focus.key_count
  local number = native.get().locate(view.language, source.context(view.lines), position.row, position.column)
  local function continue_with(found)
    if vim.api.nvim_get_current_buf() ~= buf or vim.b.changedtick ~= tick or focus.key_count ~= key_count then
      error("nothing was run, as you went on while the buffer was being parsed", 0)
    end
    on_found(found, view, position.row)
  end

  local found
  pump.answers[number] = function(answer)
    found = answer
  end
  local _, reason = vim.wait(WAIT_MS, function()
    return found ~= nil
  end, 1)
  if found then
    continue_with(found)
  elseif reason == INTERRUPTED then
    message.info("interrupted: nothing was run")
  else
    pump.answers[number] = function(answer)
      message.try(continue_with, answer)
    end
  end
end

--- The row that a range names in place of the cursor.
---@param call runcode.Invocation
---@param name string
---@return integer?
local function row_of(call, name)
  if call.region and call.region.last > call.region.first then
    error(("%s takes one line; :RunCode runs a range"):format(name), 0)
  end
  return call.region and call.region.first
end

--- Raises the reason why the buffer was not parsed, unless that is only the lack of a grammar.
---@param found runcode.Located
local function check_parsed(found)
  if found.problem and not found.no_grammar then
    error((found.unparsed and "select the code: " or "") .. found.problem, 0)
  end
end

--- For each thing that can be at the cursor, its span. Each raises an error if there is none, but that of a test.
---@type table<string, fun(found: runcode.Located, view: runcode.View, row: integer): runcode.Span?>
local SPANS = {
  statement = function(found, view, row)
    local span = found.no_grammar and require("runcode.source.treesitter").statement(view, row) or found.statement
    return span or error("there is no statement at the cursor", 0)
  end,
  ["function"] = function(found)
    if found.no_grammar then
      error("select the function and a call of it: " .. found.problem, 0)
    end
    return (found["function"] or error("there is no function at the cursor", 0)).span
  end,
  test = function(found)
    return found.test
  end,
}

--- Finds a statement, a function or a test, and gives its region.
---@param name string
---@param row? integer
---@param language? string
---@param on_found fun(region: runcode.Region?, found: runcode.Located)
local function choose(name, row, language, on_found)
  local function find_again()
    local again
    choose(name, nil, language, function(region)
      again = region
    end)
    return again or error(("choose it again with :RunCode %s"):format(name), 0)
  end
  locate(row, language, function(found, view, found_row)
    check_parsed(found)
    local span = SPANS[name](found, view, found_row)
    local region = span and cursor.region(view, span)
    -- The start of its row would lead to the code before it.
    if region and region.column == view.margin then
      region.find = find_again
    end
    on_found(region, found)
  end)
end

---@param call runcode.Invocation
function M.statement(call)
  local request = arguments.parse(call.words, call.args)
  choose("statement", row_of(call, "statement"), request.language, function(region)
    launch.code(source.piece(region, request.language), request, call.bang)
  end)
end

---@param call runcode.Invocation
function M.call(call)
  local request = arguments.parse(call.words)
  request.call = call.rest or request.call
  choose("function", row_of(call, "function"), request.language, function(region, found)
    local piece = source.piece(region, request.language)
    values.for_call(piece.origin, found["function"], request, function()
      launch.code(piece, request, call.bang)
    end)
  end)
end

---@param call runcode.Invocation
function M.test(call)
  local request = arguments.parse(call.words, call.args)
  request.test = true
  local function run(region)
    launch.code(source.piece(region, request.language), request, call.bang)
  end
  if call.region and call.region.last > call.region.first then
    return run({ first = call.region.first, last = call.region.last })
  end
  choose("test", row_of(call, "test"), request.language, run)
end

return M
