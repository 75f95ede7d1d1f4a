-- A session's variables: its globals, and the outermost locals that session.rs makes each run hand over.
local fragment, own_globals = ...

local M = {}

--- For the name of each outermost local so far, a function that has it as an upvalue, and which one.
---@type table<string, { [1]: function, [2]: integer }>
local locals = {}

---@param holder function
---@param visit fun(name: string, index: integer)
local function each_upvalue(holder, visit)
  for index = 1, debug.getinfo(holder, "u").nups do
    visit(debug.getupvalue(holder, index) --[[@as string]], index)
  end
end

---@param holder function
rawset(_G, "__runcode_keep", function(holder)
  each_upvalue(holder, function(name, index)
    locals[name] = { holder, index }
  end)
end)

--- Compiles code as if it followed the earlier runs in one file: it shares their local variables.
---@param text string
---@param valued string?
---@param name string
---@return function? chunk
---@return string? error
function M.compile(text, valued, name)
  local chunk, problem = fragment.compile(text, valued, name)
  local used, names = {}, {}
  for word in text:gmatch("[%a_\128-\255][%w_\128-\255]*") do
    if locals[word] and not used[word] then
      used[word], names[#names + 1] = locals[word], word
    end
  end
  if not chunk or not next(used) then
    return chunk, problem
  end
  local head = "local " .. table.concat(names, ", ") .. "; return function(...) "
  chunk, problem = fragment.compile(head .. text .. "\nend", valued and head .. valued .. "\nend", name)
  local body = chunk and chunk()
  if body then
    each_upvalue(body, function(word, index)
      -- selene: allow(incorrect_standard_library_use)
      debug.upvaluejoin(body, index, used[word][1], used[word][2])
    end)
  end
  return body, problem
end

--- The globals that the code has set, and its outermost locals.
---@return table<string, any>
function M.all()
  local found = {}
  for name, value in next, _G do
    local is_own = not rawequal(value, own_globals[name]) and name ~= "arg" and name ~= "__runcode_keep"
    if is_own then
      found[name] = value
    end
  end
  for name, place in pairs(locals) do
    found[name] = select(2, debug.getupvalue(place[1], place[2]))
  end
  return found
end

--- Whether the code has given a name, or a member such as `M.a`, a value. No metamethod is called.
---@param path string
---@param known boolean A run has given it, so it counts even as a member of one of Neovim's tables.
---@return boolean
function M.has(path, known)
  local name, members = path:match("^([^.]*)(.*)$")
  local value = rawget(_G, name)
  if locals[name] then
    value = select(2, debug.getupvalue(locals[name][1], locals[name][2]))
  end
  local is_built_in = value ~= nil and (rawequal(value, own_globals[name]) or name == "arg")
  if members == "" then
    return locals[name] ~= nil or (value ~= nil and not is_built_in)
  elseif is_built_in and not known then
    return false
  end
  for member in members:gmatch("[^.]+") do
    if type(value) ~= "table" then
      return false
    end
    value = rawget(value, member)
  end
  return value ~= nil
end

return M
