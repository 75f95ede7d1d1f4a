-- Runs on the target "far", of whichever kind.
local runs = require("support.runs")
local t = require("support")

local M = {}

local function configure(target, far)
  t.enter_project()
  far.options = { targets = { far = target } }
  require("runcode").setup(far.options)
  return far
end

-- `words` come before the shell. Gives the far side's temporary folder as `tmp`.
function M.exec(words)
  local tmp = t.project()
  return configure({ exec = vim.list_extend({ "env", "TMPDIR=" .. tmp }, words or {}) }, { tmp = tmp })
end

function M.ssh(server_config)
  return configure({ ssh = "far" }, require("support.sshd").start(server_config))
end

-- A far side with `shell` as its sh, and only the few utilities that a run can't do without.
function M.bare(shell)
  t.need(shell)
  local bin = t.project()
  for _, name in ipairs({ "cat", "dd", "mkdir", "rm", "sleep" }) do
    vim.uv.fs_symlink(vim.fn.exepath(name), bin .. "/" .. name)
  end
  vim.uv.fs_symlink(vim.fn.exepath(shell), bin .. "/sh")
  return M.exec({ "PATH=" .. bin })
end

-- Declares a test once for ssh and once for exec.
function M.each(name, body)
  for _, kind in ipairs({ "ssh", "exec" }) do
    t.test(kind .. ": " .. name, function()
      body(M[kind]())
    end)
  end
end

function M.start(request)
  return runs.start(vim.tbl_extend("keep", request, { target = "far" }))
end

function M.run(request)
  return t.ok(M.start(request):wait(t.timeout_ms), "the run did not end")
end

-- Starts a command that prints "ready" after some process ids, and gives the run and those.
function M.start_until_ready(request)
  local run, text = runs.start_until(vim.tbl_extend("keep", request, { target = "far" }), "^(.*)ready")
  return run, vim.iter(text:gmatch("%d+")):totable()
end

function M.wait_clean(far, pids)
  vim.iter(pids or {}):each(t.wait_dead)
  t.wait_for(function()
    return #vim.fn.readdir(far.tmp) == 0
  end, "the far side's files to go")
end

return M
