local editor = require("support.editor")
local t = require("support")

local state, path

t.before_each(function()
  state = t.project()
  path = state .. "/nvim/runcode/history.jsonl"
end)

-- An editor whose vim.ui.select keeps the labels, and picks the entry numbered `_G.pick`.
local function start(opts)
  return t.child(vim.tbl_extend("force", {
    env = { XDG_STATE_HOME = state },
    init = [[
      function vim.ui.select(items, opts, on_choice)
        _G.labels = vim.tbl_map(opts.format_item, items)
        on_choice(items[_G.pick or 1])
      end
    ]],
  }, opts or {}))
end

local function run(child, request)
  request = vim.tbl_extend("keep", request, { confirm = false })
  return child:lua(
    "require('runcode')[...](select(2, ...)):wait()",
    request.code and "execute_code" or "execute_command",
    request
  )
end

-- The file's entries once the editor has quit.
local function entries(child)
  child:stop()
  return vim.tbl_map(vim.json.decode, vim.fn.readfile(path))
end

t.test("records who, what, the verdict and the outcome, and no output, input or values", function()
  local child = start({ setup = { deny = { "touch" } } })
  run(child, { command = "cat; echo $A $((6 * 7))x; exit 3", stdin = "typed", env = { A = "valued" } })
  run(child, { command = "touch made" })
  run(child, { command = "true", dry_run = true })
  local id = editor.agent(child, "echo hi")
  editor.ready(child)
  child:type("n")
  editor.ended(child, id - 1)
  local found = vim.tbl_map(function(entry)
    return { entry.version, entry.caller, entry.text, entry.verdict, entry.status, entry.exit_code }
  end, entries(child))
  t.eq(found, {
    { 1, "user", "cat; echo $A $((6 * 7))x; exit 3", "ask", "failed", 3 },
    { 1, "user", "touch made", "deny", "denied" },
    { 1, "agent", "echo hi", "ask", "denied" },
  })
  for _, private in ipairs({ "typed", "valued", "42x" }) do
    t.lacks(t.read(path), private)
  end
  t.eq(vim.fn.getfperm(path), "rw-------")
end)

t.test("a later editor replays an entry through the prompt and today's rules", function()
  local cwd = t.project({ ["sub/a"] = "" })
  local first = start({ cwd = cwd })
  run(first, { code = "import os\nprint(os.listdir())", cwd = "sub" })
  run(first, { command = "echo hi" })
  first:stop()

  local child = start({ cwd = cwd, setup = { deny = { "echo" } } })
  child:lua("_G.pick = 2")
  child:type(":RunCode history<CR>")
  editor.ready(child)
  local labels = child:lua("_G.labels")
  t.matches(labels[1], "user +ok +%$ echo hi$")
  t.matches(labels[2], "python: import os ⏎ print")
  child:type("y")
  t.eq(editor.ended(child).stdout, "['a']\n")
  t.eq(editor.run(child, ":RunCode! history<CR>").status, "denied")
  editor.calm(child)
end)

t.test("Claude's request is replayed as Claude's", function()
  local child = start({ setup = { confirm = { user = "never" } } })
  editor.agent(child, "echo hi")
  editor.ready(child)
  child:type("n")
  local refused = editor.ended(child)
  child:gone("n refuse")
  child:type(":RunCode! history<CR>")
  editor.ready(child)
  child:type("y")
  t.eq(editor.ended(child, refused.id).stdout, "hi\n")
  t.eq(entries(child)[2].caller, "agent")
end)

t.test("a replay that differs from the request always asks", function()
  local child = start({ setup = { confirm = { user = "never" } } })
  run(child, { command = "echo [$A]", env = { A = "1" } })
  child:type(":RunCode! history<CR>")
  editor.ready(child)
  t.contains(child:lua("vim.fn.execute('messages')"), "replaying without A")
end)

t.test("a selection is replayed with its file's imports", function()
  local child = start({ cwd = t.project({ ["a.py"] = "import math\nprint(math.floor(42.5))\n" }), args = { "a.py" } })
  t.eq(editor.run(child, ":2RunCode!<CR>").stdout, "42\n")
  t.eq(editor.run(child, ":RunCode! history<CR>").stdout, "42\n")
end)

t.test("a request for a target is replayed in its folder over there", function()
  local far = t.project({ ["work/there"] = "" })
  local child = start({ setup = { targets = { box = { exec = { "sh", "-c", 'cd "$0" && exec sh', far, "sh" } } } } })
  for _, case in ipairs({ { "", "work\n" }, { "work", "there\n" } }) do
    run(child, { command = "ls", target = "box", cwd = case[1] })
    t.eq(editor.run(child, ":RunCode! history<CR>").stdout, case[2])
    t.matches(child:lua("_G.labels")[1], "ok +box %$ ls$")
  end
end)

