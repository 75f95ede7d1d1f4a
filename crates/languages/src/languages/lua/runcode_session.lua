-- Runs fragments one after another in one Neovim. src/session.rs describes the pipes.
local here = debug.getinfo(1, "S").source:match("^@(.*/)")
local ffi = require("ffi")
local C, uv = ffi.C, vim.uv

-- The driver uses its own copy of the globals, as the code may replace any of them, such as `type`.
local own_globals = vim.tbl_extend("force", {}, _G)
setfenv(1, own_globals)
local fragment = setfenv(assert(loadfile(here .. "runcode_fragment.lua")), own_globals)()

local SIGINT, MAX_VALUE = 2, 2 ^ 21
--- How long a run waits for its callbacks. A repeating timer would never end.
local LINGER_MS = 2000
local WORK_LEFT_NOTE = "Note: a timer or a process goes on in the session. Wait for it to get its output.\n"
local SETHOOK = "int lua_sethook(void *, void *, int, int);"
ffi.cdef(SETHOOK .. [[
  void *lua_gethook(void *);
  void *runcode_freopen(const char *, const char *, void *) asm("freopen");
  void *runcode_signal(int, void *) asm("signal");
  int runcode_siginterrupt(int, int) asm("siginterrupt");
  int runcode_getpid(void) asm("getpid");
  int runcode_poll(void *, unsigned long, int) asm("poll");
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
  extern char runcode_got_int[1] asm("got_int");
]])

--- Copies a descriptor, but not for children.
---@param fd integer
---@return integer
local function copy_of(fd)
  local F_DUPFD_CLOEXEC = ffi.os == "OSX" and 67 or 1030
  return C.runcode_fcntl(fd, F_DUPFD_CLOEXEC, ffi.new("int", 3))
end

local control = copy_of(0)
local interrupts = assert(uv.fs_open(here .. "runcode_interrupts", "r", 0))

--- The run's number, and the number in the last interrupt, which another thread writes.
local serial, interrupted = 0, ffi.new("int[1]", -1)
--- Neovim's flag for CTRL-C, which ends Vimscript and `system()`. Some builds don't export it.
local has_got_int, got_int = pcall(function()
  return C.runcode_got_int
end)
got_int = has_got_int and got_int or ffi.new("char[1]")
local any_state = coroutine.create(print)
local state = ffi.cast("void *", tonumber(tostring(any_state):match("0x%x+")))

