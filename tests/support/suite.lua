-- Collects and runs the tests of one spec file.
local M = {}

local tests, hooks, cleanups = {}, {}, {}

function M.test(name, body)
  tests[#tests + 1] = { name = name, body = body }
end

-- Runs `hook` before each test of this file.
function M.before_each(hook)
  hooks[#hooks + 1] = hook
end

-- Runs `cleanup` when the current test ends, however it ends. Outside a test: when the file ends.
function M.defer(cleanup)
  cleanups[#cleanups + 1] = cleanup
end

-- Ends the current test, or outside a test the whole file, as skipped.
function M.skip(why)
  error({ skipped = why }, 0)
end

local function attempt(body)
  local ok, problem = xpcall(body, function(err)
    if type(err) == "table" and err.skipped then
      return err
    end
    local trace = debug.traceback(type(err) == "string" and err or vim.inspect(err), 2)
    return (trace:gsub("\n%s*%[C%]: in function 'xpcall'.*", ""))
  end)
  return not ok and problem or nil
end

local function clean_up(down_to)
  local problem
  while #cleanups > down_to do
    problem = attempt(table.remove(cleanups)) or problem
  end
  return problem
end

function M.run(file, report_path, only, say)
  local report = assert(io.open(report_path, "w"))
  local spec = vim.fs.basename(file):gsub("_spec%.lua$", "")

  local function record(name, problem, started)
    name = (spec .. ": " .. name):gsub("\n", " ")
    local outcome = not problem and "passed" or type(problem) == "table" and "skipped" or "failed"
    if outcome == "passed" then
      say(("ok %s (%d ms)"):format(name, (vim.uv.hrtime() - started) / 1e6))
    elseif outcome == "skipped" then
      say(("SKIPPED %s: %s"):format(name, problem.skipped))
    else
      say(("FAILED %s\n    %s"):format(name, (problem:gsub("\n", "\n    "))))
    end
    report:write(outcome, " ", name, "\n")
    report:flush()
  end

  local unloadable = attempt(function()
    dofile(file)
  end)
  if unloadable then
    record("(the whole file)", unloadable)
    tests = {}
  end
  for _, test in ipairs(tests) do
    if test.name:find(only or "", 1, true) then
      local started, kept = vim.uv.hrtime(), #cleanups
      local problem = attempt(function()
        for _, hook in ipairs(hooks) do
          hook()
        end
        test.body()
      end)
      local untidy = clean_up(kept)
      record(test.name, problem or untidy, started)
    end
  end
  local untidy = clean_up(0)
  if untidy then
    record("(cleaning up)", untidy)
  end
  report:write("done\n")
  report:close()
end

return M
