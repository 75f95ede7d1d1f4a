-- Choosing code in a buffer that is past the engine's limit, which must not be read whole.
local t = require("support")

local FILLER = ("x"):rep(79)
local ROWS = 110000

local said, most_read

-- Opens a buffer of `head`, 8.4 MiB of filler and `tail`.
local function open(filetype, head, tail)
  vim.cmd("enew! | setlocal buftype=nofile bufhidden=wipe undolevels=-1")
  local lines = vim.list_extend(vim.list_extend(vim.list_slice(head), vim.fn["repeat"]({ FILLER }, ROWS)), tail)
  vim.api.nvim_buf_set_lines(0, 0, -1, false, lines)
  vim.cmd("noautocmd setlocal filetype=" .. filetype)
end

t.before_each(function()
  t.enter_project()
  require("runcode").setup({ display = "none" })
  local notify, get_lines = vim.notify, vim.api.nvim_buf_get_lines
  said, most_read = nil, 0
  vim.notify = function(text)
    said = text
  end
  vim.api.nvim_buf_get_lines = function(...)
    local lines = get_lines(...)
    most_read = math.max(most_read, #lines)
    return lines
  end
  t.defer(function()
    vim.notify, vim.api.nvim_buf_get_lines = notify, get_lines
    vim.cmd("enew!")
  end)
end)

local function type_keys(keys)
  said = nil
  vim.cmd("silent normal " .. vim.keycode(keys))
end

local function run(keys)
  local before = require("runcode").last()
  type_keys(keys)
  local last = require("runcode").last()
  t.ok(last ~= before, said)
  return last:wait(t.timeout_ms), last.request.origin.line
end

t.test("too much code is refused without being read, however it is chosen", function()
  open("python", { "print(1)" }, {})
  for _, keys in ipairs({
    ":RunCode!<CR>",
    ":%RunCode! line<CR>",
    ":RunCode! cell<CR>",
    ":RunCode! insert<CR>",
    "gg<Plug>(runcode-operator)G",
    "ggvG$<Plug>(runcode-run)",
    "gg<C-v>G$:RunCode!<CR>",
  }) do
    type_keys(keys)
    t.contains(said, "the limit is 8388608: select less", keys)
    t.eq(vim.fn.mode(), "n")
  end
  for _, word in ipairs({ "statement", "function", "test" }) do
    type_keys((":RunCode! %s<CR>"):format(word))
    t.contains(said, "select the code")
  end
  t.ok(most_read < 10, most_read)
end)

t.test("a small part runs at its own line, and says that it takes nothing", function()
  open("sh", { "echo top", "# %%" }, { "# %%", "echo one; echo two", "" })
  for _, case in ipairs({
    { ":1RunCode!<CR>", "top\n", 1 },
    { "G:RunCode! cell<CR>", "one\ntwo\n", ROWS + 4 },
    { "Gk0vt;:RunCode!<CR>", "one\n", ROWS + 4 },
  }) do
    local result, line = run(case[1])
    t.eq({ result.stdout, line }, { case[2], case[3] })
    t.contains(result.warnings[1], "8 MiB")
  end
  t.ok(most_read < 10, most_read)
end)

t.test("a fence runs in a very long document, but never only its start", function()
  open("markdown", { "```sh", "echo start" }, { "```", "```sh", "echo a", "```", "prose", "```sh", "echo b", "```" })
  local result, line = run((":%d<CR>:RunCode! next<CR>"):format(ROWS + 5))
  t.eq({ result.stdout, line, vim.fn.line(".") }, { "a\n", ROWS + 5, ROWS + 9 })
  t.eq(run("V:RunCode!<CR>").stdout, "b\n")
  type_keys("2k:RunCode!<CR>")
  t.contains(said, "not in a code fence")
  type_keys("gg:RunCode!<CR>")
  t.contains(said, "this fence is too long")
  t.ok(most_read < ROWS / 10, most_read)
end)