--- Raises an interrupt. It runs before each instruction, so a `pcall` can't swallow the error.
local function hook()
  if interrupted[0] ~= serial then
    C.lua_sethook(state, nil, 0, 0)
  elseif debug.getinfo(2, "S").source:sub(2, #here + 1) ~= here then
    error("interrupted", 0)
  end
end

--- Runs on a thread of its own. `lua_sethook` is the one call that is safe from there.
---@param pipe integer
---@param declaration string
---@param addresses string
---@param wake uv.uv_async_t
local function watch(pipe, declaration, addresses, wake)
  local foreign = require("ffi")
  foreign.cdef(declaration)
  local pointers = foreign.new("void *[4]")
  foreign.copy(pointers, addresses, #addresses)
  repeat
    local byte, _, problem = vim.uv.fs_read(pipe, 1)
    if byte and #byte == 1 then
      local last = foreign.cast("int *", pointers[0])
      -- Set `got_int` only on a second interrupt, as inside `vim.wait` it would end Neovim.
      foreign.cast("char *", pointers[3])[0] = last[0] == byte:byte() and 1 or 0
      last[0] = byte:byte()
      local every_instruction = 8
      foreign.C.lua_sethook(pointers[1], pointers[2], every_instruction, 1)
      wake:send()
    end
  until byte == "" or (problem and problem ~= "EINTR")
end

local function allow_interrupts()
  -- JIT-compiled loops never call a hook.
  jit.off()
  jit.flush()
  -- A handler that does nothing, but ends a blocking call. Children would inherit SIG_IGN.
  C.runcode_signal(SIGINT, C.runcode_getpid)
  C.runcode_siginterrupt(SIGINT, 1)
  debug.sethook(hook, "", 2 ^ 30)
  local pointers = ffi.new("void *[4]", interrupted, state, C.lua_gethook(state), got_int)
  local addresses = ffi.string(pointers, ffi.sizeof(pointers) --[[@as integer]])

  -- `vim.wait` and `uv.sleep` run no Lua while they wait, so the hook could not stop them.
  local wait = vim.wait
  local function stopped()
    return interrupted[0] == serial
  end
  rawset(vim, "wait", function(ms, condition, ...)
    return wait(ms, condition or stopped, ...)
  end)
  rawset(uv, "sleep", function(ms)
    local deadline = uv.hrtime() / 1e6 + ms
    while ms > 0 and not stopped() do
      C.runcode_poll(nil, 0, math.min(math.ceil(ms), 100))
      ms = deadline - uv.hrtime() / 1e6
    end
  end)
  own_globals.wake = uv.new_async(stopped)
  ---@diagnostic disable-next-line: param-type-mismatch
  return uv.new_thread(watch, interrupts, SETHOOK, addresses, own_globals.wake)
end

--- What the current run waits for, each with a test of whether it is still to come.
---@type table<any, fun(work: any): boolean?>
local pending = {}
--- The `pending` of the run that the running code descends from.
local owner = pending

---@return integer[]
local function copy_streams()
  return { copy_of(1), copy_of(2) }
end

local idle_streams = copy_streams()

--- Wraps a callback so that, if it fires during a later run, its output does not go to that run.
---@generic T
---@param callback T
---@return T
local function owned(callback)
  local run = owner
  if not vim.is_callable(callback) then
    return callback
  end
  return function(...)
    local outer, streams = owner, run ~= pending and copy_streams() or {}
    for fd in ipairs(streams) do
      C.runcode_dup2(idle_streams[fd], fd)
    end
    owner = run
    local ok, problem = pcall(callback, ...)
    owner = outer
    if not ok then
      io.stderr:write(tostring(problem), "\n")
    end
    for fd, copy in ipairs(streams) do
      C.runcode_dup2(copy, fd)
      C.runcode_close(copy)
    end
  end
end

--- Like `owned`, for a callback that is called once. The run waits for that.
---@param callback any
local function awaited(callback)
  if not vim.is_callable(callback) then
    return callback
  end
  local run, call = owner, owned(callback)
  run[call] = vim.is_callable
  return function(...)
    run[call] = nil
    call(...)
  end
end

local function follow_callbacks()
  local schedule, system, timer = vim.schedule, vim.system, assert(uv.new_timer())
  local methods, start = getmetatable(timer).__index, timer.start
  timer:close()
  rawset(vim, "schedule", function(callback)
    return schedule(awaited(callback))
  end)
  rawset(vim, "system", function(command, options, on_exit)
    if type(options) == "function" then
      options, on_exit = nil, options
    end
    options = options
      and vim.tbl_extend("force", options, { stdout = owned(options.stdout), stderr = owned(options.stderr) })
    return system(command, options, awaited(on_exit))
  end)
  function methods.start(self, timeout, interval, callback)
    owner[self] = function()
      return not self:is_closing() and self:is_active()
    end
    return start(self, timeout, interval, owned(callback))
  end
end

--- Whether the run has nothing to wait for, or has been interrupted.
---@return boolean
local function is_idle()
  for work, is_to_come in pairs(pending) do
    if is_to_come(work) then
      return interrupted[0] == serial
    end
  end
  return true
end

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
local function compile(text, valued, name)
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

--- The globals that the code has set, and its outermost locals.
---@return table<string, any>
local function variables()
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

---@param expression string
---@param text string The query.
---@return boolean ok
---@return string? text
local function look(expression, text)
  local look_module = fragment.part("runcode_look", fragment.part("runcode_previews"))
  local query = vim.split(text, "\31", { plain = true })
  if expression ~= "" then
    local chunk, problem = compile("return " .. expression, nil, "expression")
    if not chunk then
      return false, problem
    end
    look_module.kept[query[2]] = chunk()
  end
  return true, look_module.answer(variables(), query)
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
  local chunk, problem = compile(text, valued ~= "" and valued or nil, name)
  if not chunk then
    return false, problem
  end
  tracer = kind:find(" traced ") and fragment.tracer()
  local ok, shown = fragment.run(tracer and tracer.start(compile, name) or chunk, name)
  if ok and not is_idle() and not vim.wait(LINGER_MS, is_idle, 5) then
    io.stderr:write(WORK_LEFT_NOTE)
  end
  return ok, shown
end

--- Whether the code has given a name, or a member such as `M.a`, a value. No metamethod is called.
---@param path string
---@param known boolean A run has given it, so it counts even as a member of one of Neovim's tables.
---@return boolean
local function has(path, known)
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

---@param fields string[]
local function answer(fields)
  local flags = {}
  for index = 3, #fields do
    flags[#flags + 1] = has(fields[index]:sub(2), fields[index]:sub(1, 1) == "1") and "1" or "0"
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
own_globals.watcher = allow_interrupts()
follow_callbacks()
reply("ready", 0)
while true do
  local fields, pipes = next_run()
  connect(pipes)
  debug.sethook(hook, "", 2 ^ 30)
  C.lua_sethook(state, nil, 0, 0)
  serial, interrupted[0] = (serial + 1) % 256, -1
  got_int[0], pending = 0, {}
  owner = pending
  reply("started", 0)
  -- The hook may also fire in Neovim's own Lua, on the way to the code.
  local called, ok, text = pcall(evaluate, fields)
  local was_interrupted = interrupted[0] == serial
  serial = serial + 256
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
