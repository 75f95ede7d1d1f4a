-- Steps that the tests of the sandbox share. They aim only at files and listeners that a test has made.
local runcode = require("runcode")
local runs = require("support.runs")
local t = require("support")

local M = {}

-- Enters a project with `files`, with default options and a home of its own. Returns both folders.
function M.enter(files, home_files)
  if vim.uv.os_uname().sysname ~= "Linux" then
    t.skip("these tests are for bubblewrap")
  end
  t.need("bwrap", "python3")
  runcode.setup({})
  local home = t.project(home_files)
  t.setenv("HOME", home)
  return t.enter_project(files), home
end

-- Starts a request, in the sandbox unless it says otherwise. A string is a command.
function M.start(request)
  request = type(request) == "string" and { command = request } or request
  request = vim.tbl_extend("keep", request, { sandbox = true, confirm = false })
  return runcode[request.code and "execute_code" or "execute_command"](request)
end

function M.finish(run)
  return t.ok(run:wait(4 * t.timeout_ms), "the run did not end")
end

function M.run(request)
  return M.finish(M.start(request))
end

-- The output of a request that must succeed.
function M.output(request)
  local result = M.run(request)
  t.eq(result.status, "ok", vim.inspect(result))
  return result.stdout
end

-- The request must fail, with the sandbox named as the likely cause. Returns the message.
function M.blocked(request)
  local result = M.run(request)
  t.eq(result.status, "failed", vim.inspect({ request, result }))
  t.contains(result.message, "the sandbox probably caused this", result.stderr)
  return result.message
end

-- Starts a request, and waits until it has printed "ready".
function M.ready(request)
  return (runs.start_until(vim.tbl_extend("keep", request, { sandbox = true }), "ready"))
end

-- Calls a tool as Claude would, and returns the reply's JSON.
function M.call(name, arguments)
  return (runs.call(name, arguments))
end

return M
