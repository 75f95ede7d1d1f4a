-- The scratch display: one run's lines, streamed into a buffer of its own.
local Page = require("runcode.ui.display.page")
local actions = require("runcode.ui.display.actions")
local split = require("runcode.ui.display.split")
local status = require("runcode.ui.status")
local text = require("runcode.ui.text")

---@class runcode.Scratch: runcode.Pane, runcode.Display
---@field run runcode.Run
---@field private rerun runcode.Rerun
---@field private started number
---@field private page runcode.Page
---@field private partial runcode.Note[]
---@field private summary runcode.Note[]
---@field private result? runcode.Result
local Scratch = { options = { signcolumn = "yes:1" } }
Scratch.__index = Scratch

--- Makes a pane for the run, without showing it.
---@param run runcode.Run
---@param rerun runcode.Rerun
---@return runcode.Scratch
function Scratch.new(run, rerun)
  local self = setmetatable({
    run = run,
    rerun = rerun,
    buf = -1,
    started = vim.uv.hrtime(),
    partial = {},
    summary = {},
  }, Scratch)
  self.pane = self
  self:refresh()
  split.add(self)
  return self
end

--- Makes the buffer if there is none: at first, and after the person has wiped it.
function Scratch:refresh()
  if vim.api.nvim_buf_is_loaded(self.buf) then
    return
  end
  local keys = actions.keys(function()
    return self.run
  end, self.rerun)
  keys = vim.tbl_extend(
    "error",
    keys,
    actions.input_keys(self.run, function(line)
      self:render({ { group = "RuncodeMuted", lines = { "< " .. text.reveal(line) } } })
    end)
  )
  self.buf = split.buffer(("output/%d"):format(self.run.id), keys)
  self.page = Page.new(self.buf, false)
end

function Scratch:header()
  local state, group = status.state(self.result, self.started)
  return state, group, status.label(self.run)
end

function Scratch:keys()
  return actions.hints(self.run, true)
end

---@private
---@param added runcode.Note[]
function Scratch:render(added)
  self.page:write(added, vim.list_extend(vim.list_slice(self.partial), self.summary))
end

---@param win integer
function Scratch:shown(win)
  self.page:follow(win)
  self.page:show_images(self.summary, self.page.finished + self.page.tail)
end

---@param frame runcode.Frame
function Scratch:frame(frame)
  if frame.replaces then
    self.page:rewind(0)
  end
  self.partial = Page.notes(frame.partial)
  self:render(Page.finished_notes(frame))
end

---@param result runcode.Result
function Scratch:finish(result)
  self.result, self.summary = result, require("runcode.ui.display.summary")(result)
  self:render({})
  split.refresh()
  split.show_output(self, 1, result)
  self.page:show_images(self.summary, self.page.finished + self.page.tail)
end

return Scratch
