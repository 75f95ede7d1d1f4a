-- Finds the native library and its programs, and builds them when asked.
local files = require("runcode.install.files")

local M = {}

--- Whether cargo is on PATH.
---@return boolean
local function has_cargo()
  for folder in vim.gsplit(vim.uv.os_getenv("PATH") or "", files.windows and ";" or ":") do
    if vim.uv.fs_access(folder .. (files.windows and "/cargo.exe" or "/cargo"), "X") then
      return true
    end
  end
  return false
end

--- What is wrong with the build in `root`, if anything.
---@param root string
---@return string?
local function fault(root)
  local paths = files.paths(root)
  if not files.exists(paths.library) then
    return "the native library is not built"
  end
  local changed = require("runcode.install.sources").changed(root, files.read(root .. "/lib/sources") or "")
  return changed and ("the native library is out of date (%s has changed)"):format(changed)
end

--- Where the built files are. Raises one message that says what to do if they
--- are missing or out of date.
---@return runcode.install.Paths
function M.locate()
  local root = files.root()
  local problem = fault(root)
  if problem then
    local remedy = has_cargo() and "Run :RunCode build" or "Install Rust (https://rustup.rs), then run :RunCode build"
    error(("runcode: %s. %s"):format(problem, remedy), 0)
  end
  return files.paths(root)
end

return M
