-- Hands a run's output to its `on_output` and to the subscribers, a short portion at a time.
local events = require("runcode.runs.events")
local native = require("runcode.native")
local protect = require("runcode.runs.protect")

local M = {}

--- The pause between frames of a flood, in which the editor redraws and reads keys.
local FRAME_MS = 25
--- A result waits for at most this many frames, which is more than a display keeps. Without a limit, a process that the
--- run left behind could delay the result for ever by writing.
local BACKLOG_FRAMES = 48

---@class runcode.output.State
---@field busy? boolean A portion is being handed over, or the next has been scheduled.
---@field has_new_output? boolean The engine announced more while it was busy.
---@field next_frame_ms number When the next frame is due, by `vim.uv.hrtime()`.
---@field frames_left integer Before `waiting` stops waiting for the display.
---@field waiting fun()[] The callbacks that wait for the output so far to be delivered.

---@type table<runcode.Run, runcode.output.State>
local states = setmetatable({}, { __mode = "k" })

---@param run runcode.Run
---@return runcode.output.State
local function state_of(run)
  states[run] = states[run] or { next_frame_ms = 0, frames_left = 0, waiting = {} }
  return states[run]
end

---@param run runcode.Run
---@return boolean more
local function deliver_text(run)
  local pieces, more = native.get().text(run.id)
  for _, piece in ipairs(pieces) do
    if not protect.call("on_output", run.request.on_output, piece[1], piece[2]) then
      -- It would fail again for every piece.
      run.request.on_output = function() end
    end
  end
  return more
end

---@param run runcode.Run
---@return boolean more
local function deliver_bytes(run)
  local bytes, more = native.get().bytes(run.id)
  if bytes ~= "" then
    events.publish("bytes", run, bytes)
  end
  return more
end

--- Delivers the forms of output that drop nothing. The program is blocked while too much of those is unread.
---@param run runcode.Run
---@return boolean more
local function deliver_lossless(run)
  local more_text = run.request.on_output ~= nil and deliver_text(run)
  local more_bytes = run.display_name == "terminal" and deliver_bytes(run)
  return more_text or more_bytes
end

--- Gives each coloured part to its block.
---@param frame runcode.Frame
---@param parts runcode.StyledPart[]
local function add_colours(frame, parts)
  for _, part in ipairs(parts) do
    local block = frame.blocks[part.block + 1] or frame.partial[part.block + 1 - #frame.blocks]
    block.colours = block.colours or {}
    block.colours[part.line + 1] = block.colours[part.line + 1] or {}
    table.insert(block.colours[part.line + 1], part)
  end
end

--- Delivers a frame if one is due, or if `hurry` says not to wait for that.
---@param run runcode.Run
---@param now_ms number
---@param hurry boolean
---@return boolean more
local function deliver_frame(run, now_ms, hurry)
  local state = state_of(run)
  if run.display_name ~= "scratch" and run.display_name ~= "inline" then
    return false
  elseif not hurry and now_ms < state.next_frame_ms then
    return true
  end
  local frame, more, replaces, parts = native.get().frame(run.id)
  if frame then
    frame.replaces = replaces
    add_colours(frame, parts)
    events.publish("frame", run, frame)
  end
  state.next_frame_ms = now_ms + FRAME_MS
  state.frames_left = state.frames_left - 1
  return more
end

--- Delivers a portion now, unless one is under way or scheduled, and schedules the rest.
---@param run runcode.Run
function M.deliver(run)
  local state = state_of(run)
  if state.busy then
    state.has_new_output = true
    return
  end
  state.busy, state.has_new_output = true, false
  local waiting_before = #state.waiting
  local more_lossless = deliver_lossless(run)
  local now_ms = vim.uv.hrtime() / 1e6
  local more_frames = deliver_frame(run, now_ms, waiting_before > 0)

  -- An `on_output` that calls `vim.wait` lets new callbacks arrive, and those wait for output that is not yet read.
  local has_new_waiters = #state.waiting > waiting_before
  local is_caught_up = not more_lossless and (not more_frames or state.frames_left <= 0)
  local ready = {}
  if is_caught_up and not has_new_waiters then
    ready, state.waiting = state.waiting, {}
  end

  state.busy = more_lossless or more_frames or state.has_new_output
  if state.busy then
    local is_urgent = more_lossless or state.has_new_output or #state.waiting > 0
    local until_next_frame = math.ceil(math.max(0, state.next_frame_ms - now_ms))
    vim.defer_fn(function()
      state.busy = false
      M.deliver(run)
    end, is_urgent and 0 or until_next_frame)
  end
  for _, callback in ipairs(ready) do
    callback()
  end
end

--- Calls back once the output so far has been delivered, and after earlier such callbacks.
---@param run runcode.Run
---@param callback fun()
function M.after(run, callback)
  local state = state_of(run)
  state.frames_left = BACKLOG_FRAMES
  table.insert(state.waiting, callback)
  M.deliver(run)
end

return M
