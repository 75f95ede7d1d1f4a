-- The pane of `:RunCode list`: what is asking, running or left behind, and the live interpreters.
local redraw = require("runcode.ui.redraw")
local split = require("runcode.ui.display.split")
local status = require("runcode.ui.status")
local text = require("runcode.ui.text")
local windows = require("runcode.ui.windows")

local ROW = "%5s  %-11s  %-6s  %-10s  %7s  %-10s  %s"

---@class runcode.ListPane: runcode.Pane
local pane = { buf = -1, live = true, options = { wrap = false, cursorline = true } }

---@type runcode.Activity[]
local activities = {}

---@return runcode.Activity
local function under_cursor()
  return activities[vim.fn.line(".") - 1] or error("there is no run on this line", 0)
end

local KEYS = {
  x = function()
    require("runcode.runs").stop(under_cursor().id)
    redraw.soon()
  end,
  ["<CR>"] = function()
    local activity = under_cursor()
    local display = (require("runcode.runs").get(activity.id) or {}).display or {}
    local output = split.find(function(other)
      local is_its_transcript = require("runcode.runs.sessions").is_entry_of(activity, other.session or {})
      return is_its_transcript or other == display.pane or (other.run ~= nil and other.run.id == activity.id)
    end)
    split.show(output or error("that has no output to show", 0))
  end,
}

---@param activity runcode.Activity
---@return string
local function format_row(activity)
  return ROW:format(
    activity.id,
    (activity.state:gsub("_", " ")),
    activity.caller,
    text.fit(activity.language, 20),
    activity.pid or "",
    status.elapsed(activity.elapsed_ms),
    text.fit(activity.title .. (activity.target and " on " .. activity.target or ""), 200)
  )
end

function pane:refresh()
  if not vim.api.nvim_buf_is_loaded(self.buf) then
    return
  end
  activities = require("runcode.runs").list()
  local lines = { ROW:format("id", "state", "caller", "language", "pid", "time", "what") }
  for _, activity in ipairs(activities) do
    lines[#lines + 1] = format_row(activity)
  end
  if #activities == 0 then
    lines = { " Nothing is running." }
  end
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(self.buf, 0, -1, false)) then
    windows.write(self.buf, 0, -1, lines)
  end
end

function pane.header()
  return "Runs and sessions", "RuncodeRunning", ""
end

function pane.keys()
  return { { "x", "stop" }, { "<CR>", "output" }, { "q", "close" } }
end

return function()
  if not vim.api.nvim_buf_is_loaded(pane.buf) then
    pane.buf = split.buffer("list", KEYS)
    split.add(pane)
  end
  vim.api.nvim_set_current_win(split.show(pane) or error("there is no room for the list", 0))
  vim.fn.cursor(2, 1)
end
