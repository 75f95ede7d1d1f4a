-- :RunCode statement, function and test, which need no selection.
local arguments = require("runcode.commands.arguments")
local cursor = require("runcode.source.cursor")
local launch = require("runcode.commands.launch")
local source = require("runcode.source")
local values = require("runcode.ui.values")

local M = {}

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
local function check(found)
  if found.problem and not found.no_grammar then
    error((found.unparsed and "select the code: " or "") .. found.problem, 0)
  end
end

---@param call runcode.Invocation
function M.statement(call)
  local request = arguments.parse(call.words, call.args)
  cursor.locate(row_of(call, "statement"), request.language, function(found, view, place)
    check(found)
    local span = found.statement
    if found.no_grammar then
      span = require("runcode.source.treesitter").statement(view, place[1])
    end
    local region = cursor.region(view, span or error("there is no statement at the cursor", 0))
    launch.code(source.piece(region, request.language), request, call.bang)
  end)
end

---@param call runcode.Invocation
function M.call(call)
  local request = arguments.parse(call.words)
  request.call = call.rest or request.call
  cursor.locate(row_of(call, "function"), request.language, function(found, view)
    check(found)
    if found.no_grammar then
      error("select the function and a call of it: " .. found.problem, 0)
    end
    local callable = found["function"] or error("there is no function at the cursor", 0)
    local piece = source.piece(cursor.region(view, callable.span), request.language)
    values.for_call(piece.origin, callable, request, function()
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
  cursor.locate(row_of(call, "test"), request.language, function(found, view)
    check(found)
    run(found.test and cursor.region(view, found.test))
  end)
end

return M
