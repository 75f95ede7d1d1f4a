-- Finds the file that a tool meant, as it may have been in another folder than the command.

--- How many folders of each kind are tried.
local MAX_FOLDERS = 100

---@class runcode.Folders
---@field private cwd string
---@field private entered string[] Those that make has said it is in, outermost first.
---@field private others string[] Any that the command or its output names, latest first.
---@field private exists table<string, boolean>
local Folders = {}
Folders.__index = Folders

---@param folder string
---@param path string
---@return string
local function within(folder, path)
  return vim.fs.normalize(path:find("^%a?:?[/\\]") and path or folder .. "/" .. path, { expand_env = false })
end

---@param cwd string
---@param command string
---@param lines string[] Its output.
---@return runcode.Folders
function Folders.new(cwd, command, lines)
  local self = setmetatable({ cwd = cwd, entered = {}, others = {}, exists = {} }, Folders)
  for word, folder in (" " .. command:sub(1, 2000)):gmatch("[%s;(]([%a-]+) +['\"]?([^%s;&|'\"]+)") do
    if word == "cd" or word == "-C" then
      table.insert(self.entered, within(self.entered[#self.entered] or cwd, folder))
    end
  end
  -- `go test` names a file without its package, whose import path follows.
  for _, line in ipairs(lines) do
    local package = #self.others < MAX_FOLDERS and line:match("^FAIL\t(%S+)")
    while package do
      table.insert(self.others, within(self.entered[#self.entered] or cwd, package))
      package = package:match("/(.+)")
    end
  end
  return self
end

--- Follows a line such as "make[1]: Entering directory '/src/lib'".
---@param line string
function Folders:follow(line)
  local verb, folder = line:match("^[%w%[%]-]+: (%a+) directory [`']?(.-)'?$")
  if verb == "Entering" then
    table.insert(self.entered, within(self.cwd, folder))
  elseif verb == "Leaving" and self.entered[1] then
    -- An error is on another stream than this line, and may have been read after it.
    table.insert(self.others, 1, table.remove(self.entered))
    self.others[MAX_FOLDERS + 1] = nil
  end
end

--- The absolute path of a place's file, if that exists.
---@param place runcode.Place
---@param next_line? string The output's next line, in which a compiler may quote the code.
---@return string?
function Folders:find(place, next_line)
  local folders = vim.list_extend({ self.entered[#self.entered] or self.cwd }, self.others)
  vim.list_extend(folders, { self.cwd })
  -- cargo counts from the top of its workspace.
  vim.list_extend(folders, place.file:find("%.rs$") and vim.iter(vim.fs.parents(self.cwd)):totable() or {})
  local found = {}
  for _, folder in ipairs(folders) do
    local path = within(folder, place.file)
    if self.exists[path] == nil then
      self.exists[path] = (vim.uv.fs_stat(path) or {}).type == "file"
    end
    found[#found + 1] = self.exists[path] and not vim.list_contains(found, path) and path or nil
  end
  local quote = found[2] and (next_line or ""):match("^ *" .. place.line .. " | (.*)")
  return quote
      and vim.iter(found):find(function(path)
        local has_line, lines = pcall(vim.fn.readfile, path, "", place.line)
        return has_line and (lines[place.line] or ""):gsub("%s", "") == quote:gsub("%s", "")
      end)
    or found[1]
end

return Folders
