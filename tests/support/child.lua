-- A child editor with a real TUI. It runs in a terminal buffer of this Neovim, which gives the keyboard and the
-- screen, and listens on a socket, which gives Lua evaluation. It is stopped when the test ends.
local t = require("support")

local Child = {}
Child.__index = Child

-- Escape goes in its unambiguous form, or the key after it would be read as Alt.
local KEYS = {
  cr = "\r",
  nl = "\n",
  esc = "\27[27u",
  tab = "\t",
  bs = "\127",
  space = " ",
  lt = "<",
  bar = "|",
  up = "\27[A",
  down = "\27[B",
  right = "\27[C",
  left = "\27[D",
  pageup = "\27[5~",
  pagedown = "\27[6~",
  f2 = "\27OQ",
  f5 = "\27[15~",
}

local function encode(keys)
  return (
    keys:gsub("<([^<>]+)>", function(name)
      local control = name:match("^[Cc]%-(.)$")
      return control and string.char(control:upper():byte() % 32) or KEYS[name:lower()]
    end)
  )
end

-- Requests go as notifications, and so do the replies: a child that is stuck cannot hang the test.
local EVALUATE = [[
  local channel, id, code, args = ...
  local reply = { xpcall(function()
    return (loadstring("return " .. code) or assert(loadstring(code)))(unpack(args))
  end, debug.traceback) }
  local function send(ok, value)
    vim.rpcnotify(channel, "nvim_exec_lua", "require('support.child').receive(...)", { id, ok, value })
  end
  if not pcall(send, reply[1], reply[2]) then
    send(false, "the value cannot be sent: " .. vim.inspect(reply[2]))
  end
]]
local replies, last_request = {}, 0

function Child.receive(id, ok, value)
  if value == vim.NIL then
    value = nil
  end
  replies[id] = { ok = ok, value = value }
end

-- Options: cwd (default: an empty project), args, env, columns (100), lines (30), setup (options for setup()),
-- init (Lua to run before plugins load), plugin = false (leave this checkout off the runtime path).
function Child.start(opts)
  local self = setmetatable({ cwd = opts.cwd or t.project(), address = vim.fn.tempname() }, Child)
  local init = {
    "vim.o.swapfile = false; vim.o.shortmess = vim.o.shortmess .. 'I'",
    -- Some builds of Neovim 0.10 lack the parser that their own ftplugin for Lua starts.
    "if not vim.api.nvim_get_runtime_file('parser/lua.*', false)[1] then vim.treesitter.start = function() end end",
    opts.plugin == false and "" or ("vim.opt.runtimepath:prepend(%q)"):format(t.root),
    opts.init or "",
    opts.setup and ("require('runcode').setup(%s)"):format(vim.inspect(opts.setup)) or "",
  }
  local init_file = vim.fn.tempname() .. ".lua"
  t.write(init_file, table.concat(init, "\n"))
  local argv = { vim.v.progpath, "--clean", "--listen", self.address, "--cmd", "luafile " .. init_file }
  vim.list_extend(argv, opts.args or {})

  vim.o.columns, vim.o.lines = 300, 120
  self.buffer = vim.api.nvim_create_buf(false, true)
  self.window = vim.api.nvim_open_win(self.buffer, false, {
    relative = "editor",
    row = 0,
    col = 0,
    width = opts.columns or 100,
    height = opts.lines or 30,
    style = "minimal",
  })
  vim.api.nvim_win_call(self.window, function()
    local has_term_option = vim.fn.has("nvim-0.11") == 1
    self.job = vim.fn[has_term_option and "jobstart" or "termopen"](argv, {
      term = has_term_option or nil,
      cwd = self.cwd,
      env = vim.tbl_extend("force", { NVIM = "" }, opts.env or {}),
      on_exit = function(_, code)
        self.exit_code = code
      end,
    })
  end)
  t.defer(function()
    self:stop()
  end)

  self:wait_for(function()
    local ok, channel = pcall(vim.fn.sockconnect, "pipe", self.address, { rpc = true })
    self.channel = ok and channel > 0 and channel or nil
    return self.channel
  end, "the child's socket")
  self.own_channel = vim.rpcrequest(self.channel, "nvim_get_api_info")[1]
  self:wait("vim.v.vim_did_enter == 1 and #vim.api.nvim_list_uis() > 0")
  self.pid = self:lua("vim.fn.getpid()")
  self:wait_for(function()
    return self:screen():find("%S")
  end, "the first screen")
  return self
