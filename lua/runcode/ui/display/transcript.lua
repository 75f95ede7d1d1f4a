-- A session's transcript: all of its runs in one buffer, each under a heading, and a line to type into.
local InputLine = require("runcode.ui.display.input_line")
local Page = require("runcode.ui.display.page")
local actions = require("runcode.ui.display.actions")
local sessions = require("runcode.runs.sessions")
local split = require("runcode.ui.display.split")
local status = require("runcode.ui.status")
local text = require("runcode.ui.text")

--- What is typed while nothing runs is code.
local CODE_PROMPT = "> "
--- A longer unfinished line is no prompt.
local MAX_PROMPT_BYTES = 500
--- The keys act on the run under the cursor only for so many of the latest, as each holds its result.
local MAX_SECTIONS = 100
local MAX_LISTED_QUEUED = 3

--- One run's part of a transcript.
---@class runcode.Section: runcode.Display
---@field run runcode.Run
---@field pane runcode.Transcript
---@field heading? integer The row of its heading from 0, counting the rows that have been dropped.
---@field started number
---@field partial runcode.Block[]
---@field written table<runcode.Stream, string> How much of each stream's unfinished line is among the finished lines.
local Section = {}
Section.__index = Section

---@class runcode.Transcript: runcode.Pane
---@field session runcode.Session
---@field rerun runcode.Rerun
---@field page runcode.Page
---@field input runcode.InputLine
---@field pending runcode.Section[] The runs that have not ended, oldest first.
---@field sections runcode.Section[] Those that have a heading, in the order of the buffer.
---@field pictured? { notes: runcode.Note[], last_row: integer } The latest summary that has pictures.
local Transcript = { options = { signcolumn = "yes:1" } }
Transcript.__index = Transcript

---@type table<string, runcode.Transcript>
local transcripts = {}

--- The run that has the interpreter.
---@return runcode.Section?
function Transcript:active()
  return vim.iter(self.pending):find(function(section)
    return section.run.has_started
  end)
end

--- The run whose part of the buffer the cursor is in.
---@private
---@return runcode.Run
function Transcript:run_at_cursor()
  local row = vim.fn.line(".") - 1 + self.page.dropped
  local section = vim.iter(self.sections):rfind(function(other)
    return other.heading <= row
  end)
  return section and section.run or error("this output is too old to act on", 0)
end

--- The run that takes what is typed, if any.
---@return runcode.Section?
function Transcript:reader()
  local section = self:active() or self.pending[1]
  local is_open = section and section.run.plan.stdin == true and section.run.plan.language ~= "sql"
  return is_open and section or nil
end

---@private
---@param typed string
---@param prompt string
function Transcript:send(typed, prompt)
  local section = self:reader()
  if section and (section.run.has_started or prompt ~= CODE_PROMPT) then
    actions.write(section.run, typed .. "\n")
    section:echo(typed)
  elseif typed:find("%S") then
    self.rerun.type(self.session, typed)
  end
end

--- Makes the buffer if there is none: at first, and after the person has wiped it.
function Transcript:refresh()
  if vim.api.nvim_buf_is_loaded(self.buf) then
    return
  end
  local function stop()
    local section = self:active() or self.pending[1] or error("nothing is running in this session", 0)
    section.run:cancel()
  end
  local function close_input()
    actions.write((self:reader() or error("nothing is reading input", 0)).run, nil)
  end
  local keys = actions.keys(function()
    return self:run_at_cursor()
  end, self.rerun)
  keys.x, keys["<C-c>"], keys.D = stop, stop, close_input
  keys.T = function()
    actions.lift_timeout(self.run)
  end
  for _, key in ipairs({ "i", "a", "I", "A" }) do
    keys[key] = function()
      self.input:enter()
    end
  end
  local name = ("session/%s"):format(sessions.label(self.session):gsub(" · ", "/"):gsub("[^%w/._-]", "-"))
  self.buf = split.buffer(name, keys)
  self.page, self.sections, self.pictured = Page.new(self.buf, true), {}, nil
  self.input = InputLine.new(self.page, {
    send = function(typed, prompt)
      self:send(typed, prompt)
    end,
    interrupt = function()
      if self.pending[1] then
        stop()
      else
        vim.cmd.stopinsert()
      end
    end,
    close = close_input,
  })
