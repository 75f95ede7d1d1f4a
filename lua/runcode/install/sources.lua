-- The record of what was compiled, kept in lib/sources.
--
-- It holds a line of size and path for each source file, an empty line, and
-- then the contents of them all. Comparing bytes is quicker than hashing them,
-- and unlike times it survives a copy or a clone. scripts/build.sh writes it too.
local files = require("runcode.install.files")

local M = {}

--- The first source file under `root` that differs from the record.
---
--- Files that came or went do not count. They matter only once a recorded file
--- names them or stops naming them, and an archive has no sources at all.
---@param root string
---@param record string
---@return string? path Relative to `root`.
function M.changed(root, record)
  local header = record:find("\n\n", 1, true) or 0
  local offset = header + 2
  for size, path in record:sub(1, header):gmatch("(%d+) ([^\n]+)") do
    local contents = files.read(root .. "/" .. path)
    if contents and contents ~= record:sub(offset, offset + size - 1) then
      return path
    end
    offset = offset + size
  end
end

return M
