-- The phases of the stress test. Each takes a seed and a size. It raises an error, or returns what it saw, or
-- returns nil and why it can't run here.
local processes = require("stress.processes")
local t = require("support")

local LONGEST_MS = 10 * 60 * 1000

local function environment(folder)
  return { TMPDIR = folder .. "/tmp", XDG_STATE_HOME = folder .. "/state", SHELL = "/bin/sh", RUNCODE_STRESS = folder }
end

-- Gives `body` a folder with a copy of the plugin, and afterwards checks that nothing is left.
local function phase(name, body)
  local function run(seed, size)
    if not vim.uv.fs_stat("/proc/self/environ") then
      return nil, "needs /proc"
    end
    math.randomseed(seed)
    local folder = vim.fn.tempname()
    for _, part in ipairs({ "plugin", "project", "tmp" }) do
      vim.fn.mkdir(folder .. "/" .. part, "p")
    end
    folder = vim.uv.fs_realpath(folder)
    t.eq(
      vim.system({ "cp", "-R", "bin", "lib", "lua", "plugin", folder .. "/plugin" }, { cwd = t.root }):wait().code,
      0
    )
    local said, why = body(folder, seed, size)
    local left
    t.wait_for(function()
      left = vim.list_extend(processes.all_of(folder), vim.fn.glob(folder .. "/tmp/runcode*", true, true))
      return #left == 0
    end, function()
      return "these to go: " .. vim.inspect(left)
    end)
    vim.fn.delete(folder, "rf")
    return said, why
  end
  return { name = name, run = run }
end

local function spawn(folder, argv, options)
  local defaults = { cwd = folder .. "/project", env = environment(folder), timeout = LONGEST_MS }
  return vim.system(argv, vim.tbl_extend("force", defaults, options or {}))
end

local function editor(folder, seed, size, trouble)
  return {
    vim.v.progpath,
    "--clean",
    "-l",
    t.root .. "/tests/stress/editor.lua",
    folder,
    tostring(seed),
    tostring(size),
    trouble,
  }
end

local function to_the_end(folder, wrapper, argv)
  local exit = spawn(folder, vim.list_extend(wrapper, argv)):wait()
  t.eq({ exit.code, exit.signal }, { 0, 0 }, exit.stderr)
  return exit.stdout:match("{.*}")
end

-- Starts a program, and kills it a random time after its first output.
local function kill_at_random(folder, argv)
  local said, problems = false, ""
  local process = spawn(folder, argv, {
    stdout = function()
      said = true
    end,
    stderr = function(_, text)
      problems = problems .. (text or "")
    end,
  })
  t.wait_for(function()
    return said
  end, "output")
  vim.wait(math.random(0, 400))
  process:kill("sigkill")
  t.eq(process:wait().signal, 9, problems)
end

return {
  phase("mixed runs, with cancels, timeouts and kills", function(folder, seed, size)
    return to_the_end(folder, {}, editor(folder, seed, size, "kills"))
  end),

  phase("a person who edits, reruns and restarts", function(folder, seed, size)
    local script, steps = t.root .. "/tests/stress/person.lua", tostring(math.ceil(size / 4))
    return to_the_end(folder, {}, { vim.v.progpath, "--clean", "-l", script, folder, tostring(seed), steps })
  end),

  phase("a full descriptor table", function(folder, seed, size)
    local limited = { "sh", "-c", 'ulimit -n 256 && exec "$@"', "sh" }
    return to_the_end(folder, limited, editor(folder, seed, math.max(100, size / 10), "descriptors"))
  end),

  phase("a full temporary folder", function(folder, seed, size)
    local small = { "unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=2m none "$TMPDIR" && exec "$@"', "sh" }
    if
      vim.fn.executable("unshare") == 0
      or spawn(folder, vim.list_extend(vim.deepcopy(small), { "true" })):wait().code ~= 0
    then
      return nil, "needs unshare, and user namespaces"
    end
    return to_the_end(folder, small, editor(folder, seed, math.max(100, size / 10), "disk"))
  end),

  phase("killing the editor", function(folder, seed, size)
    local rounds = math.ceil(size / 250)
    for round = 1, rounds do
      kill_at_random(folder, editor(folder, seed + round, 100000, "kills"))
    end
    return rounds .. " editors"
  end),

  phase("killing a client", function(folder, _, size)
    local address, rounds = folder .. "/editor", math.ceil(size / 150)
    local setup = "lua vim.opt.rtp:prepend(%q); require('runcode').setup({ confirm = { agent = 'never' } })"
    local server = spawn(
      folder,
      { vim.v.progpath, "--clean", "--headless", "--listen", address, "--cmd", setup:format(folder .. "/plugin") }
    )
    local ok, problem = pcall(function()
      t.wait_for(function()
        return vim.uv.fs_stat(address)
      end)
      for round = 1, rounds do
        local argv = { folder .. "/plugin/bin/runcode", "exec", round % 2 == 0 and "--yes" or "--editor=" .. address }
        kill_at_random(
          folder,
          vim.list_extend(
            argv,
            { math.random(2) == 1 and "while :; do echo y; done" or "setsid sleep 600 & echo a; sleep 600" }
          )
        )
      end
      local channel = vim.fn.sockconnect("pipe", address, { rpc = true })
      t.wait_for(function()
        return vim.rpcrequest(channel, "nvim_exec_lua", "return #require('runcode.runs').list() == 0", {})
      end, "the editor to end the runs of its clients")
      vim.fn.chanclose(channel)
    end)
    server:kill("sigterm")
    server:wait()
    assert(ok, problem)
    return rounds .. " clients"
  end),
}
