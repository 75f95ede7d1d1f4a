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

return M
