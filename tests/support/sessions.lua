-- Runs in sessions and kernels that end with the test.
local t = require("support")

local M = {}

-- Enters a project, and gives functions that start a request with these defaults, and that also wait for it.
function M.open(defaults, files)
  local session = { root = t.enter_project(files) }
  t.defer(function()
    require("runcode").setup({})
    require("runcode.runs").reset()
    t.wait_for(function()
      return #M.listed() == 0
    end, "the sessions to end")
  end)

  function session.start(text, more, on_done)
    local request = vim.tbl_extend("force", { confirm = false }, defaults, more or {})
    local kind = request.kind or "code"
    request[kind], request.kind = text, nil
    if kind ~= "code" then
      request.language = nil
    end
    return require("runcode")["execute_" .. kind](request, on_done)
  end

  function session.run(text, more)
    return t.ok(session.start(text, more):wait(t.timeout_ms), "no result for " .. text:sub(1, 200))
  end

  -- The run must succeed.
  function session.ok(text, more)
    local result = session.run(text, more)
    t.eq(result.status, "ok", ("%s: %s\n%s"):format(text:sub(1, 200), result.message, result.stderr))
    return result
  end

  -- Inspects the session.
  function session.inspect(what)
    local named = { session = defaults.session, kernel = defaults.kernel, target = defaults.target }
    named.language, named.confirm = defaults.language, false
    return t.ok(require("runcode").inspect(vim.tbl_extend("force", named, what or {})):wait(t.timeout_ms))
  end

  -- The inspection must succeed.
  function session.look(what)
    local result = session.inspect(what)
    t.eq(result.status, "ok", ("%s: %s\n%s"):format(vim.inspect(what), result.message, result.stderr))
    return result
  end

  -- The variables or the parts, by name.
  function session.variables(what)
    local by_name = {}
    for _, variable in ipairs(session.look(what).variables) do
      by_name[variable.name] = variable
    end
    return by_name
  end

  -- Starts a run, and waits until it has printed a line or a question.
  function session.busy(text, more)
    local printed = false
    local function on_output(_, output)
      printed = printed or output:find("[\n?]")
    end
    local run = session.start(text, vim.tbl_extend("force", { on_output = on_output }, more or {}))
    t.wait_for(function()
      return printed or run.result
    end, "output from " .. text)
    return run
  end

  -- Cancels a run once it is busy. The session must survive that.
  function session.interrupt(code)
    local run = session.busy(code, { stdin = true })
    run:cancel()
    t.eq(run:wait(t.timeout_ms).message, "cancelled", code)
  end

  return session
end

function M.listed()
  return vim.tbl_filter(function(activity)
    return activity.state == "session"
  end, require("runcode.runs").list())
end

M.call = require("support.runs").call

-- The Python that has matplotlib and the kernels.
function M.full_python()
  local python = vim.env.RUNCODE_TEST_PYTHON
  return python and vim.fn.executable(python) == 1 and python or t.missing("RUNCODE_TEST_PYTHON is not set")
end

-- Makes its kernels the only ones that can be found, until the test ends.
function M.use_kernels()
  local python = M.full_python()
  t.setenv("JUPYTER_PATH", vim.fs.dirname(vim.fs.dirname(python)) .. "/share/jupyter")
  t.setenv("JUPYTER_DATA_DIR", t.project())
  t.setenv("IPYTHONDIR", t.project())
  return python
end

-- The same for IRkernel, as `ir`.
function M.use_r_kernel()
  t.need("R")
  if vim.system({ "R", "--no-echo", "-e", "library(IRkernel)" }):wait().code ~= 0 then
    t.missing("IRkernel is not installed")
  end
  t.setenv("JUPYTER_DATA_DIR", t.project())
  local spec = { argv = { "R", "--no-echo", "-e", "IRkernel::main()", "--args", "{connection_file}" }, language = "R" }
  t.write(vim.env.JUPYTER_DATA_DIR .. "/kernels/ir/kernel.json", vim.json.encode(spec))
end

-- Makes it `python3`, until the test ends.
function M.use_full_python()
  t.setenv("PATH", vim.fs.dirname(M.full_python()) .. ":" .. vim.env.PATH)
end

return M
