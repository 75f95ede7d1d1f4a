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

if read(here .. "runcode_standby") then
  fragment.tracer()
  assert(io.stdin:read(1), "no code came")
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
local tracer = chunk and read(here .. "runcode_trace") and fragment.tracer()
if tracer then
  chunk = tracer.start(fragment.compile, name) or chunk
  tracer.finish_at_exit()
end
if chunk then
  ok, text = fragment.run(chunk, name, _G.arg)
end
if tracer then
  tracer.finish()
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
