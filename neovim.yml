# The globals that selene may assume: Lua 5.1, and what LuaJIT and Neovim add.
# lua-language-server checks how they are used.
base: lua51
globals:
  bit: { any: true }
  error: { any: true }
  io.stderr: { any: true }
  io.stdin: { any: true }
  io.stdout: { any: true }
  jit: { any: true }
  load: { any: true }
  os.exit: { any: true }
  package: { any: true }
  vim: { any: true }
  xpcall: { any: true }