end

function Transcript:header()
  local section = self:active() or self.pending[1]
  local state, group = status.state(self.run.result, section and section.started or 0)
  if section and not section.run.has_started then
    state, group = "◌ queued", "RuncodeMuted"
  end
  return state, group, sessions.label(self.session)
end

function Transcript:keys()
  local hints = actions.hints(self.run, self:reader() ~= nil)
  if self.run.result then
    table.insert(hints, math.min(2, #hints), { "i", "type" })
  end
  return hints
end

--- It is kept for as long as its session.
function Transcript:is_wanted()
  return sessions.is_alive(self.session)
end

---@param win integer
function Transcript:shown(win)
  self.page:follow(win)
  self:show_images()
end

function Transcript:show_images()
  if self.pictured then
    self.page:show_images(self.pictured.notes, self.pictured.last_row - self.page.dropped)
  end
end

--- Adds finished lines, and redraws what follows them.
---@param added runcode.Note[]
function Transcript:render(added)
  if not vim.api.nvim_buf_is_loaded(self.buf) then
    return
  end
  local last, active = self.sections[#self.sections], self:active()
  local partial = last and vim.list_slice(last.partial) or {}
  local prompt = CODE_PROMPT
  if active and active == self:reader() then
    local line = active == last and partial[1] and partial[#partial].lines[1]
    prompt = line and #line <= MAX_PROMPT_BYTES and table.remove(partial).lines[1] or ""
  end
  local tail, queued = Page.notes(partial), {}
  for _, section in ipairs(self.pending) do
    queued[#queued + 1] = not section.run.has_started and section ~= self.pending[1] and section:place() or nil
  end
  if #queued > 0 then
    local more = #queued > MAX_LISTED_QUEUED and (" and %d more"):format(#queued - MAX_LISTED_QUEUED) or ""
    local names = table.concat(queued, ", ", 1, math.min(#queued, MAX_LISTED_QUEUED))
    tail[#tail + 1] = { group = "RuncodeMuted", lines = { "◌ queued: " .. names .. more } }
  end
  self.page:write(added, tail)
  self.input:set_prompt(prompt)
end

--- Where the run's code is, or else how it begins.
---@return string
function Section:place()
  local run = self.run
  if (run.source or {}).is_typed_line then
    return CODE_PROMPT .. text.fit(run.request.code, 200)
  end
  return text.fit(status.place(run), 200)
end

--- Makes its unfinished lines finished ones, and says what they are.
---@param ending? string What follows the last of them.
---@return runcode.Note[]
function Section:take_partial(ending)
  local notes = Page.notes(self.partial)
  for _, block in ipairs(self.partial) do
    self.written[block.stream] = (self.written[block.stream] or "") .. block.lines[1]
  end
  if ending then
    local last = table.remove(notes) or { group = "RuncodeMuted", lines = { "< " } }
    notes[#notes + 1] = { group = last.group, lines = vim.split(last.lines[1] .. ending, "\n", { plain = true }) }
  end
  self.partial = {}
  return notes
end

--- Makes it the last section, with a heading, unless it is that already.
function Section:bring_to_end()
  local pane = self.pane
  local last = pane.sections[#pane.sections]
  if last == self or not vim.api.nvim_buf_is_loaded(pane.buf) then
    return
  end
  pane:render(last and last:take_partial() or {})
  local is_later = self.heading ~= nil
  pane.sections = vim.tbl_filter(function(other)
    return other ~= self
  end, vim.list_slice(pane.sections, #pane.sections - MAX_SECTIONS + 2))
  table.insert(pane.sections, self)
  self.heading = pane.page.finished + pane.page.dropped
  local heading = (self.run.source or {}).is_typed_line and self:place() or "── " .. self:place()
  pane:render({ { group = "RuncodeHeading", lines = { heading .. (is_later and " (continued)" or "") } } })
end

--- Shows what the person has typed, after the program's prompt.
---@param typed string
function Section:echo(typed)
  self:bring_to_end()
  self.pane:render(self:take_partial(table.concat(vim.tbl_map(text.reveal, vim.split(typed, "\n")), "\n")))
end

--- Takes what has been written already off the first line of each stream.
---@param blocks runcode.Block[]
---@param are_finished boolean
---@return runcode.Block[]
function Section:without_written(blocks, are_finished)
  return vim.tbl_filter(function(block)
    local written, line = self.written[block.stream], block.lines[1]
    if written and vim.startswith(line, written) then
      block.lines[1], block.colours = line:sub(#written + 1), nil
      if block.lines[1] == "" then
        table.remove(block.lines, 1)
      end
    end
    if are_finished then
      self.written[block.stream] = nil
    end
    return #block.lines > 0
  end, blocks)
end

function Section:start()
  self.started, self.pane.run = vim.uv.hrtime(), self.run
  self:bring_to_end()
  self.pane:render({})
  split.refresh()
end

---@param frame runcode.Frame
function Section:frame(frame)
  self:bring_to_end()
  local pane = self.pane
  if frame.replaces and self.heading then
    self.written = {}
    pane.page:rewind(self.heading - pane.page.dropped + 1)
  end
  local blocks = self:without_written(frame.blocks, true)
  self.partial = self:without_written(frame.partial, false)
  pane:render(Page.finished_notes({ skipped = frame.skipped, blocks = blocks, partial = {} }))
end

---@param result runcode.Result
function Section:finish(result)
  local pane = self.pane
  pane.pending = vim.tbl_filter(function(other)
    return other ~= self
  end, pane.pending)
  -- A run that never began must not hide the failure of the one before it.
  local was_skipped = not self.run.has_started and result.status == "cancelled"
  if pane.pending[1] or not was_skipped or not pane.sections[1] then
    pane.run = (pane.pending[1] or self).run
  elseif not pane.run.result or pane.run == self.run then
    pane.run = pane.sections[#pane.sections].run
  end
  if was_skipped and not self.heading then
    local line = ("── %s: %s"):format(self:place(), result.message)
    pane:render({ { group = "RuncodeMuted", lines = { text.fit(line, 400) } } })
  elseif vim.api.nvim_buf_is_loaded(pane.buf) then
    self:bring_to_end()
    local summary = require("runcode.ui.display.summary")(result)
    pane:render(vim.list_extend(self:take_partial(), summary))
    if self.heading >= pane.page.dropped + (pane.page.dropped > 0 and 1 or 0) then
      pane.page:annotate(self.heading - pane.page.dropped, { status.outcome(result) })
    end
    split.show_output(pane, math.max(1, self.heading - pane.page.dropped + 1), result)
    if result.images then
      pane.pictured = { notes = summary, last_row = pane.page.finished + pane.page.dropped }
      pane:show_images()
    end
  end
  split.refresh()
end

local M = {}

--- Gives a run its part of its session's transcript, without showing that.
---@param run runcode.Run
---@param session runcode.Session
---@param rerun runcode.Rerun
---@return runcode.Section
function M.add(run, session, rerun)
  local key = sessions.key(session)
  local pane = transcripts[key]
    or setmetatable({ session = session, rerun = rerun, buf = -1, pending = {} }, Transcript)
  transcripts[key] = pane
  local section =
    setmetatable({ run = run, pane = pane, started = vim.uv.hrtime(), partial = {}, written = {} }, Section)
  table.insert(pane.pending, section)
  pane.run = pane.pending[1].run
  pane:refresh()
  split.add(pane)
  pane:render({})
  return section
end

return M
