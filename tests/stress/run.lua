-- `make stress`. RUNCODE_STRESS_SEED repeats an earlier run's choices, and RUNCODE_STRESS_RUNS sets its size.
local tests = vim.fn.fnamemodify(arg[0], ":p:h:h")
package.path = ("%s/?.lua;%s/?/init.lua;%s"):format(tests, tests, package.path)

local seed = tonumber(vim.env.RUNCODE_STRESS_SEED) or os.time()
local runs = tonumber(vim.env.RUNCODE_STRESS_RUNS) or 10000
io.stdout:write(("seed %d\n"):format(seed))

local failed = false
for _, phase in ipairs(require("stress.phases")) do
  local began = vim.uv.hrtime()
  local ok, said, why = pcall(phase.run, seed, runs)
  local verdict = not ok and "FAILED" or said and "ok" or "SKIPPED"
  io.stdout:write(("%s %s (%.0f s): %s\n"):format(verdict, phase.name, (vim.uv.hrtime() - began) / 1e9, said or why))
  io.stdout:flush()
  failed = failed or not ok
end
vim.cmd.cquit({ count = failed and 1 or 0 })
