-- Commands and <Plug> maps. Nothing else is loaded until one of them is used.
if vim.g.loaded_runcode then
  return
end
vim.g.loaded_runcode = true

if vim.fn.has("nvim-0.10") == 0 then
  vim.notify("runcode: Neovim 0.10 or newer is needed", vim.log.levels.ERROR)
  return
end

---@param name string
---@return function
local function lazily(name)
  return function(...)
    return require("runcode.commands")[name](...)
  end
end

-- The first prompt has to know when the person last typed. runcode.ui.prompt.focus replaces this listener.
vim.g.runcode_typed_at = vim.v.vim_did_enter == 1 and vim.uv.hrtime() or 0
vim.on_key(function()
  vim.g.runcode_typed_at = vim.uv.hrtime()
end, vim.api.nvim_create_namespace("runcode.focus"))

-- Neovim gives a command only the rows of its range. The typed line is kept to tell `:2,3` from `:'<,'>`, which may
-- select only a part of those rows.
local typed
vim.api.nvim_create_autocmd("CmdlineLeave", {
  group = vim.api.nvim_create_augroup("runcode", {}),
  pattern = ":",
  callback = function()
    typed = not vim.v.event.abort and vim.fn.getcmdline() or nil
  end,
})

-- A |:mksession| file reopens output buffers by name.
vim.api.nvim_create_autocmd("BufReadCmd", {
  group = "runcode",
  pattern = "runcode://*",
  callback = function(event)
    require("runcode.ui.display.split").close_restored(event.buf)
  end,
})

-- A run that was started through none of the entry points still needs its prompt and its display.
vim.api.nvim_create_autocmd("User", {
  group = "runcode",
  pattern = "runcode.unconnected",
  callback = function()
    require("runcode.wiring").connect()
  end,
})

vim.api.nvim_create_user_command("RunCode", function(command)
  local line = typed
  typed = nil
  require("runcode.commands").run_code(vim.tbl_extend("force", command, { typed = line }))
end, { range = true, bang = true, nargs = "*", complete = lazily("complete_code"), desc = "runcode: run code" })

vim.api.nvim_create_user_command(
  "RunCommand",
  lazily("run_command"),
  { bang = true, nargs = "*", complete = lazily("complete_command"), desc = "runcode: run a shell command" }
)

-- If an editor died during an undo, its project is half restored: finish that undo.
vim.schedule(function()
  local unfinished = vim.uv.fs_scandir(vim.fn.stdpath("state") .. "/runcode/trash/unfinished")
  if unfinished and vim.uv.fs_scandir_next(unfinished) then
    require("runcode.wiring").connect()
    require("runcode.commands.undo").finish_interrupted()
  end
end)

-- The maps do not go through :RunCode, which another plugin may have taken.
local function map(mode, name, rhs)
  vim.api.nvim_set_keymap(mode, "<Plug>(runcode-" .. name .. ")", rhs, { noremap = true })
end
local function call(word)
  return ("<Cmd>lua require('runcode.commands').run_code({ range = 0, fargs = { %s } })<CR>"):format(word)
end

for _, mode in ipairs({ "n", "x" }) do
  map(mode, "run", call(""))
  map(mode, "insert", call("'insert'"))
  map(mode, "here", call("'here'"))
  map(mode, "trace", call("'trace'"))
  map(mode, "view", call("'view'"))
  map(mode, "operator", "<Cmd>set operatorfunc=v:lua.require'runcode.commands'.operator<CR>g@")
end
local names =
  "line cell next all above statement function test watch values last again stop list vars toggle prompt errors clear"
for name in names:gmatch("%S+") do
  map("n", name, call("'" .. name .. "'"))
end
