-- Runs fragments one after another in one Neovim. src/session.rs describes the pipes.
local here = debug.getinfo(1, "S").source:match("^@(.*/)")
local ffi = require("ffi")
local C, uv = ffi.C, vim.uv

-- The driver uses its own copy of the globals, as the code may replace any of them, such as `type`.
local own_globals = vim.tbl_extend("force", {}, _G)
setfenv(1, own_globals)
local fragment = setfenv(assert(loadfile(here .. "runcode_fragment.lua")), own_globals)()

local MAX_VALUE = 2 ^ 21
--- How long a run waits for its callbacks. A repeating timer would never end.
local LINGER_MS = 2000
local WORK_LEFT_NOTE = "Note: a timer or a process goes on in the session. Wait for it to get its output.\n"
ffi.cdef([[
  void *runcode_freopen(const char *, const char *, void *) asm("freopen");
  int runcode_dup2(int, int) asm("dup2");
  int runcode_fcntl(int, int, ...) asm("fcntl");
  int runcode_close(int) asm("close");
  struct runcode_iovec { void *base; size_t length; };
  struct runcode_msghdr {
    void *name; unsigned name_length;
    struct runcode_iovec *data; size_t data_count;
    void *control; size_t control_length;
    int flags;
  };
  long runcode_recvmsg(int, struct runcode_msghdr *, int) asm("recvmsg");
]])

--- Copies a descriptor, but not for children.
---@param fd integer
---@return integer
local function copy_of(fd)
  local F_DUPFD_CLOEXEC = ffi.os == "OSX" and 67 or 1030
  return C.runcode_fcntl(fd, F_DUPFD_CLOEXEC, ffi.new("int", 3))
end

local control = copy_of(0)
local stopping = fragment.part("runcode_stopping", here)
local callbacks = fragment.part("runcode_callbacks", C, copy_of)
local variables = fragment.part("runcode_variables", fragment, own_globals)

--- Whether the run has nothing to wait for, or has been interrupted.
---@return boolean
local function is_idle()
  return callbacks.is_idle() or stopping.is_interrupted()
end

---@param word string
---@param status integer
---@param value string?
local function reply(word, status, value)
  local shown = value and "=" .. value:sub(1, MAX_VALUE):gsub("%z", "\239\191\189") or ""
  local rest = table.concat({ word, status, uv.cwd() or "", shown, "" }, "\0")
  while #rest > 0 do
    rest = rest:sub(assert(uv.fs_write(control, rest)) + 1)
  end
end

--- Reads from the engine, and adds the descriptors that come along to `passed`.
---@param size integer
---@param passed integer[]
---@return string
local function read(size, passed)
  local EINTR, INT = 4, 4
  -- How many integers a `cmsghdr` takes. Its first is the length of it and its descriptors.
  local header = ffi.os == "OSX" and 3 or 2 + ffi.sizeof("size_t") / INT
  local bytes, done = ffi.new("char[?]", size), 0
  while done < size do
    local attached, data = ffi.new("int[16]"), ffi.new("struct runcode_iovec[1]", { { bytes + done, size - done } })
    -- Some systems declare these lengths as `int`. With padding, the bytes are the same.
    local message = { data = data, data_count = 1, control = attached, control_length = ffi.sizeof(attached) }
    local count = tonumber(C.runcode_recvmsg(control, ffi.new("struct runcode_msghdr", message), 0)) or 0
    if count == 0 or (count < 0 and ffi.errno() ~= EINTR) then
      os.exit(0)
    end
    for index = header, attached[0] / INT - 1 do
      passed[#passed + 1] = attached[index]
    end
    done = done + math.max(count, 0)
  end
  return ffi.string(bytes, size)
end

---@param pipes integer[] Those for stdin, if there is input, and for stdout and stderr. Or none.
local function connect(pipes)
  for index, file in ipairs({ io.stdin, io.stdout, io.stderr }) do
    -- Reopening is the only way to drop the input that C's stream has buffered.
    assert(C.runcode_freopen("/dev/null", index == 1 and "r" or "w", file) ~= nil, "/dev/null can't be opened")
    file:setvbuf(index == 1 and "full" or "no")
    local pipe = pipes[index + #pipes - 3]
    if pipe then
      C.runcode_dup2(pipe, index - 1)
      C.runcode_close(pipe)
    end
  end
  io.input(io.stdin)
  io.output(io.stdout)
end

---@param expression string
---@param text string The query.
---@return boolean ok
---@return string? text
local function look(expression, text)
  local look_module = fragment.part("runcode_look", fragment.part("runcode_previews"))
  local query = vim.split(text, "\31", { plain = true })
  if expression ~= "" then
    local chunk, problem = variables.compile("return " .. expression, nil, "expression")
    if not chunk then
      return false, problem
    end
    look_module.kept[query[2]] = chunk()
  end
  return true, look_module.answer(variables.all(), query)
end

--- Set while a run is traced.
---@type table?
local tracer

---@param fields string[]
---@return boolean ok
---@return string? text
local function evaluate(fields)
  local cwd, name, file, folder, kind, text, valued = unpack(fields, 4, 10)
  if kind == "lua look" then
    return look(text, valued)
  end
  if cwd ~= "" then
    local moved, problem = pcall(vim.api.nvim_set_current_dir, cwd)
    if not moved then
      return false, problem
    end
    uv.os_setenv("PWD", cwd)
  end
  for index = 11, #fields, 2 do
    uv.os_setenv(fields[index], fields[index + 1])
  end
  _G.arg = { [0] = file ~= "" and file or name }
  fragment.enter_project({ folder, uv.cwd() })
  local chunk, problem = variables.compile(text, valued ~= "" and valued or nil, name)
  if not chunk then
    return false, problem
  end
  tracer = kind:find(" traced ") and fragment.tracer()
  local ok, shown = fragment.run(tracer and tracer.start(variables.compile, name) or chunk, name)
  if ok and not is_idle() and not vim.wait(LINGER_MS, is_idle, 5) then
    io.stderr:write(WORK_LEFT_NOTE)
  end
  return ok, shown
end

---@param fields string[]
local function answer(fields)
  local flags = {}
  for index = 3, #fields do
    flags[#flags + 1] = variables.has(fields[index]:sub(2), fields[index]:sub(1, 1) == "1") and "1" or "0"
  end
  reply("has " .. table.concat(flags), 0)
end

--- Waits for the next run's request, and answers those that only ask for names.
---@return string[] fields
---@return integer[] pipes
local function next_run()
  while true do
    local fields, pipes = {}, {}
    for field in (read(tonumber(read(10, pipes)) or 0, pipes) .. "\0"):gmatch("(%Z*)%z") do
      fields[#fields + 1] = field
    end
    if fields[1] ~= "names" then
      return fields, pipes
    end
    answer(fields)
  end
end

fragment.use_stdout()
own_globals.print = _G.print
stopping.install()
callbacks.install()
reply("ready", 0)
while true do
  local fields, pipes = next_run()
  connect(pipes)
  stopping.begin_run()
  callbacks.begin_run()
  reply("started", 0)
  -- The hook may also fire in Neovim's own Lua, on the way to the code.
  local called, ok, text = pcall(evaluate, fields)
  local was_interrupted = stopping.end_run()
  if tracer then
    tracer.finish()
    tracer = nil
  end
  if not (called and ok) then
    io.stderr:write(tostring(called and text or ok), "\n")
  end
  connect({})
  if called and ok then
    reply("done", 0, text)
  else
    reply("done", was_interrupted and 130 or 1)
  end
end
