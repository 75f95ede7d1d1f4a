-- Brings buffers up to date with files that a run has changed.
local M = {}

--- Whether a tiny file is one empty line, as its buffer is.
---@param path string
---@return boolean
local function is_blank(path)
  local ok, lines = pcall(vim.fn.readfile, path)
  return not ok or vim.deep_equal(lines, { "" })
end

---@param buffer integer
local function reread(buffer)
  local options = vim.bo[buffer]
  local autoread = options.autoread or (options.autoread == nil and vim.go.autoread)
  local file = autoread
    and options.buftype == ""
    and not options.modified
    and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer))
  if not file or file.type ~= "file" then
    return
  end
  if vim.api.nvim_buf_line_count(buffer) > 1 or vim.api.nvim_buf_get_lines(buffer, 0, 1, true)[1] ~= "" then
    vim.cmd("silent! checktime " .. buffer)
  elseif file.size > 2 or (file.size > 0 and not is_blank(vim.api.nvim_buf_get_name(buffer))) then
    -- The file may be newer than its buffer, about which `:checktime` would open a dialog.
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd("silent! edit")
    end)
  end
end

--- Rereads every buffer about which nothing has to be asked. The others get Neovim's own warning,
--- at its usual time.
function M.changed_buffers()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local name = vim.api.nvim_buf_get_name(buffer)
    -- There is a pane for each run that is going on, and reading their options would add up.
    if name ~= "" and not name:find("^runcode://") and vim.api.nvim_buf_is_loaded(buffer) then
      reread(buffer)
    end
  end
end

return M
