-- The real Claude Code CLI, against a scripted model.
local t = require("support")

-- Has the model make `calls` while a script of tests/support plays the person. Gives what the model was shown.
return function(calls, script, ...)
  local wrapper, cli = vim.env.RUNCODE_TEST_WITH_CLAUDE, vim.env.RUNCODE_TEST_CLAUDE
  if not (wrapper and cli) then
    t.skip("RUNCODE_TEST_WITH_CLAUDE and RUNCODE_TEST_CLAUDE do not name Claude Code and its scripted model")
  end
  local path = t.root .. "/tests/support/" .. script
  local argv = { wrapper, cli, vim.json.encode(calls), vim.v.progpath, "--clean", "-l", path, ... }
  local exit = vim.system(argv, { cwd = t.project(), timeout = 180000 }):wait()
  t.eq(exit.code, 0, exit.stderr)
  return vim.json.decode(exit.stdout:match("([^\n]*)\n$"))
end
