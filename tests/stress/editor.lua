-- The editor under stress. Arguments: its phase's folder, the seed, how many runs, and the kind of trouble.
local tests = vim.fn.fnamemodify(arg[0], ":p:h:h")
package.path = ("%s/?.lua;%s/?/init.lua;%s"):format(tests, tests, package.path)
local processes = require("stress.processes")
local t = require("support")

local folder, total, trouble = arg[1], tonumber(arg[3]), arg[4]
math.randomseed(tonumber(arg[2]))
vim.opt.runtimepath:prepend(folder .. "/plugin")
local runcode, runs = require("runcode"), require("runcode.runs")
runcode.setup({ confirm = { user = "never", agent = "never" }, display = "none" })
vim.notify = function(text, level)
  if level == vim.log.levels.ERROR and text:find("error in") and trouble ~= "descriptors" then
    io.stderr:write(text, "\n")
    os.exit(1)
  end
end

local AT_ONCE = 100
local IS_SANDBOXED = vim.fn.executable("bwrap") == 1 and trouble == "kills"

-- Each makes a request, and says what it prints if it is left alone. Those that hang are always stopped.
local WORK = {
  { 30, "echo N", "N\n" },
  { 6, "echo N; exit 3", "N\n" },
  { 6, "cat", "N", { stdin = "N" } },
  { 4, "echo N | cat", "N\n", { display = "terminal" } },
  { 4, "seq 3000 >&2; echo N", "N\n", { display = "scratch" } },
  { 1, "seq 400000 >&2; echo N", "N\n" },
  { 4, "sleep 600 & echo N", "N\n" },
  { 2, "setsid sleep 600 >&- 2>&- & echo N", "N\n" },
  { 6, "sleep 600" },
  { 1, "trap '' INT TERM; sleep 600 | cat" },
  { 1, "yes" },
  { 3, "cat", nil, { stdin = true } },
  { 4, "echo N", "N\n", { language = "sh" } },
  { 2, "print(N)", "N\n", { language = "python" } },
  { 3, "print(N)", "N\n", { language = "python", session = "stress" } },
  { 2, "echo N", "N\n", { session = "stress" } },
  { 1, "print(N)", "N\n", { language = "python", trace = true } },
  { 1, "print(N)", "N\n", { language = "lua", session = "stress" } },
  { 1, "echo N", "N\n", { language = "vim" } },
  { 2, "printf '\\033[1;32m%s\\033[0m\\n' N >&2; echo N", "N\n", { display = "scratch" } },
  { 2, "echo N", "N\n", { script = true } },
  { 2, "echo N", "N\n", { sandbox = IS_SANDBOXED } },
}

local TOTAL_WEIGHT = vim.iter(WORK):fold(0, function(sum, work)
  return sum + work[1]
end)

local function pick()
  local left = math.random(TOTAL_WEIGHT)
  for _, work in ipairs(WORK) do
    left = left - work[1]
    if left <= 0 then
      return work
    end
  end
end

-- Kills a run's program, or one of its supervisor's two processes.
local function kill(run)
  local pid = not run.result and run.pid
  for _ = 1, math.random(0, 2) do
    pid = pid and processes.parent(pid)
  end
  if pid and pid ~= vim.uv.os_getpid() and processes.is_of(folder, pid) then
    vim.uv.kill(pid, "sigkill")
  end
end

local calls, statuses, wrong, ended = {}, {}, {}, 0

