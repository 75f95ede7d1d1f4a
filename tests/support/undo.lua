-- Runs with a snapshot, and what is on the disk around them.
local t = require("support")

local M = {}

function M.sh(command)
  local done = vim.system({ "sh", "-ec", command }):wait()
  t.eq(done.code, 0, done.stderr)
  return done.stdout
end

-- Enters a project with these files, after a shell command that adds to it.
function M.project(files, command)
  t.need("git")
  require("runcode").setup({})
  local root = t.enter_project(files)
  M.sh(command or "true")
  return root
end

-- As `project`, in a folder that exists.
local function enter(root, files, command)
  M.project()
  vim.cmd.cd(root)
  for name, text in pairs(files or {}) do
    t.write(root .. "/" .. name, text)
  end
  M.sh(command or "true")
  return root
end

-- As `project`, on a file system that ignores case and Unicode form. It is not that of the trash.
function M.folding_project(files, command)
  local python = "/usr/bin/python3"
  if vim.fn.executable(python) == 0 or vim.system({ python, "-c", "import fusepy" }):wait().code ~= 0 then
    t.missing("python3-fusepy is not installed")
  end
  t.need("fusermount")
  local backing, root = t.project(), t.project()
  local ready, ended
  local server = vim.system({ python, t.root .. "/tests/support/folding_fs.py", backing, root }, {
    stdin = true,
    stdout = function(_, data)
      ready = ready or data
    end,
  }, function(exit)
    ended = exit
  end)
  t.defer(function()
    server:write(nil)
    server:wait(t.timeout_ms)
    -- In case it has crashed.
    vim.system({ "fusermount", "-uz", root }):wait()
  end)
  t.wait_for(function()
    return ready or ended
  end, "the mount")
  if not ready then
    t.skip("FUSE can't mount here: " .. ended.stderr:match("[^\n]*"))
  end
  return enter(root, files, command)
end

-- As `project`, on another file system than that of the trash.
function M.distant_project(files, command)
  local root = vim.uv.fs_mkdtemp("/dev/shm/runcode-test-XXXXXX")
  t.defer(function()
    vim.fn.delete(root or "", "rf")
  end)
  if not root or vim.uv.fs_stat(root).dev == vim.uv.fs_stat(t.project()).dev then
    t.skip("/dev/shm is not a second file system")
  end
  return enter(root, files, command)
end

function M.not_as_root()
  if vim.uv.getuid() == 0 then
    t.skip("root can read and write everything")
  end
end

function M.start(command, request)
  request = vim.tbl_extend("keep", request or {}, { command = command, snapshot = true, confirm = false })
  return require("runcode").execute_command(request)
end

function M.run(command, request)
  local result = t.ok(M.start(command, request):wait(t.timeout_ms))
  t.eq(result.status, "ok", result.stderr)
  return result
end

-- The type, mode and content of everything in a folder.
function M.state(folder, found, prefix)
  found = found or {}
  for name in vim.fs.dir(folder or ".") do
    local path, key = (folder or ".") .. "/" .. name, (prefix or "") .. name
    local about = assert(vim.uv.fs_lstat(path))
    found[key] = ("%o %s"):format(about.mode, about.type == "file" and t.read(path) or vim.uv.fs_readlink(path) or "")
    if about.type == "directory" then
      M.state(path, found, key .. "/")
    end
  end
  return found
end

-- Runs a command, which must change these files, and checks that undo leaves no trace of it.
function M.round_trip(command, files)
  local before = M.state()
  local result = M.run(command)
  t.eq(result.changed_files, files)
  t.eq(require("runcode").undo(result.id), files)
  t.eq(M.state(), before)
  return result
end

-- The folder in the trash of the latest undo that put something there.
function M.last_trash(state)
  local folders = vim.fn.glob((state or vim.fn.stdpath("state")) .. "/runcode/trash/2*", true, true)
  table.sort(folders, function(one, two)
    local a, b = vim.uv.fs_stat(one).mtime, vim.uv.fs_stat(two).mtime
    return a.sec > b.sec or (a.sec == b.sec and a.nsec > b.nsec)
  end)
  return folders[1]
end

local EDITOR = [[
  vim.opt.runtimepath:prepend(%q)
  said = {}
  function vim.notify(message)
    said[#said + 1] = message
  end
  function run(command)
    return require("runcode").execute_command({ command = command, snapshot = true, confirm = false }):wait()
  end
  -- Starts an undo, and calls `action` once it is at `percent`, unless it is over by then.
  function during_undo(id, percent, action)
    local undo, undone = require("runcode.undo"), nil
    undo.start(undo.snapshot(id), function(outcome)
      undone = outcome
    end)
    repeat
      local now = require("runcode.native").get().undo_progress()
      if now and now >= percent then
        action()
      end
    until not now or now >= percent
    require("runcode.undo.progress").wait(function()
      return undone ~= nil
    end)
    return undone
  end
  function die()
    vim.uv.kill(vim.uv.os_getpid(), "sigkill")
  end
]]

-- Starts a headless editor in the current folder, with the functions above and `state` as its XDG_STATE_HOME.
-- `wrapper` is a command to start it with. Returns a function that evaluates Lua there, and the job's id.
function M.editor(state, wrapper)
  local init = t.project({ ["init.lua"] = EDITOR:format(t.root) }) .. "/init.lua"
  local argv = { vim.v.progpath, "--clean", "--embed", "--headless", "-n", "--cmd", "luafile " .. init }
  local job = vim.fn.jobstart(vim.list_extend(wrapper or {}, argv), { rpc = true, env = { XDG_STATE_HOME = state } })
  t.defer(function()
    vim.fn.jobstop(job)
    vim.fn.jobwait({ job }, t.timeout_ms)
  end)
  return function(code, ...)
    return vim.rpcrequest(job, "nvim_exec_lua", "return " .. code, { ... })
  end, job
end

-- Undoing must fail for this reason, and change nothing.
function M.refuses(id, reason)
  local before = M.state()
  t.raises(function()
    require("runcode").undo(id)
  end, reason)
  t.eq(M.state(), before)
end

return M
