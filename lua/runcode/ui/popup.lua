-- Shows a text in a window at the cursor, until that moves. Asking again enters the window.
local text = require("runcode.ui.text")

---@param content string
---@param id string Tells this kind of window from others.
return function(content, id)
  local lines = vim.tbl_map(function(line)
    return (text.reveal(line))
  end, vim.split(content, "\n", { plain = true }))
  vim.lsp.util.open_floating_preview(lines, "", { border = "rounded", focus_id = id, max_width = 120 })
end
