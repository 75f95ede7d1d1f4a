-- Starts the runs that the person asks for with a command or a key.
local destination = require("runcode.destination")
local message = require("runcode.ui.message")

local M = {}

--- What a run remembers of the command that started it.
---@class runcode.Source
---@field typed true The person started it with a command or a key.
---@field anchor? runcode.Anchor Where its code is.
---@field lines? string[] The buffer when the code was taken from it.
---@field edited? boolean The code was changed at an earlier prompt, so its lines are not the buffer's.
---@field insert? boolean Its output is to be written below the code.
---@field is_typed_line? boolean It was typed into a transcript.
---@field batch? runcode.Run[] The runs that share its prompt, in order, itself among them.
---@field choose_cells? function Chooses those again, as `M.cells` takes them.
---@field in_editor? boolean It runs in this editor.
---@field replaces? integer The run that it stops, once it is approved.
---@field errorformat? string That of the buffer in which its command was typed.
---@field inserted? boolean Its output has been written there.

--- The last run that was started here.
---@type runcode.Run?
M.last = nil
--- The last one with code from a buffer.
---@type runcode.Run?
local last_from_buffer

--- For tests that did not run because their buffer is unsaved: offers to write it, and then runs them.
---@param run runcode.Run
local function offer_to_write(run)
  local buf = run.source.anchor.buf
  if not vim.api.nvim_buf_is_loaded(buf) or not vim.bo[buf].modified or #vim.api.nvim_list_uis() == 0 then
    return
  end
  local name = require("runcode.ui.text").fit(vim.fs.basename(vim.api.nvim_buf_get_name(buf)), 30)
  vim.cmd.redraw()
  if vim.fn.confirm(("The tests run from the saved file. Write %s?"):format(name), "&yes\n&no", 1, "Question") == 1 then
    vim.cmd.redraw()
    local ok, problem
    vim.api.nvim_buf_call(buf, function()
      ok, problem = pcall(vim.api.nvim_command, "silent write")
    end)
    if not ok then
      error((tostring(problem):gsub("^.-(E%d+:)", "%1")), 0)
    end
    M.again(run, run.request.confirm == false)
  end
end

--- How wide a session's programs are told that their output may be.
---@param request runcode.Request
---@return integer?
local function columns_for(request)
  if (request.session or request.kernel) and request.display ~= "none" then
    return request.display == "inline" and vim.fn.winwidth(0) - 8 or require("runcode.ui.display.split").text_width()
  end
end

--- Starts a run whose prompt takes the focus at once, as the person is waiting for it.
---@param kind runcode.Kind
---@param request runcode.Request
---@param source? table Fields of its `runcode.Source`.
---@param caller? runcode.Caller Default "user".
---@return runcode.Run
function M.start(kind, request, source, caller)
  local runs = require("runcode.runs")
  source = vim.tbl_extend("force", source or {}, { typed = true })
  local focus = require("runcode.ui.prompt.focus")
  local key_count, has_returned = focus.key_count, false
  local run
  local function offer_to_write_if_unsaved()
    -- If the person has typed since, the question would take keys that are meant for something else.
    local is_still_waiting = focus.key_count == key_count
    if run and run.result and run.result.unsaved and source.anchor and is_still_waiting then
      message.try(offer_to_write, run)
    end
  end
  local function on_done()
    if has_returned then
      vim.schedule(offer_to_write_if_unsaved)
    end
  end
  local function is_this_run(id)
    return (runs.get(id) or {}).source == source
  end
  require("runcode.ui.prompt").expect(is_this_run, function()
    run = runs.start(kind, request, {
      caller = caller or "user",
      source = source,
      columns = columns_for(request),
      replaces = source.replaces,
      carry_out = source.in_editor and require("runcode.here").carry_out or nil,
    }, on_done)
    return run
  end)
  M.last = run
  if source.anchor then
    last_from_buffer = run
  end
  has_returned = true
  -- It may have ended while `expect` was waiting.
  offer_to_write_if_unsaved()
  return run
end

--- Fills in what a command leaves unsaid.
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
  -- Input stays open, except for a shell command on pipes: `rg word` would search its input and not the project.
  if request.stdin == nil and (not request.command or request.display == "terminal") then
    request.stdin = true
  end
end

--- Completes a request for some code from a buffer.
---@param piece runcode.Piece
---@param request runcode.Request
---@param bang boolean
---@param session? string The session to use if neither the request nor the options name one.
local function complete(piece, request, bang, session)
  request.code, request.language, request.origin = piece.code, piece.language, piece.origin
  M.add_defaults(request, bang)
  destination.choose(request, session)
  if request.display == "none" and request.stdin == true then
    -- Without a display the person has no way to send input, or to end it.
    request.stdin = nil
  end
end

--- Runs code from the current buffer.
---@param piece runcode.Piece
---@param request runcode.Request What the person's arguments say.
---@param bang boolean
---@param insert? boolean
function M.code(piece, request, bang, insert)
  request.display = request.display or (insert and "none" or nil)
  complete(piece, request, bang)
  M.start("code", request, { anchor = piece.anchor, lines = piece.lines, insert = insert })
end

--- Runs Lua or Vimscript from the current buffer in this editor.
---@param piece runcode.Piece
---@param request runcode.Request
---@param bang boolean
function M.here(piece, request, bang)
  request.code, request.language, request.origin = piece.code, piece.language, piece.origin
  local display = require("runcode.config").get().display
  request.display = request.display or display == "terminal" and "scratch" or display
  if bang then
    request.confirm = false
  end
  M.start("code", request, { anchor = piece.anchor, lines = piece.lines, in_editor = true })
