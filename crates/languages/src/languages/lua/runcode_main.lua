-- Runs the fragment in this folder as a script.
local here = debug.getinfo(1, "S").source:match("^@(.*[/\\])")
local fragment = dofile(here .. "runcode_fragment.lua")

---@param path string
---@return string?
local function read(path)
  local file = io.open(path, "rb")
  if not file then
    return nil
  end
  local text = file:read("*a")
  file:close()
  return text
end

local job = assert(read(here .. "runcode_job"))
local name, source, itself, folder, cwd = job:match(("([^\31]*)\31"):rep(5))
fragment.use_stdout()
fragment.enter_project({ folder, cwd })
if itself ~= source then
  _G.arg[0] = itself
end

local ok = false
local chunk, text = fragment.compile(read(source), read(here .. "runcode_valued"), name)
if chunk then
  ok, text = fragment.run(chunk, name, _G.arg)
end
if not ok then
  io.stderr:write(text, "\n")
  os.exit(1)
end
local file = text and io.open(here .. "value", "wb")
if file then
  file:write(text)
  file:close()
end
