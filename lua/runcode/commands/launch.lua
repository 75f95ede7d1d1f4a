-- Starts the runs that the person asks for with a command or a key.
local M = {}

--- What a run remembers of the command that started it.
---@class runcode.Source
---@field typed true
---@field anchor? runcode.Anchor Where its code is.
---@field insert? boolean Its output is to be written below the code.
---@field inserted? boolean And has been.

--- The last run that was started here, and the last one with code from a buffer.
---@type runcode.Run?, runcode.Run?
local latest, latest_piece

--- Starts a run whose prompt takes the focus at once, as the person is waiting for it.
---@param kind runcode.Kind
---@param request runcode.Request
---@param source? table Fields of its `runcode.Source`.
---@param caller? runcode.Caller Default "user".
---@return runcode.Run
function M.start(kind, request, source, caller)
  local runs = require("runcode.runs")
  source = vim.tbl_extend("force", source or {}, { typed = true })
  local run
  require("runcode.ui.prompt").expect(function(id)
    return (runs.get(id) or {}).source == source
  end, function()
    run = runs.start(kind, request, { caller = caller or "user", source = source })
    return run
  end)
  latest, latest_piece = run, source.anchor and run or latest_piece
  return run
end

---@param request runcode.Request
---@param bang boolean
function M.add_defaults(request, bang)
  request.display = request.display or require("runcode.config").get().display
  if bang then
    request.confirm = false
  end
  if request.command or request.display == "terminal" then
    request.timeout_ms = request.timeout_ms or 0
  end
  -- Given open input, `rg word` would search that and not the project.
  if request.stdin == nil and (not request.command or request.display == "terminal") then
    request.stdin = true
  end
end

---@param request runcode.Request
---@return string?
local function default_session(request)
  local name = require("runcode.config").get().session
  if name and not request.kernel and not request.target and request.display ~= "terminal" then
    local language = require("runcode.native").get().language(request.language or "python")
    return language and language.sessions and name or nil
  end
end

--- Runs code from the current buffer.
---@param piece runcode.Piece
---@param request runcode.Request What the person's arguments say.
---@param bang boolean
---@param insert? boolean
function M.code(piece, request, bang, insert)
  request.code, request.language, request.origin = piece.code, piece.language, piece.origin
  request.display = request.display or (insert and "none" or nil)
  M.add_defaults(request, bang)
  request.session = request.session or default_session(request)
  if request.session == "" then
    request.session = nil
  end
  if request.display == "none" and request.stdin == true then
    -- No window could send it any.
    request.stdin = nil
  end
  M.start("code", request, { anchor = piece.anchor, insert = insert })
end

--- Runs a command, which may follow request fields written as `++key=value`.
---@param line string
---@param bang boolean
function M.command(line, bang)
  local words = {}
  while line:find("^%+%+[%w_]+=") do
    words[#words + 1], line = line:match("^%+%+(%S*)%s*(.*)")
  end
  local request = require("runcode.commands.arguments").parse(words)
  request.command = line
  M.add_defaults(request, bang)
  M.start("command", request)
end

--- Sends a run's request through the gate again. Claude's stays Claude's, with its rules and its sandbox.
---@param run runcode.Run
---@param bang boolean
function M.again(run, bang)
  local request, source = vim.tbl_extend("force", {}, run.request), run.source or {}
  request.on_output, request.confirm = nil, nil
  if bang and run.caller == "user" then
    request.confirm = false
  end
  request.sandbox = run.plan and run.plan.sandbox or request.sandbox
  if not source.typed and (request.display or "none") == "none" then
    request.display = "scratch"
  end
  local edited = run.result and run.result.edited
  if edited then
    request[run.kind], request.origin = edited, nil
  end
  M.start(run.kind, request, { anchor = source.anchor, insert = source.insert }, run.caller)
end

--- Repeats the person's last run, or Claude's if they have made none.
---@param bang boolean
function M.last(bang)
  local run = require("runcode.runs").last()
  M.again(run and run.caller == "user" and run or latest or run or error("nothing has run yet", 0), bang)
end

--- The run that has just ended with code from this buffer, if that code is unchanged and its output not yet inserted.
---@param piece? runcode.Piece The code that it must be. Default: any.
---@return runcode.Run?
function M.just_ran(piece)
  local run = latest_piece
  if not run or not run.plan or not run.result or run.source.inserted or run.result.status == "dry_run" then
    return nil
  end
  local anchor = run.source.anchor
  local first = anchor.buf == vim.api.nvim_get_current_buf() and require("runcode.source.anchor").rows(anchor)
  if piece then
    return first == piece.origin.line and piece.code == run.request.code and run or nil
  end
  return first and anchor.tick == vim.b.changedtick and run or nil
end

return M
