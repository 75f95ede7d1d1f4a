-- Where the built files go, and the few file operations that installing needs.
-- Nothing here uses `vim.fn`, so it all works in a fast event.
local M = {}

M.windows = jit.os == "Windows"

---@class runcode.install.Paths
---@field root string The plugin's folder.
---@field library string
---@field supervisor string
---@field cli string

--- The folder that this copy of the plugin was loaded from.
---@return string
function M.root()
  local source = debug.getinfo(1, "S").source:sub(2)
  local root = vim.fs.normalize(vim.uv.fs_realpath(source) or source, { expand_env = false })
  return (root:gsub("/lua/runcode/install/files%.lua$", ""))
end

---@param root string
---@return runcode.install.Paths
function M.paths(root)
  local exe = M.windows and ".exe" or ""
  return {
    root = root,
    library = root .. "/lib/runcode_native." .. (M.windows and "dll" or "so"),
    supervisor = root .. "/bin/runcode-supervisor" .. exe,
    cli = root .. "/bin/runcode" .. exe,
  }
end

---@param path string
---@return boolean
function M.exists(path)
  return vim.uv.fs_stat(path) ~= nil
end

---@param path string
---@return string? contents Nil if the file cannot be read.
function M.read(path)
  local fd = vim.uv.fs_open(path, "r", 0)
  if not fd then
    return nil
  end
  local stat = vim.uv.fs_fstat(fd)
  local contents = stat and vim.uv.fs_read(fd, stat.size, 0)
  vim.uv.fs_close(fd)
  return contents
end

return M
