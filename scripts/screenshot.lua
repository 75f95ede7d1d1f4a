-- Makes the README's picture from a real Neovim under tmux: `make screenshot`.
local root = vim.fn.fnamemodify(arg[0], ":p:h:h")
local COLUMNS, ROWS = 100, 26
local socket, project = vim.fn.tempname(), "/tmp/primes"

---@param ... string
---@return string
local function tmux(...)
  local exit = vim.system({ "tmux", "-u", "-f", "/dev/null", "-S", socket, ... }):wait()
  assert(exit.code == 0, exit.stderr)
  return exit.stdout
end

---@param text string
local function see(text)
  local seen = vim.wait(20000, function()
    return tmux("capture-pane", "-p"):find(text, 1, true) ~= nil
  end, 50)
  assert(seen, ("no %q in\n%s"):format(text, tmux("capture-pane", "-p")))
end

---@return string
local function take()
  vim.fn.writefile({
    "def is_prime(n):",
    "    if n < 2:",
    "        raise ValueError(n)",
    "    return all(n % d for d in range(2, n))",
    "",
    "ps = [n for n in range(2, 60) if is_prime(n)]",
    "print(len(ps), 'primes')",
    "ps",
  }, project .. "/primes.py")
  local code = "gaps = [b - a for a, b in zip(ps, ps[1:])]\nmax(gaps)"
  local start = ([[lua
    vim.opt.runtimepath:prepend(%q)
    vim.o.termguicolors, vim.o.number, vim.o.showcmd, vim.o.ruler = true, true, false, false
    vim.keymap.set("n", "Q", function()
      vim.cmd("2resize 4 | 2wincmd w | execute 'normal! Gzb' | wincmd p | echo")
      require("runcode.tools").call("executeCode", { code = %s, session = "default" })
    end)
  ]]):format(root, vim.inspect(code)):gsub("\n", " ")
  local editor =
    { "env", "PATH=/usr/bin:/bin", "XDG_STATE_HOME=" .. socket .. ".state", vim.v.progpath, "--clean", "-n" }
  vim.list_extend(editor, { "--cmd", start, "primes.py" })
  tmux("new-session", "-d", "-x", tostring(COLUMNS), "-y", tostring(ROWS), "-c", project, unpack(editor))
  see("def is_prime")
  tmux("send-keys", ":RunCode! session=default", "Enter")
  see("53, 59]")
  tmux("send-keys", ":RunCode! watch", "Enter")
  see("n=2 | n=3")
  tmux("send-keys", "Q")
  see("refuse")
  return tmux("capture-pane", "-p", "-e", "-N")
end

assert(vim.uv.fs_mkdir(project, tonumber("700", 8)))
local ok, screen = pcall(take)
pcall(tmux, "kill-server")
vim.fn.delete(project, "rf")
assert(ok, screen)
local file = assert(io.open(root .. "/doc/screenshot.svg", "w"))
file:write(dofile(root .. "/scripts/svg.lua")(screen, COLUMNS))
file:close()
