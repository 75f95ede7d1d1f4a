-- The terminal display: a terminal buffer whose other end is the run's PTY.
local Feed = require("runcode.ui.display.feed")
local actions = require("runcode.ui.display.actions")
local split = require("runcode.ui.display.split")
local status = require("runcode.ui.status")

---@class runcode.Terminal: runcode.Pane, runcode.Display
---@field run runcode.Run
---@field private started number
---@field private feed runcode.Feed
---@field private group integer
---@field private size? string
---@field private result? runcode.Result
local Terminal = { options = { wrap = false } }
Terminal.__index = Terminal

--- Tells the program the size of the terminal, which Neovim takes from the largest window that shows it.
function Terminal:resize()
  local columns, rows = 0, 0
  for _, win in ipairs(vim.fn.win_findbuf(self.buf)) do
    local info = vim.fn.getwininfo(win)[1]
    columns, rows = math.max(columns, info.width - info.textoff), math.max(rows, info.height)
  end
  if columns == 0 or rows == 0 then
    -- No window shows it, so it keeps its size, or starts with a usual one.
    if self.size then
      return
    end
    columns, rows = vim.o.columns, 24
  end
  local size = columns .. "x" .. rows
  if size ~= self.size and not self.run.result then
    self.size = size
    self.run:resize(columns, rows)
  end
end

---@param run runcode.Run
---@param rerun runcode.Rerun
---@return runcode.Terminal
function Terminal.open(run, rerun)
  local self = setmetatable({ run = run, started = vim.uv.hrtime() }, Terminal)
  self.buf = split.buffer(
    ("terminal/%d"):format(run.id),
    actions.keys(function()
      return run
    end, rerun)
  )
  split.add(self)
  -- The terminal takes its first size from the window, so that comes first.
  local win = split.offer(self, run)
  local channel = vim.api.nvim_open_term(self.buf, {
    force_crlf = false,
    on_input = function(_, _, _, data)
      local taken, problem = run:write(data)
      if not taken and not run.result then
        vim.schedule_wrap(require("runcode.ui.message").warn)(problem or "the program takes no input")
      end
    end,
  })
  self.feed = Feed.new(self.buf, channel)

  self.group = vim.api.nvim_create_augroup(("runcode.terminal.%d"):format(run.id), {})
  vim.api.nvim_create_autocmd({ "WinResized", "VimResized", "BufWinEnter", "TermEnter" }, {
    group = self.group,
    callback = vim.schedule_wrap(function()
      self:resize()
    end),
  })
  -- As with :terminal, deleting the buffer ends the program: nothing could reach it any more.
  vim.api.nvim_create_autocmd("BufUnload", {
    group = self.group,
    buffer = self.buf,
    callback = function()
      run:cancel()
    end,
  })
  self:resize()

  if run.caller == "agent" then
    local way = win and "go to it" or "find it with :RunCode list"
    require("runcode.ui.message").info(("run %d has a terminal: to type into it, %s and press i"):format(run.id, way))
  end
  if win then
    self:shown(win)
    local in_normal_mode = vim.fn.mode(1):find("^nt?$")
    if in_normal_mode and not require("runcode.ui.windows").is_floating(0) and run.caller == "user" then
      vim.api.nvim_set_current_win(win)
      vim.cmd.startinsert()
    end
  end
  return self
end

function Terminal:header()
  local state, group = status.state(self.result, self.started)
  return state, group, status.label(self.run)
end

function Terminal:keys()
  return actions.hints(self.run, false)
end

--- A terminal follows its output only in a window whose cursor is on the last line.
---@param win integer
function Terminal:shown(win)
  vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(self.buf), 0 })
end

---@param data string
function Terminal:bytes(data)
  self.feed:push(data)
end

---@param result runcode.Result
function Terminal:finish(result)
  self.result = result
  vim.api.nvim_del_augroup_by_id(self.group)
  local ends_mid_line = result.stdout:find("[^\n]$", -1)
  local line_break = ends_mid_line and "\r\n" or ""
  for _, note in ipairs(require("runcode.ui.display.summary")(result)) do
    self:bytes(("%s\27[0m%s\r\n"):format(line_break, note.lines[1]))
    line_break = ""
  end
  if vim.api.nvim_get_current_buf() == self.buf then
    vim.cmd.stopinsert()
  end
  split.refresh()
end

return Terminal
