-- The inline display: the end of a run's output, as virtual lines under its code. A hidden pane has all of it.
local anchors = require("runcode.source.anchor")
local status = require("runcode.ui.status")
local text = require("runcode.ui.text")

local namespace = vim.api.nvim_create_namespace("runcode.inline")

--- Virtual lines cannot be scrolled through, so there are few.
local MAX_ROWS = 12

---@class runcode.Inline: runcode.Display
---@field private run runcode.Run
---@field private output runcode.Display What has all of the output.
---@field private buf integer
---@field private mark integer
---@field private rows runcode.Chunk[] The last finished lines.
---@field private total integer How many finished lines there have been.
---@field private partial runcode.Chunk[]
---@field private result? runcode.Result
local Inline = {}
Inline.__index = Inline

--- For each buffer, how to remove the pictures that belong to a mark.
---@type table<integer, table<integer, fun()>>
local picture_removers = vim.defaulttable(function()
  return {}
end)

--- Removes the results under rows `first` to `last` of a buffer.
---@param buf integer
---@param first integer
---@param last integer
function Inline.clear(buf, first, last)
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buf, namespace, { first - 1, 0 }, { last - 1, -1 }, {})) do
    vim.api.nvim_buf_del_extmark(buf, namespace, mark[1])
    pcall(picture_removers[buf][mark[1]])
    picture_removers[buf][mark[1]] = nil
  end
end

--- Shows the run under its code, or under the cursor if it has none in a buffer.
---@param run runcode.Run
---@param output runcode.Display
---@return runcode.Inline? display Nil if there is no such place.
function Inline.open(run, output)
  local anchor = (run.source or {}).anchor
  local buf, first, last
  if anchor then
    buf, first, last = anchor.buf, anchors.rows(anchor)
  elseif run.caller == "user" and vim.bo.buftype == "" then
    buf, first, last = vim.api.nvim_get_current_buf(), vim.fn.line("."), vim.fn.line(".")
  end
  if not first or not last then
    return nil
  end
  Inline.clear(buf, first, last)
  local mark = vim.api.nvim_buf_set_extmark(buf, namespace, last - 1, 0, { invalidate = true, undo_restore = false })
  local self = setmetatable(
    { run = run, output = output, pane = output.pane, buf = buf, mark = mark, rows = {}, total = 0, partial = {} },
    Inline
  )
  self:render()
  return self
end

--- Adds the last lines of `blocks` to `rows`, and says how many lines they hold.
---@param rows runcode.Chunk[]
---@param blocks runcode.Block[]
---@return integer
local function collect(rows, blocks)
  local count = 0
  for _, block in ipairs(blocks) do
    count = count + #block.lines
    for index = math.max(1, #block.lines - MAX_ROWS + 1), #block.lines do
      rows[#rows + 1] = { block.lines[index], block.stream == "stderr" and "RuncodeStderr" or "RuncodeInline" }
    end
  end
  return count
end

--- What to show: the last lines of the output and the summary, and then the run's state.
---@private
---@return runcode.Chunk[]
function Inline:visible_rows()
  local rows = vim.list_extend(vim.list_slice(self.rows), self.partial)
  if self.result then
    for _, note in ipairs(require("runcode.ui.display.summary")(self.result)) do
      rows[#rows + 1] = { note.lines[1], note.group }
    end
  end
  local dropped_earlier, dropped_now = self.total - #self.rows, math.max(0, #rows - MAX_ROWS)
  rows = vim.list_slice(rows, dropped_now + 1)
  if dropped_earlier + dropped_now > 0 then
    local count = text.count(dropped_earlier + dropped_now, "earlier line")
    table.insert(rows, 1, { ("… %s: see :RunCode toggle"):format(count), "RuncodeMuted" })
  end
  local is_queued = not self.run.has_started and (self.run.plan.session or self.run.plan.kernel)
  local state = is_queued and { "◌ queued", "RuncodeMuted" } or { "● running", "RuncodeRunning" }
  rows[#rows + 1] = self.result and { status.outcome(self.result) } or state
  return rows
end

---@private
---@return integer? row Where it is, unless it has been cleared or its line deleted.
function Inline:render()
  if not vim.api.nvim_buf_is_loaded(self.buf) then
    return nil
  end
  local place = vim.api.nvim_buf_get_extmark_by_id(self.buf, namespace, self.mark, {})
  if not place[1] then
    return nil
  end
  local lines = vim.tbl_map(function(row)
    local line = text.head(row[1], 4 * vim.o.columns):gsub("\t", "    ")
    return { { "▎ ", row[2] }, { line, row[2] } }
  end, self:visible_rows())
  -- Without `undo_restore` the mark goes with its line. Neovim 0.10 would go on drawing an invalid one.
  local options = { id = self.mark, virt_lines = lines, invalidate = true, undo_restore = false }
  vim.api.nvim_buf_set_extmark(self.buf, namespace, place[1], place[2], options)
  return place[1] + 1
end

function Inline:start()
  if self.output.start then
    self.output:start()
  end
  self:render()
end

---@param frame runcode.Frame
function Inline:frame(frame)
  self.output:frame(frame)
  if frame.replaces then
    self.rows, self.total = {}, 0
  end
  self.total = self.total + collect(self.rows, frame.blocks)
  self.rows, self.partial = vim.list_slice(self.rows, math.max(1, #self.rows - MAX_ROWS + 1)), {}
  collect(self.partial, frame.partial)
  self:render()
end

---@param result runcode.Result
function Inline:finish(result)
  self.output:finish(result)
  self.result = vim.tbl_extend("force", result, { message = status.message_without_keys(result) })
  local row = self:render()
  if row and (result.images or {})[1] then
    picture_removers[self.buf][self.mark] = require("runcode.ui.images").show(
      self.buf,
      vim.tbl_map(function(path)
        return { path = path, row = row }
      end, result.images)
    )
  end
end

return Inline
