-- Sources the file that the first argument names. The second is the buffer's folder, and the others
-- become `g:args`. The first error ends it.
local file, folder = _G.arg[1], _G.arg[2]

-- Neovim writes `:echo` to stderr, so that leads to stdout until the end.
local has_ffi, ffi = pcall(require, "ffi")
local stderr
if has_ffi and ffi.os ~= "Windows" then
  ffi.cdef("int dup(int); int dup2(int, int);")
  stderr = ffi.C.dup(2)
  ffi.C.dup2(1, 2)
end

-- A plugin's `autoload` folder is beside its `plugin` folder.
vim.opt.runtimepath:prepend({ folder:match("^(.*)/autoload%f[/%z]") or vim.fs.dirname(folder), folder })
vim.g.args = vim.list_slice(_G.arg, 3)

vim.g.runcode_file = file
vim.cmd([[
  try
    execute 'source' fnameescape(remove(g:, 'runcode_file'))
  catch
    let g:runcode_error = [v:exception, v:throwpoint]
  endtry
  if screencol() > 1 | echo '' | endif
]])

local problem = vim.g.runcode_error
if problem then
  if stderr then
    ffi.C.dup2(stderr, 2)
  end
  local message, place = problem[1], problem[2]
  local _, name_end = place:find(file, 1, true)
  local line = name_end and place:match("^%D+(%d+)", name_end + 1)
  local where = line and ("%s:%s: "):format(file, line) or ""
  io.stderr:write(where, (message:gsub("^Vim%b():", ""):gsub("^Vim:", "")), "\n")
  os.exit(1)
end
