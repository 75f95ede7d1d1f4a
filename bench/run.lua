-- Measures runcode beside its baselines, and prints a Markdown table: `make bench`, or for some of
-- the cases `nvim --clean -l bench/run.lua NAME...`. doc/benchmarks.md has the method.
local bench = vim.fn.fnamemodify(arg[0], ":p:h")

local CASES = {
  { "spawn" },
  { "spawn", "heap" },
  { "flood", "short lines" },
  { "flood", "one line" },
  { "flood", "colour" },
  { "scratch", "short lines" },
  { "scratch", "one line" },
  { "scratch", "colour" },
  { "plan", "Python" },
  { "plan", "TypeScript" },
  { "plan", "Lua" },
  { "plan", "Go" },
  { "plan", "Rust" },
  { "plan", "C++" },
  { "plan", "Ruby" },
  { "languages" },
  { "session" },
  { "table" },
  { "trace" },
  { "sandbox" },
  { "snapshot" },
  { "startup" },
  { "growth", "snippet" },
  { "growth", "output" },
  { "growth", "history" },
  { "growth", "runs" },
}

--- Runs a case in an editor of its own, on a terminal so that it really draws.
---@param name string
---@param variant? string
---@return string[][] rows
local function measure(name, variant)
  local folder = vim.fn.tempname()
  vim.fn.mkdir(folder .. "/project", "p")
  local report = folder .. "/report.json"
  local start = ("lua package.path = %q .. package.path; require('tools').main(%q, %q, %q)"):format(
    bench .. "/?.lua;",
    name,
    variant or "",
    report
  )
  local plugin = ("lua vim.opt.runtimepath:prepend(%q)"):format(vim.fs.dirname(bench))
  local job = vim.fn.jobstart({ vim.v.progpath, "--clean", "-n", "--cmd", plugin, "-c", start }, {
    pty = true,
    width = 120,
    height = 40,
    cwd = folder .. "/project",
    env = { SHELL = "/bin/sh", LANG = "C.UTF-8", XDG_STATE_HOME = folder .. "/state" },
    on_stdout = function() end,
  })
  vim.fn.jobwait({ job })
  local outcome = vim.json.decode(table.concat(vim.fn.readfile(report)))
  vim.fn.delete(folder, "rf")
  return assert(outcome.rows, outcome.problem)
end

io.stdout:write("| Work | runcode | Baseline | Ratio | Also |\n|---|---|---|---|---|\n")
for _, case in ipairs(CASES) do
  if #arg == 0 or vim.list_contains(arg, case[1]) then
    for _, row in ipairs(measure(case[1], case[2])) do
      io.stdout:write("| ", table.concat(row, " | "), " |\n")
      io.stdout:flush()
    end
  end
end
