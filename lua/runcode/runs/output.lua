-- Hands a run's output to its callback and its display, a short portion at a time.
local native = require("runcode.native")
local protect = require("runcode.runs.protect")

local M = {}

--- The pause between frames of a flood, in which the editor redraws and reads keys.
local FRAME_MS = 25
--- A result waits for this many frames, which is more than a display keeps. What a run left
--- behind could go on writing for ever.
local BACKLOG_FRAMES = 48

---@class runcode.output.State
---@field busy? boolean A portion is being handed over, or the next has been scheduled.
---@field again? boolean There was news meanwhile.
---@field frame_due number
---@field frames_left integer Before `after` stops waiting for the display.
---@field after fun()[] What waits for the output so far to be delivered.

---@type table<runcode.Run, runcode.output.State>
local states = setmetatable({}, { __mode = "k" })

---@param run runcode.Run
---@return runcode.output.State
local function state_of(run)
  states[run] = states[run] or { frame_due = 0, frames_left = 0, after = {} }
  return states[run]
end

--- The forms that lose nothing, and so make the program wait.
---@param run runcode.Run
---@return boolean more
local function deliver_stream(run)
  local more_text, more_bytes = false, false
  if run.request.on_output then
    local pieces
    pieces, more_text = native.get().text(run.id)
    for _, piece in ipairs(pieces) do
      -- One that fails would fail for every piece.
      if not protect("on_output", run.request.on_output, piece[1], piece[2]) then
        run.request.on_output = function() end
      end
    end
  end
  if run.display_name == "terminal" then
    local bytes
    bytes, more_bytes = native.get().bytes(run.id)
    if bytes ~= "" and run.display then
      protect("the display", run.display.bytes, run.display, bytes)
    end
  end
  return more_text or more_bytes
end

---@param run runcode.Run
---@return boolean more
local function deliver_frame(run)
  local frame, more = native.get().frame(run.id)
  if frame and run.display then
    protect("the display", run.display.frame, run.display, frame)
  end
  return more
end

--- Delivers a portion now, unless one is under way or due soon, and the rest in time.
---@param run runcode.Run
function M.deliver(run)
  local state = state_of(run)
  if state.busy then
    state.again = true
    return
  end
  state.busy, state.again = true, false
  local waiting = #state.after
  local more_stream, more_frames = deliver_stream(run), false
  local now = vim.uv.hrtime() / 1e6
  if run.display_name == "scratch" or run.display_name == "inline" then
    more_frames = true
    if waiting > 0 or now >= state.frame_due then
      more_frames = deliver_frame(run)
      state.frame_due, state.frames_left = now + FRAME_MS, state.frames_left - 1
    end
  end

  local after = {}
  if waiting == #state.after and not more_stream and (not more_frames or state.frames_left <= 0) then
    after, state.after = state.after, {}
  end
  state.busy = more_stream or more_frames or state.again
  if state.busy then
    local soon = more_stream or state.again or #state.after > 0
    vim.defer_fn(function()
      state.busy = false
      M.deliver(run)
    end, soon and 0 or math.ceil(math.max(0, state.frame_due - now)))
  end
  for _, callback in ipairs(after) do
    callback()
  end
end

--- Calls back once the output so far has been delivered, and after earlier such callbacks.
---@param run runcode.Run
---@param callback fun()
function M.after(run, callback)
  local state = state_of(run)
  state.frames_left = BACKLOG_FRAMES
  table.insert(state.after, callback)
  M.deliver(run)
end

return M
