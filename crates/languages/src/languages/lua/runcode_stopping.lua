-- Interrupts a session's run, whatever its code is doing.
local here = ...
local ffi = require("ffi")
local C, uv = ffi.C, vim.uv

local M = {}

local SIGINT = 2
local SETHOOK = "int lua_sethook(void *, void *, int, int);"
ffi.cdef(SETHOOK .. [[
  void *lua_gethook(void *);
  void *runcode_signal(int, void *) asm("signal");
  int runcode_siginterrupt(int, int) asm("siginterrupt");
  int runcode_getpid(void) asm("getpid");
  int runcode_poll(void *, unsigned long, int) asm("poll");
  extern char runcode_got_int[1] asm("got_int");
]])

local interrupts = assert(uv.fs_open(here .. "runcode_interrupts", "r", 0))

--- The run's number, and the number in the last interrupt, which another thread writes.
local serial, interrupted = 0, ffi.new("int[1]", -1)
--- Neovim's flag for CTRL-C, which ends Vimscript and `system()`. Some builds don't export it.
local has_got_int, got_int = pcall(function()
  return C.runcode_got_int
end)
got_int = has_got_int and got_int or ffi.new("char[1]")
--- `state` points into this, so it must never be collected.
M.any_state = coroutine.create(print)
local state = ffi.cast("void *", tonumber(tostring(M.any_state):match("0x%x+")))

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

---@return boolean
function M.is_interrupted()
  return interrupted[0] == serial
end

function M.install()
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
  rawset(vim, "wait", function(ms, condition, ...)
    return wait(ms, condition or M.is_interrupted, ...)
  end)
  rawset(uv, "sleep", function(ms)
    local deadline = uv.hrtime() / 1e6 + ms
    while ms > 0 and not M.is_interrupted() do
      C.runcode_poll(nil, 0, math.min(math.ceil(ms), 100))
      ms = deadline - uv.hrtime() / 1e6
    end
  end)
  -- These two are kept, so that they are not collected.
  M.wake = uv.new_async(M.is_interrupted)
  ---@diagnostic disable-next-line: param-type-mismatch
  M.watcher = uv.new_thread(watch, interrupts, SETHOOK, addresses, M.wake)
end

function M.begin_run()
  debug.sethook(hook, "", 2 ^ 30)
  C.lua_sethook(state, nil, 0, 0)
  serial, interrupted[0] = (serial + 1) % 256, -1
  got_int[0] = 0
end

--- After this no interrupt is for the run. Says whether one was.
---@return boolean
function M.end_run()
  local was_interrupted = M.is_interrupted()
  serial = serial + 256
  return was_interrupted
end

return M
