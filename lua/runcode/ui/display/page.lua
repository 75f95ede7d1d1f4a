-- A bounded buffer of output: the finished lines, and after those a tail that each write replaces.
local colours = require("runcode.ui.display.colours")
local text = require("runcode.ui.text")
local windows = require("runcode.ui.windows")

local namespace = vim.api.nvim_create_namespace("runcode.output")

--- Past either of these, the oldest lines go.
local MAX_LINES, MAX_BYTES = 10000, 2 * 1024 * 1024

local STDERR = "RuncodeStderr"

---@class runcode.Page
---@field buf integer
---@field finished integer How many rows are finished lines.
---@field tail integer How many rows follow those.
---@field dropped integer How many rows have gone from the top. A row's number plus this stays the same.
---@field private pictured? runcode.Note[] The notes whose pictures are shown.
---@field private remove_images? fun()
---@field private has_footer boolean The buffer's rows after the tail are someone else's.
local Page = {}
Page.__index = Page

---@param buf integer An empty buffer.
---@param has_footer boolean
---@return runcode.Page
function Page.new(buf, has_footer)
  return setmetatable({ buf = buf, finished = 0, tail = 0, dropped = 0, has_footer = has_footer }, Page)
end

---@param blocks runcode.Block[]
---@return runcode.Note[]
function Page.notes(blocks)
  return vim.tbl_map(function(block)
    return { group = block.stream == "stderr" and STDERR or nil, lines = block.lines, colours = block.colours }
  end, blocks)
end

--- A frame's finished lines, after a note of what was skipped.
---@param frame runcode.Frame
---@return runcode.Note[]
function Page.finished_notes(frame)
  local notes = Page.notes(frame.blocks)
  if frame.skipped > 0 then
    table.insert(notes, 1, { group = "RuncodeMuted", lines = { ("… %s skipped"):format(text.size(frame.skipped)) } })
  end
  return notes
end

--- Drops the oldest lines if there are too many.
---@private
function Page:trim()
  local buf = self.buf
  local drop = math.max(0, self.finished - MAX_LINES)
  local excess = vim.api.nvim_buf_get_offset(buf, self.finished) - MAX_BYTES
  if excess > 0 then
    local lines_in_excess = vim.api.nvim_buf_call(buf, function()
      return vim.fn.byte2line(excess)
    end)
    drop = math.max(drop, lines_in_excess)
  end
  -- One line is replaced by the notice, so dropping only one would gain nothing.
  if drop > 1 then
    vim.api.nvim_buf_clear_namespace(buf, colours.namespace, 0, drop)
    vim.api.nvim_buf_clear_namespace(buf, namespace, 0, 1)
    -- A block that begins above the cut and ends below it keeps its mark.
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buf, namespace, 0, { drop - 1, -1 }, { details = true })) do
      if mark[4].end_row < drop then
        vim.api.nvim_buf_del_extmark(buf, namespace, mark[1])
      end
    end
    windows.write(buf, 0, drop, { "… earlier output is not shown" })
    vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, { end_row = 0, line_hl_group = "RuncodeMuted" })
    self.finished, self.dropped = self.finished - drop + 1, self.dropped + drop - 1
  end
end

--- Makes the next write replace the finished lines after the first `count`.
---@param count integer
function Page:rewind(count)
  count = math.max(0, math.min(count, self.finished))
  self.finished, self.tail = count, self.tail + self.finished - count
end

--- Writes a word after a finished row, in place of any earlier one.
---@param row integer From 0.
---@param chunk runcode.Chunk
function Page:annotate(row, chunk)
  for _, mark in
    ipairs(vim.api.nvim_buf_get_extmarks(self.buf, namespace, { row, 0 }, { row, -1 }, { type = "virt_text" }))
  do
    vim.api.nvim_buf_del_extmark(self.buf, namespace, mark[1])
  end
  vim.api.nvim_buf_set_extmark(self.buf, namespace, row, 0, { end_row = row, virt_text = { chunk } })
end

--- Adds finished lines and replaces the tail. The windows whose cursor is on the last line stay there.
---@param added runcode.Note[]
---@param tail runcode.Note[]
function Page:write(added, tail)
  local buf, start = self.buf, self.finished
  if not vim.api.nvim_buf_is_loaded(buf) then
    return
  end
  local count = vim.api.nvim_buf_line_count(buf)
  local windows_at_end = vim.tbl_filter(function(win)
    return vim.api.nvim_win_get_cursor(win)[1] >= count
  end, vim.fn.win_findbuf(buf))

  local lines, spans, coloured = {}, {}, {}
  local function add(notes)
    for _, note in ipairs(notes) do
      local first = start + #lines
      for index, line in ipairs(note.lines) do
        coloured[start + #lines] = note.colours and note.colours[index]
        text.append(lines, line)
      end
      local last = start + #lines - 1
      if note.group and last >= first then
        spans[#spans + 1] = { first, last, note.group }
      end
    end
  end
  local stop = self.has_footer and start + self.tail or -1
  add(added)
  self.finished = start + #lines
  add(tail)
  self.tail = start + #lines - self.finished
  vim.api.nvim_buf_clear_namespace(buf, namespace, start, -1)
  vim.api.nvim_buf_clear_namespace(buf, colours.namespace, start, -1)
  windows.write(buf, start, stop, lines)
  for row, parts in pairs(coloured) do
    colours.draw(buf, row, parts)
  end
  for _, span in ipairs(spans) do
    local first, last, group = unpack(span)
    vim.api.nvim_buf_set_extmark(buf, namespace, first, 0, {
      end_row = last,
      end_col = #lines[last - start + 1],
      hl_group = group,
      sign_text = group == STDERR and "▎" or nil,
      sign_hl_group = group == STDERR and group or nil,
    })
  end
  self:trim()
  for _, win in ipairs(windows_at_end) do
    self:follow(win)
  end
end

--- Puts the last line at the bottom of the window, unless the person is typing there.
---@param win integer
function Page:follow(win)
  if win == vim.api.nvim_get_current_win() and vim.bo[self.buf].modifiable then
    return
  end
  local count = vim.api.nvim_buf_line_count(self.buf)
  local last = vim.api.nvim_buf_get_lines(self.buf, -2, -1, false)[1]
  vim.api.nvim_win_set_cursor(win, { count, #last > vim.api.nvim_win_get_width(win) and #last or 0 })
end

--- Shows the pictures of some notes under the lines that name them, until the buffer leaves its window.
---@param notes runcode.Note[] Of one line each.
---@param last_row integer That of the last note, from 1.
function Page:show_images(notes, last_row)
  local pictures = {}
  for index, note in ipairs(notes) do
    local row = last_row - #notes + index
    pictures[#pictures + 1] = note.image and row > 0 and { path = note.image, row = row } or nil
  end
  if #pictures == 0 or #vim.fn.win_findbuf(self.buf) == 0 or self.pictured == notes then
    return
  end
  self:hide_images()
  self.pictured, self.remove_images = notes, require("runcode.ui.images").show(self.buf, pictures)
  vim.api.nvim_create_autocmd("BufWinLeave", {
    buffer = self.buf,
    once = true,
    callback = function()
      self:hide_images()
    end,
  })
end

---@private
function Page:hide_images()
  if self.remove_images then
    self.remove_images()
  end
  self.pictured, self.remove_images = nil, nil
end

return Page
