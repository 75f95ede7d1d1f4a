-- The end of a transcript, where the person types after a prompt. Nothing else in its buffer can be changed.
local keyed_buffer = require("runcode.ui.keyed_buffer")
local windows = require("runcode.ui.windows")

local MAX_HISTORY = 200

---@class runcode.InputLine
---@field package page runcode.Page
---@field package prompt string
---@field package history string[] What was sent, oldest first.
---@field package recalled integer Which of those is shown. One past the last is none.
local InputLine = {}
InputLine.__index = InputLine

---@class runcode.InputActions
---@field send fun(text: string, prompt: string) If it raises an error, the text stays.
---@field interrupt fun()
---@field close fun() Ends a program's input.

---@param page runcode.Page
---@param actions runcode.InputActions
---@return runcode.InputLine
function InputLine.new(page, actions)
  local self = setmetatable({ page = page, prompt = "", history = {}, recalled = 1 }, InputLine)
  local buf = page.buf
  vim.bo[buf].textwidth, vim.bo[buf].autoindent = 0, false
  local function map(key, action)
    keyed_buffer.map(buf, "i", key, action)
  end
  map("<CR>", function()
    self:send(actions.send)
  end)
  map("<C-c>", actions.interrupt)
  map("<C-d>", actions.close)
  for key, step in pairs({ ["<Up>"] = -1, ["<Down>"] = 1 }) do
    map(key, function()
      self.recalled = math.max(1, math.min(#self.history + 1, self.recalled + step))
      self:set_text(self.history[self.recalled] or "")
    end)
  end
  map("<C-u>", function()
    self:set_text("")
  end)
  for _, key in ipairs({ "<BS>", "<C-h>", "<C-w>", "<Left>" }) do
    vim.keymap.set("i", key, function()
      local is_on_first_row = vim.fn.line(".") == self:row() + 1
      local typed = vim.api.nvim_get_current_line():sub(#self.prompt + 1, vim.fn.col(".") - 1)
      return is_on_first_row and not typed:find(key == "<C-w>" and "%S" or ".") and "" or key
    end, { buffer = buf, expr = true })
  end
  vim.api.nvim_create_autocmd("CursorMovedI", {
    buffer = buf,
    callback = function()
      local row, column = unpack(vim.api.nvim_win_get_cursor(0))
      if row <= self:row() or (row == self:row() + 1 and column < #self.prompt) then
        vim.api.nvim_win_set_cursor(0, { self:row() + 1, #self.prompt })
      end
    end,
  })
  vim.api.nvim_create_autocmd({ "InsertLeave", "BufLeave" }, {
    buffer = buf,
    callback = function()
      vim.bo[buf].modifiable = false
    end,
  })
  -- CTRL-O comes back to Insert mode, and so does the cursor after a prompt.
  vim.api.nvim_create_autocmd("InsertEnter", {
    buffer = buf,
    callback = function()
      vim.bo[buf].modifiable = true
    end,
  })
  return self
end

--- Its first row, from 0. Text that is pasted may take more.
---@package
---@return integer
function InputLine:row()
  return math.min(self.page.finished + self.page.tail, vim.api.nvim_buf_line_count(self.page.buf) - 1)
end

---@package
---@return string
function InputLine:text()
  local text = table.concat(vim.api.nvim_buf_get_lines(self.page.buf, self:row(), -1, false), "\n")
  return vim.startswith(text, self.prompt) and text:sub(#self.prompt + 1) or text
end

---@package
---@param text string
function InputLine:set_text(text)
  local buf = self.page.buf
  local lines = vim.split(self.prompt .. text, "\n", { plain = true })
  windows.write(buf, self:row(), -1, lines)
  if vim.api.nvim_get_current_buf() == buf and vim.bo[buf].modifiable then
    vim.api.nvim_win_set_cursor(0, { vim.api.nvim_buf_line_count(buf), #lines[#lines] })
  end
end

---@package
---@param send fun(text: string, prompt: string)
function InputLine:send(send)
  local text = self:text()
  self:set_text("")
  local ok, problem = pcall(send, text, self.prompt)
  if not ok then
    self:set_text(text)
    error(problem, 0)
  elseif text:find("%S") and text ~= self.history[#self.history] then
    self.history = vim.list_extend(vim.list_slice(self.history, #self.history - MAX_HISTORY + 2), { text })
  end
  self.recalled = #self.history + 1
end

--- Changes the prompt, and keeps what has been typed.
---@param prompt string
function InputLine:set_prompt(prompt)
  if prompt ~= self.prompt then
    local text = self:text()
    self.prompt = prompt
    self:set_text(text)
  end
end

--- Starts Insert mode at its end, in the current window.
function InputLine:enter()
  vim.bo[self.page.buf].modifiable = true
  vim.api.nvim_win_set_cursor(0, { vim.api.nvim_buf_line_count(self.page.buf), 0 })
  vim.cmd.startinsert({ bang = true })
end

return InputLine