t.test("code for a kernel is replayed in the kernel's language", function()
  local data = t.project({ ["kernels/r/kernel.json"] = '{"argv":["false"],"display_name":"R","language":"R"}' })
  local child = start({ env = { XDG_STATE_HOME = state, JUPYTER_DATA_DIR = data } })
  run(child, { code = "x <- 1", kernel = "r" })
  child:type(":RunCode history<CR>")
  t.contains(editor.ready(child), "asked to run r")
  t.matches(child:lua("_G.labels")[1], " r: x <%- 1$")
end)

t.test("a secret is masked, and its entry can't be replayed", function()
  local child = start()
  run(child, { command = "API_TOKEN=hunter2 true" })
  child:type(":RunCode! history<CR>")
  child:see("can't be replayed")
  t.eq(#entries(child), 1)
  t.eq(entries(child)[1].text, "API_TOKEN=*** true")
end)

t.test("it keeps max_entries", function()
  local child = start({ setup = { history = { max_entries = 3 } } })
  for count = 1, 5 do
    run(child, { command = "echo " .. count })
  end
  t.eq({ #entries(child), entries(child)[1].text }, { 3, "echo 3" })
end)

t.test("it can be turned off", function()
  local child = start({ setup = { history = { enabled = false } } })
  run(child, { command = "true" })
  child:type(":RunCode history<CR>")
  child:see("turned off")
  child:stop()
  t.eq(t.read(path), nil)
end)

t.test("a replay has the snapshot, the timeout, the display and the input of its request", function()
  local child = start()
  for _, case in ipairs({
    { command = "true", snapshot = true, timeout_ms = 7000, display = "inline", stdin = true },
    { code = "cat", language = "sh", snapshot = false, display = "scratch" },
  }) do
    run(child, case)
    local result, request = editor.run(child, ":RunCode! history<CR>")
    for _, name in ipairs({ "snapshot", "timeout_ms", "display", "stdin" }) do
      t.eq(request[name], case[name], name)
    end
    t.eq(result.changed_files ~= nil, case.snapshot)
  end
end)

t.test("a control character in any field spoils no label", function()
  local lines = {}
  for _, odd in ipairs({ "a\0b", "a\nb\27[2J\r%s" }) do
    local fields = { text = odd, language = odd, kernel = odd, target = odd, root = odd, cwd = odd, file = odd }
    for name, value in pairs(vim.tbl_extend("error", fields, { call = odd, args = { odd }, time = 2 ^ 40 })) do
      local entry =
        { version = 1, time = 1, caller = "user", kind = "code", text = "1", root = "/", cwd = "/", status = "ok" }
      entry.timeout_ms = #lines
      lines[#lines + 1] = vim.json.encode(vim.tbl_extend("force", entry, { [name] = value }))
    end
  end
  t.write(path, table.concat(lines, "\n") .. "\n")
  local child = start()
  child:lua("_G.pick = 0")
  child:type(":RunCode history all<CR>")
  local labels = child:wait("_G.labels")
  t.eq({ #labels, table.concat(labels):find("%c") }, { #lines })
  editor.calm(child)
end)

t.test("a password that is piped or given as input is not kept", function()
  local child = start({ setup = { deny = { "docker" } } })
  run(child, { command = "echo hunter2 | docker login --password-stdin" })
  run(child, { command = "docker login --password-stdin", stdin = "hunter2" })
  t.eq(entries(child)[1].text, "echo *** | docker login --password-stdin")
  t.lacks(t.read(path), "hunter2")
end)

t.test("it lists this project's requests, each once, and with `all` the others after them", function()
  local cwd = t.project()
  for _, visit in ipairs({ { cwd, "echo a", "echo b", "echo a" }, { t.project(), "echo other" } }) do
    local earlier = start({ cwd = visit[1] })
    for index = 2, #visit do
      run(earlier, { command = visit[index] })
    end
    earlier:stop()
  end
  local child = start({ cwd = cwd })
  local function listed(command)
    child:lua("_G.pick = 99")
    child:cmd(command)
    return vim.tbl_map(function(label)
      return label:match("echo (%a+)")
    end, child:lua("_G.labels"))
  end
  t.eq(listed("RunCode history"), { "a", "b" })
  t.eq(listed("RunCode history all"), { "a", "b", "other" })
end)
