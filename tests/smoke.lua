-- Shows that a build loads in Neovim and runs programs, on any system: nvim --clean -l tests/smoke.lua
--
-- It needs no other program, and uses nothing of tests/support/, which assumes a POSIX system.
local root = vim.fn.fnamemodify(_G.arg[0], ":p:h:h")
local PATIENCE_MS = 60000

local project = vim.fn.tempname()
vim.fn.mkdir(project, "p")
vim.env.XDG_STATE_HOME = project .. "/state"
vim.api.nvim_set_current_dir(project)
vim.opt.runtimepath:prepend(root)
vim.cmd("runtime plugin/runcode.lua")
local runcode = require("runcode")
runcode.setup({ languages = { lua = { run = { vim.v.progpath, "--clean", "-l", "{file}" } } } })

local failed = false

local function check(name, expected, body)
  local ok, actual = pcall(body)
  ok = ok and vim.deep_equal(actual, expected)
  failed = failed or not ok
  local detail = (": expected %s, but got %s"):format(vim.inspect(expected), vim.inspect(actual))
  io.stdout:write(ok and "ok " .. name or "FAILED " .. name .. detail, "\n")
end

local function start(request, on_done)
  request.confirm, request.language = false, request.code and "lua"
  return runcode[request.code and "execute_code" or "execute_command"](request, on_done)
end

local function finish(run)
  return assert(run:wait(PATIENCE_MS), "the run did not end")
end

local function wait_for(condition)
  return (vim.wait(PATIENCE_MS, condition, 10))
end

check("the engine wakes the editor with a command's result", { "ok", "hello" }, function()
  local result
  start({ command = "echo hello" }, function(done)
    result = done
  end)
  wait_for(function()
    return result ~= nil
  end)
  return { result.status, vim.trim(result.stdout) }
end)

check("a failure has its exit code", { "failed", 3 }, function()
  local result = finish(start({ command = "exit 3" }))
  return { result.status, result.exit_code }
end)

check("code gets its input, and its streams stay apart", { "ok", "TYPED", "aside" }, function()
  local run = start({ code = "io.stdout:write(io.read('*a'):upper()); io.stderr:write('aside')", stdin = true })
  run:write("typed")
  run:write(nil)
  local result = finish(run)
  return { result.status, result.stdout, result.stderr }
end)

check("a timeout ends a run", "timeout", function()
  return finish(start({ code = "vim.uv.sleep(600000)", timeout_ms = 200 })).status
end)

check("a cancel ends a program and its child", { "cancelled", true }, function()
  vim.fn.writefile({ "vim.uv.sleep(600000)" }, "sleep.lua")
  local child
  local run = start({
    code = "io.stdout:write(vim.system({ vim.v.progpath, '--clean', '-l', 'sleep.lua' }).pid, '\\n')\n"
      .. "io.stdout:flush(); vim.uv.sleep(600000)",
    on_output = function(_, text)
      child = child or tonumber(text)
    end,
  })
  assert(wait_for(function()
    return child ~= nil
  end))
  run:cancel()
  return {
    finish(run).status,
    wait_for(function()
      return vim.uv.kill(child, 0) ~= 0
    end),
  }
end)

check("the command line runs a command", { 0, "hello" }, function()
  local program = root .. "/bin/runcode" .. (vim.fn.has("win32") == 1 and ".exe" or "")
  local exit = vim.system({ program, "exec", "--yes", "echo hello" }, { env = { NVIM = "" } }):wait(PATIENCE_MS)
  return { exit.code, vim.trim(exit.stdout .. exit.stderr) }
end)

-- Windows can't remove the folder that a process is in.
vim.api.nvim_set_current_dir(root)
vim.cmd(failed and "cquit 1" or "quit")
