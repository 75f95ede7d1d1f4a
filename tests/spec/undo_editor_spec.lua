-- Undo with buffers, commands, tool calls and every kind of run.
local t = require("support")
local u = require("support.undo")
local runcode = require("runcode")

local function edit(name)
  vim.cmd.edit(name)
  local buffer = vim.api.nvim_get_current_buf()
  t.defer(function()
    vim.api.nvim_buf_delete(buffer, { force = true })
  end)
  return function()
    return vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
  end
end

t.test("buffers follow the run and its undo, and a modified one stops that", function()
  u.project({ a = "old\n" }, "ln -s a alias")
  local lines = edit("alias")
  local id = u.run("echo new >a").id
  t.eq(lines(), { "new" })
  vim.fn.setline(1, "typed")
  u.refuses(id, "the buffer of a is modified")
  vim.cmd("silent edit!")
  runcode.undo(id)
  t.eq(lines(), { "old" })
end)

t.test("an empty buffer follows its file, however short", function()
  u.project({ empty = "" })
  local empty, new = edit("empty"), edit("new")
  u.run("echo 1 >empty; printf 2 >new")
  t.eq({ empty(), new() }, { { "1" }, { "2" } })
end)

t.test("what the person saves during a run stays", function()
  u.project({ mine = "old\n" })
  local run = u.start("touch made; read -r _", { stdin = true })
  t.wait_for(function()
    return run.pid
  end)
  edit("mine")
  vim.fn.setline(1, "saved")
  vim.cmd("silent write")
  run:write("\n")
  t.eq(t.ok(run:wait(t.timeout_ms)).changed_files, { "made", "mine" })
  t.eq({ runcode.undo(run.id), t.read("mine") }, { { "made" }, "saved\n" })
end)

t.test("a session's runs keep their order, and each has only its own changes", function()
  u.project()
  local runs = {}
  for index = 1, 12 do
    local command = ("sleep 0.01; n=${n}%d,; touch f%d; echo $n"):format(index, index)
    runs[index] = u.start(command, { session = "undo", snapshot = index % 3 == 1 })
  end
  t.defer(function()
    require("runcode.runs").reset()
  end)
  t.eq(t.ok(runs[12]:wait(t.timeout_ms)).stdout, "1,2,3,4,5,6,7,8,9,10,11,12,\n")
  for index, run in ipairs(runs) do
    t.eq({ run.result.changed_files, run.result.warnings }, { index % 3 == 1 and { "f" .. index } or nil })
  end
end)

t.test("covers scripts, code and the sandbox, which can't see the store", function()
  t.need("python3", "bwrap")
  u.project()
  local function changed(call, request)
    local run = runcode[call](vim.tbl_extend("error", request, { snapshot = true, confirm = false }))
    return t.ok(run:wait(t.timeout_ms)).changed_files
  end
  t.eq(changed("execute_script", { script = "touch a\ntouch b\nfalse" }), { "a", "b" })
  t.eq(changed("execute_code", { code = "open('c', 'w')" }), { "c" })
  runcode.setup({ sandbox = { writable = { vim.fs.dirname(vim.fn.stdpath("state")) } } })
  local result =
    u.run('touch d; find "$S" -name HEAD || true', { sandbox = true, env = { S = vim.fn.stdpath("state") } })
  t.eq({ result.changed_files, result.stdout }, { { "d" }, "" })
end)

t.test("covers a kernel's runs", function()
  local python = require("support.sessions").full_python()
  t.setenv("JUPYTER_PATH", vim.fs.dirname(vim.fs.dirname(python)) .. "/share/jupyter")
  t.setenv("IPYTHONDIR", t.project())
  u.project()
  t.defer(require("runcode.runs").reset)
  local runs = vim.tbl_map(function(name)
    local code = ("open('%s', 'w').close()"):format(name)
    return runcode.execute_code({ code = code, kernel = "python3", snapshot = true, confirm = false })
  end, { "a", "b" })
  t.eq(t.ok(runs[2]:wait(2 * t.timeout_ms)).changed_files, { "b" })
  t.eq({ runcode.undo(runs[1].id), vim.fn.readdir(".") }, { { "a" }, { "b" } })
end)

t.test("the option gives every tool call a snapshot, in the background too", function()
  u.project({ a = "a" })
  runcode.setup({ snapshot = { agent = true }, confirm = { agent = "never" }, display = "none" })
  local call = require("support.runs").call
  t.eq(call("executeCommand", { command = "rm a" }).changed_files, { "a" })
  local id = call("executeCommand", { command = "read -r n; touch $n; echo ok; cat", background = true }).id
  call("sendInput", { id = id, text = "b\n" })
  t.eq(call("readOutput", { id = id, wait_ms = t.timeout_ms }).output, "ok\n")
  t.eq(call("stopRun", { id = id }).changed_files, { "b" })
  for _, files in ipairs({ {}, { "a" } }) do
    vim.cmd("RunCode! undo")
    t.wait_for(function()
      return vim.deep_equal(vim.fn.readdir("."), files)
    end)
  end
end)

t.test(":RunCode diff shows the changes, and :RunCode undo asks", function()
  t.need("git")
  local cwd = t.project({ ["run.sh"] = "echo after >notes; echo fresh >made\n", notes = "before\n" })
  local state = t.project()
  local child = t.child({ cwd = cwd, args = { "run.sh" }, lines = 60, env = { XDG_STATE_HOME = state } })
  child:type(":RunCode undo<CR>")
  child:see("no run with a snapshot")
  child:type(":RunCode! snapshot=true<CR>")
  child:see("Changed 2 files")
  child:type(":RunCode diff<CR>")
  child:wait("vim.bo.filetype == 'diff'")
  for _, line in ipairs({ "#   created made", "+fresh", "--- a/notes", "-before", "+after" }) do
    t.contains(child:lines(), line)
  end
  child:type("q:RunCode undo<CR>")
  t.contains(child:see("delete  made"), "Not covered: ignored")
  child:type("n")
  child:see("nothing was undone")
  t.eq(t.read(cwd .. "/notes"), "after\n")
  child:type(":RunCode undo<CR>")
  child:see("restore notes")
  child:type("y")
  child:see("undid run 1: 2 files")
  local trash = u.last_trash(state .. "/nvim")
  t.contains(child:lua("vim.fn.execute('messages')"), "2 files; trash: " .. vim.fn.fnamemodify(trash, ":~"))
  t.eq({ t.read(cwd .. "/notes"), t.read(cwd .. "/made") }, { "before\n" })

  local function stores()
    return #vim.fn.readdir(state .. "/nvim/runcode/snapshots")
  end
  t.eq(stores(), 1)
  vim.uv.kill(child.pid, "sigkill")
  t.wait_for(function()
    return stores() == 0
  end, "the store to go")
  t.eq({ t.read(trash .. "/removed/notes"), t.read(trash .. "/removed/made") }, { "after\n", "fresh\n" })
end)

t.test("without git the run does not start", function()
  local cwd = t.project()
  local child = t.child({ cwd = cwd, init = "vim.env.PATH = '/nowhere'" })
  local result =
    child:lua("require('runcode').execute_command({ command = ': >a', snapshot = true, confirm = false }):wait()")
  t.eq({ result.status, t.read(cwd .. "/a") }, { "failed" })
  t.contains(result.message, "git was not found")
end)