end

-- Types keys, in Vim's notation, in one burst.
function Child:type(keys)
  vim.api.nvim_chan_send(self.job, encode(keys))
end

-- Pastes text as a terminal does.
function Child:paste(text)
  vim.api.nvim_chan_send(self.job, "\27[200~" .. text .. "\27[201~")
end

-- The screen's rows, without trailing blanks.
function Child:rows()
  local rows = vim.api.nvim_buf_get_lines(self.buffer, -1 - vim.api.nvim_win_get_height(self.window), -1, false)
  return vim.tbl_map(function(row)
    return (row:gsub(" +$", ""))
  end, rows)
end

function Child:screen()
  return table.concat(self:rows(), "\n")
end

-- As t.wait_for, and a failure shows the screen.
function Child:wait_for(condition, what)
  return t.wait_for(condition, function()
    return ("%s. The screen:\n%s"):format(what or "a condition", self:screen())
  end)
end

-- Waits until the screen shows this plain text, and returns the screen.
function Child:see(text)
  return self:wait_for(function()
    local screen = self:screen()
    return screen:find(text, 1, true) and screen
  end, ("%q"):format(text))
end

-- Waits until the screen no longer shows this plain text.
function Child:gone(text)
  self:wait_for(function()
    return not self:screen():find(text, 1, true)
  end, ("%q to go"):format(text))
end

-- Evaluates a Lua expression or chunk in the child, with arguments as `...`, and returns its value.
function Child:lua(code, ...)
  last_request = last_request + 1
  local id = last_request
  vim.rpcnotify(self.channel, "nvim_exec_lua", EVALUATE, { self.own_channel, id, code, { ... } })
  vim.wait(t.timeout_ms, function()
    return replies[id] ~= nil or self.exit_code ~= nil
  end, 2)
  local reply = replies[id]
  replies[id] = nil
  if not reply then
    local state = self.exit_code and "exited with " .. self.exit_code or "did not answer"
    error(("the child %s: %s\n%s"):format(state, code, self:screen()), 2)
  elseif not reply.ok then
    error("in the child: " .. tostring(reply.value), 2)
  end
  return reply.value
end

-- Waits until a Lua expression or chunk gives a true value in the child, and returns that.
function Child:wait(code, ...)
  local args = { ... }
  return self:wait_for(function()
    return self:lua(code, unpack(args))
  end, code)
end

function Child:cmd(command)
  self:lua("vim.cmd((...))", command)
end

-- The current buffer's lines.
function Child:lines()
  return self:lua("vim.api.nvim_buf_get_lines(0, 0, -1, false)")
end

-- Works also while the child waits for a key.
function Child:mode()
  return vim.rpcrequest(self.channel, "nvim_get_mode").mode
end

function Child:wait_mode(mode)
  self:wait_for(function()
    return self:mode() == mode
  end, "mode " .. mode)
end

function Child:resize(columns, lines)
  vim.api.nvim_win_set_config(self.window, { width = columns, height = lines })
  vim.fn.jobresize(self.job, columns, lines)
  self:wait(("vim.o.columns == %d and vim.o.lines == %d"):format(columns, lines))
end

-- Waits until the child has exited, and returns its exit code.
function Child:wait_exit()
  return self:wait_for(function()
    return self.exit_code
  end, "the child to exit")
end

function Child:stop()
  if not self.exit_code then
    pcall(vim.rpcnotify, self.channel, "nvim_input", "<C-\\><C-n>")
    pcall(vim.rpcnotify, self.channel, "nvim_command", "qall!")
    if vim.fn.jobwait({ self.job }, 5000)[1] == -1 then
      vim.fn.jobstop(self.job)
      if self.pid and t.alive(self.pid) then
        vim.uv.kill(self.pid, "sigkill")
      end
    end
  end
  pcall(vim.fn.chanclose, self.channel)
  pcall(vim.api.nvim_win_close, self.window, true)
  pcall(vim.api.nvim_buf_delete, self.buffer, { force = true })
end

return Child
