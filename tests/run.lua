-- Runs the editor tests: nvim --clean -l tests/run.lua [--only TEXT] [--except pattern] [pattern...]
--
-- Each tests/spec/*_spec.lua whose name contains a pattern runs in a Neovim of its own, with private XDG folders.
-- `--except` leaves files out, and `--only` picks tests by name. RUNCODE_TEST_JOBS says how many files run at once.

local FILE_TIMEOUT_MS = 15 * 60 * 1000

local script = vim.fn.fnamemodify(_G.arg[0], ":p")
local tests = vim.fs.dirname(script)
package.path = ("%s/?.lua;%s/?/init.lua;%s"):format(tests, tests, package.path)

local function say(text)
  io.stdout:write(text, "\n")
  io.stdout:flush()
end

if _G.arg[1] == "--spec" then
  vim.opt.runtimepath:prepend(vim.fs.dirname(tests))
  vim.cmd("runtime plugin/runcode.lua")
  require("support.suite").run(_G.arg[2], _G.arg[3], _G.arg[4], say)
  return
end

local patterns, unwanted, only = {}, {}, ""
local args = vim.iter(ipairs(_G.arg))
for _, word in args do
  if word == "--only" then
    only = select(2, args:next()) or ""
  elseif word == "--except" then
    unwanted[#unwanted + 1] = select(2, args:next())
  else
    patterns[#patterns + 1] = word
  end
end

local files = vim.tbl_filter(function(file)
  local function matches(pattern)
    return vim.fs.basename(file):find(vim.fs.basename(pattern), 1, true) ~= nil
  end
  return (#patterns == 0 or vim.iter(patterns):any(matches)) and not vim.iter(unwanted):any(matches)
end, vim.fn.globpath(vim.fn.escape(tests, ","), "spec/*_spec.lua", true, true))

local totals = { passed = 0, failed = 0, skipped = 0 }
local failures, running = {}, 0

local function environment(home)
  -- Emptied, not removed: in Neovim 0.10 `clear_env` drops every variable.
  local env = { NVIM = "", NVIM_APPNAME = "", NVIM_LISTEN_ADDRESS = "" }
  for _, name in ipairs({ "CONFIG_HOME", "DATA_HOME", "STATE_HOME", "CACHE_HOME", "RUNTIME_DIR" }) do
    env["XDG_" .. name] = home .. "/" .. name:match("%u+"):lower()
    vim.fn.mkdir(env["XDG_" .. name], "p", tonumber("700", 8))
  end
  env.NVIM_LOG_FILE = home .. "/log"
  -- Commands run in $SHELL. A test that wants more than POSIX names its own.
  env.SHELL = "/bin/sh"
  return env
end

-- Counts what a file's process reported. One that did not reach its end has failed.
local function collect(file, report, exit)
  local finished = false
  for _, line in ipairs(vim.fn.filereadable(report) == 1 and vim.fn.readfile(report) or {}) do
    local outcome, name = line:match("^(%a+) ?(.*)")
    finished = outcome == "done"
    if totals[outcome] then
      totals[outcome] = totals[outcome] + 1
    end
    if outcome == "failed" then
      failures[#failures + 1] = name
    end
  end
  if not finished or exit.code ~= 0 or exit.signal ~= 0 then
    local text = ("%s: Neovim died (exit %d, signal %d)"):format(vim.fs.basename(file), exit.code, exit.signal)
    say("FAILED " .. text)
    totals.failed = totals.failed + 1
    failures[#failures + 1] = text
  end
end

-- Passes on whole lines, so that files which run side by side do not cut into each other's.
local function relay()
  local held = ""
  return function(_, data)
    local whole, rest = (held .. (data or (held ~= "" and "\n" or ""))):match("^(.*)\n(.*)$")
    held = rest or (held .. (data or ""))
    if whole then
      say(whole)
    end
  end
end

local function start(file)
  local home = vim.fn.tempname()
  local report = home .. "/report"
  running = running + 1
  vim.system(
    { vim.v.progpath, "--clean", "-l", script, "--spec", file, report, only },
    { env = environment(home), timeout = FILE_TIMEOUT_MS, stdout = relay(), stderr = relay() },
    vim.schedule_wrap(function(exit)
      collect(file, report, exit)
      running = running - 1
    end)
  )
end

local function wait_until_at_most(count)
  while running > count do
    vim.wait(1000, function()
      return running <= count
    end, 10)
  end
end

-- One more than there are cores, as tests spend much of their time waiting.
local jobs = math.max(1, tonumber(vim.env.RUNCODE_TEST_JOBS) or math.min(vim.uv.available_parallelism() + 1, 4))
for _, file in ipairs(files) do
  wait_until_at_most(jobs - 1)
  start(file)
end
wait_until_at_most(0)

for index, name in ipairs(failures) do
  say((index == 1 and "\nFailures:\n  " or "  ") .. name)
end
local count = totals.passed + totals.failed + totals.skipped
if count == 0 then
  say("No test matches.")
end
say(("%d passed, %d failed, %d skipped"):format(totals.passed, totals.failed, totals.skipped))
if totals.failed > 0 or count == 0 then
  vim.cmd("cquit 1")
end
