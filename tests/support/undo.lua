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

-- Undoing must fail for this reason, and change nothing.
function M.refuses(id, reason)
  local before = M.state()
  t.raises(function()
    require("runcode").undo(id)
  end, reason)
  t.eq(M.state(), before)
end

return M
