-- Finding the processes that one phase started. They are told apart from all others by a variable that they
-- inherit, and supervisors, which have no environment, by their program's path.
local t = require("support")

local M = {}

function M.parent(pid)
  return tonumber((t.read(("/proc/%d/stat"):format(pid)) or ""):match(".*%) %a (%d+)"))
end

function M.is_of(folder, pid)
  local program = vim.uv.fs_readlink(("/proc/%d/exe"):format(pid)) or ""
  local environment = t.read(("/proc/%d/environ"):format(pid)) or ""
  return vim.startswith(program, folder .. "/") or environment:find("RUNCODE_STRESS=" .. folder .. "\0", 1, true) ~= nil
end

function M.all_of(folder)
  local found = {}
  for name in vim.fs.dir("/proc") do
    local pid = tonumber(name)
    if pid and M.is_of(folder, pid) and t.alive(pid) then
      found[#found + 1] = ("%d %s"):format(pid, ((t.read("/proc/" .. pid .. "/cmdline") or ""):gsub("%z", " ")))
    end
  end
  return found
end

return M
