-- Traces a buffer again after each pause in the person's typing.
local message = require("runcode.ui.message")
local native = require("runcode.native")
local runs = require("runcode.runs")
local source = require("runcode.source")
local status = require("runcode.ui.status")
local trace = require("runcode.ui.trace")

local M = {}

M.PAUSE_MS = 200

local namespace = vim.api.nvim_create_namespace("runcode.watch")

---@class runcode.Watch
---@field buf integer
---@field request runcode.Request What the person's arguments say.
---@field timer uv.uv_timer_t Runs during a pause.
---@field first? runcode.Run The run whose prompt asks for all.
---@field run? runcode.Run The latest.
---@field is_due? boolean The last change was typed, and has not run yet.

---@type table<integer, runcode.Watch>
local watches = {}
--- Whether the editor is acting on a key that the person has pressed.
local is_typing = false

---@param typed? string Empty for a key of a script or of |:normal|.
local function note_key(_, typed)
  if typed and typed ~= "" and not is_typing then
    is_typing = true
    vim.schedule(function()
      is_typing = false
    end)
  end
end

--- Stops watching a buffer, and says whether it was watched.
---@param buf integer
---@return boolean
function M.stop(buf)
  local watch = watches[buf]
  if not watch then
    return false
  end
  watches[buf] = nil
  watch.timer:close()
  if watch.run then
    watch.run:cancel()
  end
  native.get().end_watch(buf)
  if not next(watches) then
    vim.on_key(nil, namespace)
  end
  return true
end

---@return integer count
function M.stop_all()
  return #vim.tbl_filter(M.stop, vim.tbl_keys(watches))
end

--- What to say of a run that did not succeed. A syntax error is left out, as half a line usually has one.
---@param watch runcode.Watch
---@param result runcode.Result
---@return { line: integer, message: string }?
local function problem_of(watch, result)
  local found = (result.diagnostics or {})[1]
  local is_uncaught_error = found and result.status == "failed"
  if is_uncaught_error then
    return result.trace and found or nil
  end
  local win = vim.fn.win_findbuf(watch.buf)[1]
  local line = found and found.line or win and vim.api.nvim_win_get_cursor(win)[1] or 1
  local said = result.status ~= "ok" and status.problem(result) or not result.trace and (result.warnings or {})[1]
  return said and { line = line, message = said } or nil
end

---@param watch runcode.Watch
---@param run runcode.Run
local function on_end(watch, run)
  local result = assert(run.result, "the run has not ended")
  if watches[watch.buf] ~= watch or watch.run ~= run then
    return
  elseif result.status == "denied" or not watch.first.plan then
    M.stop(watch.buf)
    return message.warn("not watching: " .. result.message:gsub("^denied: ", ""))
  elseif result.status ~= "cancelled" then
    trace.clear_problems(watch.buf)
    trace.show(run, problem_of(watch, result))
  end
end

--- Traces the current buffer, which is the watch's.
---@param watch runcode.Watch
---@return runcode.Run?
local function run_now(watch)
  local piece = source.piece_if_any(nil, watch.request.language)
  if not piece and watch.first then
    return trace.clear(watch.buf)
  end
  piece = piece or source.empty_piece(watch.request.language)
  local request = vim.tbl_extend("force", watch.request, { code = piece.code, origin = piece.origin })
  request.language = piece.language
  if watch.first then
    request.confirm = false
  end
  watch.run = runs.watch(watch.buf, request, { anchor = piece.anchor, lines = piece.lines }, function(_, run)
    on_end(watch, run)
  end)
  watch.request.language = piece.language
  return watch.run
end

---@param watch runcode.Watch
local function after_pause(watch)
  -- The buffer may have changed again since the timer fired.
  if watches[watch.buf] == watch and watch.is_due and not watch.timer:is_active() then
    watch.is_due = false
    vim.api.nvim_buf_call(watch.buf, function()
      local ok, problem = pcall(run_now, watch)
      if not ok then
        M.stop(watch.buf)
        message.warn("not watching: " .. tostring(problem):gsub("^runcode: ", ""))
      end
    end)
  end
end

--- A change that the person did not type, such as a reload, runs only with their next edit.
---@param watch runcode.Watch
---@param is_typed boolean
local function on_change(watch, is_typed)
  local is_approved = watch.first ~= nil and watch.first.plan ~= nil
  watch.timer:stop()
  watch.is_due = is_approved and is_typed
  if is_approved and not watch.run.result then
    watch.run:cancel()
  end
  if watch.is_due then
    watch.timer:start(M.PAUSE_MS, 0, function()
      vim.schedule(function()
        after_pause(watch)
      end)
    end)
  end
end

---@param watch runcode.Watch
local function attach(watch)
  local buf = watch.buf
  local function changed(is_typed)
    if watches[buf] ~= watch then
      return true
    end
    on_change(watch, is_typed)
  end
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function()
      return changed(is_typing and vim.api.nvim_get_current_buf() == buf)
    end,
    on_reload = function()
      changed(false)
    end,
    -- |:edit| unloads the buffer, and reads it again at once.
    on_detach = function()
      changed(false)
      vim.schedule(function()
        if watches[buf] == watch and vim.api.nvim_buf_is_loaded(buf) then
          attach(watch)
        elseif watches[buf] == watch then
          M.stop(buf)
        end
      end)
    end,
  })
end

--- Starts watching the current buffer. The prompt takes the focus at once.
---@param request runcode.Request
function M.start(request)
  local buf = vim.api.nvim_get_current_buf()
  if require("runcode.source.fence").is_document(buf) then
    error("a document can't be watched: use :RunCode trace in a fence", 0)
  end
  M.stop(buf)
  local watch = { buf = buf, request = request, timer = assert(vim.uv.new_timer()) }
  watches[buf] = watch
  local ok, problem = pcall(require("runcode.ui.prompt").expect_new, function()
    watch.first = run_now(watch)
    return watch.first
  end)
  if not ok then
    M.stop(buf)
    error(problem, 0)
  elseif watches[buf] == watch then
    attach(watch)
    vim.on_key(note_key, namespace)
  end
end

return M
