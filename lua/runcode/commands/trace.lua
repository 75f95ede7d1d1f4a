-- :RunCode trace and watch, which show each line's values.
local arguments = require("runcode.commands.arguments")
local message = require("runcode.ui.message")
local source = require("runcode.source")

local M = {}

---@param call runcode.Invocation
function M.trace(call)
  local takes_cell = call.words[1] == "cell"
  local request = arguments.parse(vim.list_slice(call.words, takes_cell and 2 or 1), call.args)
  request.trace = true
  local region = takes_cell and source.cell(request.language) or call.region
  require("runcode.launch").code(source.piece(region, request.language), request, call.bang)
end

--- With no arguments it stops a watch that is on.
---@param call runcode.Invocation
function M.watch(call)
  local watch, request = require("runcode.watch"), arguments.parse(call.words, call.args)
  if not next(request) and watch.stop(vim.api.nvim_get_current_buf()) then
    return message.info("stopped watching")
  elseif call.bang then
    request.confirm = false
  end
  watch.start(request)
end

return M