end

--- Starts runs behind one prompt, which takes the focus at once.
---@param entries { request: runcode.Request, anchor: runcode.Anchor, lines?: string[] }[]
---@param choose_cells? function
---@param replaces? integer
function M.batch(entries, choose_cells, replaces)
  local batch = {}
  require("runcode.ui.prompt").expect_new(function()
    vim.list_extend(
      batch,
      require("runcode.runs").start_all(vim.tbl_map(function(entry)
        local source = { typed = true, anchor = entry.anchor, lines = entry.lines, batch = batch }
        source.choose_cells = choose_cells
        local options = { source = source, columns = columns_for(entry.request) }
        options.replaces = entry == entries[1] and replaces or nil
        return { request = entry.request, options = options }
      end, entries))
    )
    return batch[1]
  end)
  M.last = batch[#batch]
end

--- Runs cells of the current buffer one by one. Those of a language share a session.
---@param entries { piece: runcode.Piece, request: runcode.Request }[]
---@param bang boolean
---@param choose_cells function Gives `entries` for the buffer as it is then.
---@param replaces? runcode.Run
function M.cells(entries, bang, choose_cells, replaces)
  M.batch(
    vim.tbl_map(function(entry)
      complete(entry.piece, entry.request, bang, "default")
      return { request = entry.request, anchor = entry.piece.anchor, lines = entry.piece.lines }
    end, entries),
    choose_cells,
    replaces and replaces.id
  )
end

--- Runs code that the person has typed into a transcript. As they have just written it, there is no ordinary prompt.
---@param session runcode.Session
---@param code string
function M.typed_line(session, code)
  local request = vim.tbl_extend("error", session, { code = code, display = "scratch" }) --[[@as runcode.Request]]
  request.origin = { name = "[typed]", line = 1 }
  M.add_defaults(request, true)
  M.start("code", request, { is_typed_line = true })
end

--- A copy of `origin` whose context has `edited` in place of `code`. The engine reads a function or a test from the
--- context, so it would not see the edit otherwise.
---@param origin? runcode.Origin
---@param code string
---@param edited string
---@return runcode.Origin?
local function with_edit(origin, code, edited)
  local context = origin and origin.context
  if not origin or not context then
    return origin
  end
  local start = 1
  for _ = 2, origin.line do
    start = (context:find("\n", start, true) or #context) + 1
  end
  local from, to = context:find(vim.fn.trim(code, "", 2), start, true)
  if from then
    context = context:sub(1, from - 1) .. vim.fn.trim(edited, "", 2) .. context:sub(to + 1)
  end
  return vim.tbl_extend("force", origin, { context = context })
end

--- Sends a run's request through the gate again.
--- An agent's request keeps that caller, and so its rules and its sandbox.
---@param run runcode.Run
---@param bang boolean
---@param changes? runcode.Request
---@param now? { piece?: runcode.Piece, replaces?: integer } Other code for it, and a run that it takes the place of.
function M.again(run, bang, changes, now)
  local piece, replaces = (now or {}).piece, (now or {}).replaces
  local request, source = vim.tbl_extend("force", {}, run.request), run.source or {}
  request.on_output, request.confirm = nil, nil
  if bang and run.caller == "user" then
    request.confirm = false
  end
  request.sandbox = run.plan and run.plan.sandbox or request.sandbox
  if not source.typed and (request.display or "none") == "none" then
    request.display = "scratch"
  end
  local result = run.result or {}
  local edited = not piece and (result.edited ~= nil or source.edited)
  local new_source = vim.tbl_extend("force", source, { edited = edited or false })
  new_source.batch, new_source.inserted, new_source.replaces = nil, nil, replaces
  local runs_tests = run.plan and run.plan.report.runner
  if result.edited and (request.call or runs_tests) then
    request.origin = with_edit(request.origin, request.code, result.edited)
  end
  request[run.kind] = result.edited or request[run.kind]
  -- A test runner may read the saved file, so tests are always run as they are now.
  if source.anchor and not edited and (result.unsaved or runs_tests) then
    piece = piece or require("runcode.source.place").piece(run)
  end
  if piece then
    request.code, request.origin = piece.code, piece.origin
    new_source.anchor, new_source.lines = piece.anchor, piece.lines
  end
  for name, value in pairs(changes or {}) do
    local field = require("runcode.schema").field(name)
    local is_map = field and field.shape == "map"
    request[name] = is_map and vim.tbl_extend("force", request[name] or {}, value) or value
  end
  M.start(run.kind, request, new_source, run.caller)
end

--- The run that has just ended with code from this buffer, if that code is unchanged and its output not yet inserted.
---@param piece? runcode.Piece The code that it must be. Default: any.
---@return runcode.Run?
function M.just_ran(piece)
  local run = last_from_buffer
  if not run or not run.plan or not run.result or run.source.inserted or run.result.status == "dry_run" then
    return nil
  end
  local anchor = run.source.anchor
  local first = require("runcode.source.anchor").rows(anchor)
  if not first or anchor.buf ~= vim.api.nvim_get_current_buf() then
    return nil
  elseif piece then
    local is_same_code = first == piece.origin.line and piece.code == run.request.code
    return is_same_code and run or nil
  end
  return anchor.tick == vim.b.changedtick and run or nil
end

return M
