-- Compiles and runs a fragment of Lua under its own file name and lines. It needs Neovim only to show tables.
local M = {}

local compile = _G.loadstring or load
local unpack = _G.unpack or rawget(table, "unpack")
local own_source = debug.getinfo(1, "S").source
local here = own_source:match("^@(.*[/\\])")

local MAX_LOCALS = 50

--- Functions that stack traces leave out.
---@type table<function, true>
M.hidden = setmetatable({}, { __mode = "k" })
--- What `print` has last printed.
---@type string?
M.printed = nil

--- The globals as they are before any code has run, as that may replace them.
local first_globals, loaded_parts = {}, {}
for name, value in pairs(_G) do
  first_globals[name] = value
end

--- Loads a file of this folder once.
---@param name string
---@param ... any What it gets as `...`.
---@return table
function M.part(name, ...)
  if not loaded_parts[name] then
    local chunk = assert(first_globals.loadfile(here .. name .. ".lua", "t", first_globals))
    loaded_parts[name] = chunk(...)
  end
  return loaded_parts[name]
end

---@return table
function M.tracer()
  return M.part("runcode_tracer", M, M.part("runcode_previews"), here)
end

---@return { n: integer }
local function pack(...)
  return { n = select("#", ...), ... }
end

---@param values { n: integer }
---@param show fun(value: any): string
---@param separator string
---@return string
local function join(values, show, separator)
  local parts = {}
  for index = 1, values.n do
    parts[index] = show(values[index])
  end
  return table.concat(parts, separator)
end

---@param value any
---@return string
local function inspect(value)
  local meta = getmetatable(value)
  if not vim or (type(meta) == "table" and meta.__tostring) then
    return tostring(value)
  end
  return vim.inspect(value)
end

---Lua cuts long file names short in its messages.
---@param message string
---@param name string
---@return string
local function with_whole_name(message, name)
  local short = debug.getinfo(compile("", "@" .. name) --[[@as function]], "S").short_src
  return (message:gsub(short:gsub("%p", "%%%0") .. ":", (name:gsub("%%", "%%%%")) .. ":"))
end

---Sends `print` to stdout, where Neovim would use stderr, and stops buffering.
function M.use_stdout()
  io.stdout:setvbuf("no")
  _G.print = function(...)
    M.printed = join(pack(...), tostring, "\t")
    io.stdout:write(M.printed .. "\n")
  end
  if vim then
    ---@diagnostic disable-next-line: duplicate-set-field
    vim.print = function(...)
      local show = function(value)
        return type(value) == "string" and value or inspect(value)
      end
      M.printed = join(pack(...), show, "\n")
      io.stdout:write(M.printed .. "\n")
      return ...
    end
  end
end

---Lets `require` find modules in these folders, and in their `lua` folders.
---@param folders string[]
function M.enter_project(folders)
  -- A plugin's modules are named from its `lua` folder, wherever that is.
  folders[#folders + 1] = folders[1]:match("^(.*)[/\\]lua[/\\]") or folders[1]:match("^(.*)[/\\]lua$")
  for index = #folders, 1, -1 do
    local patterns = ("@/?.lua;@/?/init.lua;@/lua/?.lua;@/lua/?/init.lua;"):gsub("@", function()
      return folders[index]
    end)
    if not package.path:find(patterns, 1, true) then
      package.path = patterns .. package.path
    end
  end
end

---@param text string The code, padded to its true lines.
---@param valued string? The same code, changed to return its last expression.
---@param name string
---@return function? chunk
---@return string? error
function M.compile(text, valued, name)
  local chunk = valued and compile(valued, "@" .. name)
  if chunk then
    return chunk
  end
  local plain, problem = compile(text, "@" .. name)
  return plain, problem and with_whole_name(problem, name)
end

---The error with the frames between it and this file.
---@param problem any
---@param chunk function
---@return string
local function trace(problem, chunk)
  local message = type(problem) == "string" and problem or inspect(problem):gsub("%s*\n%s*", " ")
  local lines = { message, "stack traceback:" }
  for level = 2, 40 do
    local frame = debug.getinfo(level, "Slnf")
    if not frame or frame.source == own_source then
      break
    end
    local file = frame.source:match("^@(.*)") or frame.short_src
    local place = frame.currentline > 0 and file .. ":" .. frame.currentline or file
    local what = (frame.what == "main" or frame.func == chunk) and "main chunk"
      or "function '" .. (frame.name or "?") .. "'"
    if frame.source:match("[/\\]runcode_%a+%.lua$") then
      -- This frame is a session's interrupt hook, so the frames so far belong to the driver.
      lines = { lines[1], lines[2] }
    elseif not M.hidden[frame.func] then
      lines[#lines + 1] = "\t" .. place .. ": in " .. what
    end
  end
  return table.concat(lines, "\n")
end

--- Records the variables of the innermost function from the file `name` that is running.
---@param name string
local function save_locals(name)
  local level, frame = 1, nil
  repeat
    level = level + 1
    frame = debug.getinfo(level, "Sf")
  until not frame or (frame.source == "@" .. name and not M.hidden[frame.func])
  local previews, records, places = M.part("runcode_previews"), {}, {}
  -- A later variable of a name hides an earlier one. Locals come last, so that they hide upvalues.
  for _, source in ipairs(frame and { { debug.getupvalue, frame.func }, { debug.getlocal, level } } or {}) do
    for index = 1, 255 do
      local variable, value = source[1](source[2], index)
      local is_own = variable and variable:find("^[%a_]") and not variable:find("^__r") and variable ~= "_ENV"
      if is_own and type(value) ~= "function" and (places[variable] or #records < MAX_LOCALS) then
        places[variable] = places[variable] or #records + 1
        records[places[variable]] = previews.record({ variable, type(value), previews.preview(value, 0) })
      end
    end
  end
  local file = assert(io.open(here .. "runcode_locals", "wb"))
  file:write(table.concat(records))
  file:close()
end

---@param chunk function
---@param name string
---@param arguments string[]? What `...` holds.
---@return boolean ok
---@return string? text The error, or else the values if there are any.
function M.run(chunk, name, arguments)
  local values
  local ok, problem = xpcall(function()
    values = pack(chunk(unpack(arguments or {})))
  end, function(thrown)
    pcall(save_locals, name)
    return trace(thrown, chunk)
  end)
  if not ok then
    return false, with_whole_name(tostring(problem), name)
  end
  -- Show nothing for nil, or for the file that `io.write` returns.
  if (values[1] == nil and values[2] == nil and values.n <= 2) or (values.n == 1 and io.type(values[1])) then
    return true, nil
  end
  local shown, text = pcall(join, values, inspect, ", ")
  return true, shown and text or nil
end

return M