local function start(number)
  local _, text, prints, fields = unpack(pick(), 1, 4)
  local request = vim.deepcopy(fields or {})
  local kind = request.language and "code" or request.script and "script" or "command"
  request[kind], request.stdin =
    text:gsub("N%f[^%a]", number), request.stdin == "N" and tostring(number) or request.stdin
  local fate = math.random(prints and 20 or 2)
  request.timeout_ms = fate == 1 and math.random(60) or nil
  local streamed = math.random(4) == 1 and {}
  request.on_output = streamed
      and function(stream, more)
        streamed[#streamed + 1] = stream == "stdout" and prints and more or ""
      end
    or nil

  local run = runcode["execute_" .. kind](request, function(result)
    calls[number], ended = (calls[number] or 0) + 1, ended + 1
    statuses[result.status] = (statuses[result.status] or 0) + 1
    local expected = prints and prints:gsub("N", number)
    local completed = result.exit_code == 0 and result.status == "ok" or result.exit_code == 3
    local differs = result.stdout ~= expected or (streamed and table.concat(streamed) ~= expected)
    -- Killing an interpreter or a supervisor can hit the run that has it next.
    local must_complete = fate > 3
      and trouble == "kills"
      and not (request.session or (result.message or ""):find("supervisor"))
    if
      (completed and expected and fate > 3 and differs)
      or (must_complete and not completed)
      or result.message == "runcode hit an internal error"
    then
      wrong[#wrong + 1] = vim.inspect({ request, result }):sub(1, 1500)
    end
  end)
  if fate == 1 and prints and math.random(2) == 1 then
    vim.defer_fn(function()
      run:lift_timeout()
    end, math.random(0, 60))
  end
  if request.display == "terminal" then
    run:resize(80, 24)
  end
  if fate == 2 or fate == 3 or not prints then
    vim.defer_fn(function()
      return fate == 2 and run:cancel() or kill(run)
    end, math.random(0, 80))
  end
end

local function descriptors()
  return #vim.fn.readdir("/proc/self/fd")
end

local function settle()
  t.wait_for(function()
    for _, entry in ipairs(runs.list()) do
      runs.stop(entry.id)
    end
    return #runs.list() == 0 and next(require("runcode.runs.run").live) == nil
  end, function()
    return "these to go: " .. vim.inspect(runs.list())
  end)
end

-- Takes all that is left of a resource, then gives a little back. Returns the function that gives back the rest.
local function exhaust()
  local held = {}
  if trouble == "descriptors" then
    for descriptor in
      function()
        return vim.uv.fs_open("/dev/null", "r", 0)
      end
    do
      held[#held + 1] = descriptor
    end
  elseif trouble == "disk" then
    held[1] = vim.uv.fs_open(folder .. "/tmp/filler", "w", 384)
    vim.uv.fs_unlink(folder .. "/tmp/filler")
    local written = held[1]
    while written do
      written = vim.uv.fs_write(held[1], ("x"):rep(4096))
    end
  end
  for _ = 1, trouble == "descriptors" and math.random(0, 30) or 0 do
    local descriptor = table.remove(held)
    vim.uv.fs_close(descriptor or -1)
  end
  return function()
    vim.tbl_map(vim.uv.fs_close, held)
  end
end

-- The first sandbox starts the keeper of the network, which stays.
runcode.execute_code({ code = "true", language = "sh", display = "scratch", sandbox = IS_SANDBOXED }):wait()
settle()
local descriptors_before, release = descriptors(), exhaust()
io.stdout:write("begun\n")
io.stdout:flush()
for number = 1, total do
  assert(
    vim.wait(60000, function()
      return number - ended <= AT_ONCE
    end, 1),
    "no run ends"
  )
  start(number)
  if number % 50 == 0 then
    release()
    release = exhaust()
    for _, entry in ipairs(runs.list()) do
      if entry.state == "left_behind" then
        runs.stop(entry.id)
      end
    end
  end
end
t.wait_for(function()
  return ended >= total
end, function()
  return "these to end: " .. vim.inspect(runs.list())
end)
release()
settle()

t.eq(wrong, {})
for number = 1, total do
  t.eq(calls[number], 1, "callbacks of run " .. number)
end
-- This also ends the sandbox that was set up ahead for another command.
t.eq(runcode.execute_code({ code = "echo well", language = "sh", sandbox = IS_SANDBOXED }):wait().stdout, "well\n")
-- Idle supervisors keep a socket each.
t.wait_for(function()
  return descriptors() <= descriptors_before + 4
end, function()
  return ("%d descriptors, not %d"):format(descriptors_before, descriptors())
end)
t.wait_for(function()
  return vim.fn.glob(folder .. "/tmp/runcode-*/*/") == ""
end, "the runs' folders to go")
io.stdout:write(vim.json.encode(statuses), "\n")
