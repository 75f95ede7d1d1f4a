-- The window in which a request's code is edited before it runs.
local Window = require("runcode.ui.prompt.window")
local text = require("runcode.ui.text")
local windows = require("runcode.ui.windows")

local M = {}

--- Opens the window without entering it.
---@param prompt runcode.Prompt
---@param on_done fun(code: string?) Called once, with nil if the code was left as it was.
---@return { win: integer, close: fun() }
function M.open(prompt, on_done)
  local plan = prompt.plan
  local lines = text.lines(plan.code)
  local buf = windows.buffer()
  windows.write(buf, 0, -1, lines)
  vim.api.nvim_buf_set_name(buf, ("runcode://edit/%d"):format(buf))
  local options = { buftype = "acwrite", bufhidden = "wipe", modifiable = true, modified = false, undolevels = 1000 }
  for name, value in pairs(options) do
    vim.bo[buf][name] = value
  end
  local win = vim.api.nvim_open_win(
    buf,
    false,
    vim.tbl_extend("force", Window.place(100, math.max(8, #lines + 2)), {
      -- Under completion menus.
      zindex = 50,
      title = " Edit before running ",
      footer = windows.hints({ { ":w", "or" }, { "<CR>", "done" }, { ":q!", "back" } }),
    })
  )
  vim.api.nvim_win_call(win, function()
    local is_code = not plan.input_for and Window.can_highlight(lines, 1, #lines)
    vim.bo.filetype = is_code and plan.language:match("^[%w_]+$") or ""
  end)
  windows.plain(win, { number = true, winbar = "", winfixbuf = true })

  local closed, written = false, nil
  local function close()
    closed = true
    windows.discard(buf, win)
  end
  local function finish()
    if not closed then
      on_done(written ~= plan.code and written or nil)
    end
  end
  local function accept()
    written = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n") .. plan.code:match("\n?$")
    vim.bo[buf].modified = false
  end
  vim.keymap.set("n", "<CR>", function()
    accept()
    finish()
  end, { buffer = buf, nowait = true })
  -- Scheduled, so that the `q` of `:wq` closes this window and not the one behind it.
  vim.api.nvim_create_autocmd({ "BufWriteCmd", "BufUnload" }, {
    buffer = buf,
    callback = function(event)
      if event.event == "BufWriteCmd" then
        accept()
      end
      vim.schedule(finish)
    end,
  })
  return { win = win, close = close }
end

return M
