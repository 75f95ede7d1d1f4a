-- `make demo`. As an init file this opens an example; under `nvim -l` it runs
-- the example and prints the result.
local here = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h")
local root = vim.fn.fnamemodify(here, ":h:h")
vim.opt.runtimepath:prepend(root)

-- Lua runs through Neovim itself, so it needs nothing else installed.
local has_python = vim.fn.executable("python3") == 1
local example = here .. (has_python and "/primes.py" or "/primes.lua")

if not vim.list_contains(vim.v.argv, "-l") then
  vim.o.number = true
  pcall(vim.cmd.helptags, vim.fn.fnameescape(root .. "/doc"))
  vim.api.nvim_create_autocmd("VimEnter", {
    nested = true,
    callback = function()
      vim.cmd.edit(vim.fn.fnameescape(example))
    end,
  })
  return
end

local code = table.concat(vim.fn.readfile(example), "\n")
local run =
  require("runcode").execute_code({ code = code, language = has_python and "python" or "lua", confirm = false })
local result = assert(run:wait())
io.stdout:write(("Ran examples/demo/%s: %s\n"):format(vim.fs.basename(example), result.message or result.status))
io.stdout:write(result.stdout)
io.stderr:write(result.stderr)
if result.status ~= "ok" then
  vim.cmd.cquit()
end
