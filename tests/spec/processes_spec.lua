-- Stopping, what is left behind, output and temporary files.
local r = require("support.runs")
local runs = require("runcode.runs")
local t = require("support")

local root
t.before_each(function()
  root = t.enter_project()
end)

-- Prints the ids of a child and of a grandchild in a session of its own, which ignore all but SIGKILL.
local STUBBORN = [[trap '' INT TERM HUP; sleep 600 & a=$!; b=$(setsid sh -c 'sleep 600 >&- & echo $!'); echo "$a $b."]]

local function parent_of(pid)
  return tonumber(vim.fn.system({ "ps", "-o", "ppid=", "-p", tostring(pid) }))
end

t.test("a cancel ends the whole tree before the result, and keeps the output", function()
  t.need("setsid")
  local run, child, escaped = r.start_until(STUBBORN .. "; wait", "(%d+) (%d+)%.")
  run:cancel()
  local result = r.finish(run)
  t.eq({ result.status, result.stdout }, { "cancelled", ("%s %s.\n"):format(child, escaped) })
  t.eq({ t.alive(child), t.alive(escaped), runs.list() }, { false, false, {} })
end)

t.test("a stop sends SIGINT, then SIGTERM, then SIGKILL", function()
  t.need("python3")
  local code = [[
import signal, time
for name in "SIGINT", "SIGTERM":
    signal.signal(getattr(signal, name), lambda *_, name=name: print(name))
print("ready")
time.sleep(600)]]
  local run = r.start_until({ code = code }, "ready")
  run:cancel()
  t.eq(r.finish(run).stdout, "ready\nSIGINT\nSIGTERM\n")
end)

t.test("a timeout ends a stopped program, and 0 is none", function()
  local result = r.run({ command = "kill -STOP $$", timeout_ms = 200 })
  t.eq({ result.status, result.message, result.exit_code }, { "timeout", "timed out after 200 ms", nil })
  r.setup({ timeout_ms = 1 })
  t.eq(r.run({ command = "sleep 0.1", timeout_ms = 0 }).status, "ok")
  t.eq(r.run({ command = "true", timeout_ms = 2 ^ 53 }).status, "ok")
end)

t.test("a run that is cancelled at once never starts anything that lasts", function()
  for _ = 1, 20 do
    local run = r.start("sleep 600")
    run:cancel()
    t.eq(r.finish(run).status, "cancelled")
  end
  t.eq(runs.list(), {})
end)

t.test("what a run leaves behind goes on, is listed, and can be stopped", function()
  t.need("mkfifo")
  local run = r.start("mkfifo go; (read line <go; seq 200000; touch wrote; exec sleep 600) & echo $!")
  local pid = tonumber(r.finish(run).stdout)
  t.eq(r.run("echo >go").status, "ok")
  t.wait_for(function()
    return vim.uv.fs_stat("wrote")
  end, "its output to be read")
  t.eq({ runs.list()[1].id, runs.list()[1].state, t.alive(pid) }, { run.id, "left_behind", true })
  t.eq(runs.stop(), 1)
  t.wait_dead(pid)
  t.wait_for(function()
    return #runs.list() == 0 and not runs.get(run.id)
  end)
end)

for _, ending in ipairs({ "qa!", "noautocmd qa!", "SIGKILL", "SIGTERM" }) do
  t.test("no process or file outlives an editor that ends by " .. ending, function()
    t.need("setsid")
    local temporary = t.project()
    local child = t.child({ env = { TMPDIR = temporary } })
    local left = child:lua(
      "require('runcode').execute_code({ code = ..., language = 'sh', confirm = false }):wait().stdout",
      STUBBORN
    )
    child:lua(
      "require('runcode').execute_command({ command = 'echo $$ >pid; exec yes', confirm = false, display = 'scratch' }).id"
    )
    local flood = t.wait_for(function()
      return tonumber(t.read(child.cwd .. "/pid") or "")
    end)
    local pids = { flood, parent_of(flood), parent_of(parent_of(flood)), left:match("(%d+) (%d+)") }
    t.eq(#vim.fn.glob(temporary .. "/runcode-*", true, true), 1)
    if ending:find("^SIG") then
      vim.uv.kill(child.pid, ending:lower())
    else
      child:type(":" .. ending .. "<CR>")
      t.eq(child:wait_exit(), 0)
    end
    vim.tbl_map(t.wait_dead, pids)
    t.wait_for(function()
      return vim.fn.glob(temporary .. "/runcode-*") == ""
    end, "the temporary folder to go")
  end)
end

for _, which in ipairs({ "worker", "guard" }) do
  t.test("killing the supervisor's " .. which .. " ends the tree and the run", function()
    t.need("setsid")
    local run, child, escaped = r.start_until(STUBBORN .. "; wait", "(%d+) (%d+)%.")
    local worker = parent_of(run.pid)
    vim.uv.kill(which == "worker" and worker or parent_of(worker), "sigkill")
    t.eq(r.finish(run).status, "failed")
    vim.tbl_map(t.wait_dead, { child, escaped })
    t.eq(r.run("echo next").stdout, "next\n")
  end)
end

t.test("an idle supervisor that was killed is replaced", function()
  local worker = tonumber(r.run("echo $PPID").stdout)
  for _ = 1, 20 do
    local guard = vim.fn.has("linux") == 0 and parent_of(worker)
    vim.uv.kill(worker, "sigkill")
    if guard then
      -- Only Linux tells a sender that a socket was closed with its message unread.
      t.wait_for(function()
        return not vim.fn.system({ "ps", "-o", "state=", "-p", tostring(guard) }):find("^[^Z]")
      end)
    end
    worker = t.ok(tonumber(r.run("echo $PPID").stdout))
  end
end)

t.test("a program inherits no descriptor and no ignored signal", function()
  if not vim.uv.fs_stat("/proc/self/fd") then
    t.skip("needs /proc")
  end
  t.eq(r.run("ls /proc/$$/fd; true").stdout, "0\n1\n2\n")
  t.eq(r.run("yes | head -n 1").stderr, "")
  t.matches(r.run("grep SigBlk /proc/self/status").stdout, "^SigBlk:%s+0+\n")
end)

t.test("runs and vim.system do not take each other's exits", function()
  for _ = 1, 5 do
    local run = r.start("exit 4")
    t.eq(vim.system({ "sh", "-c", "exit 5" }):wait().code, 5)
    t.eq(r.finish(run).exit_code, 4)
  end
end)

t.test("on_output gets all of a flood, in order, before on_done", function()
  local pieces, at_end = {}, nil
  local function on_output(stream, text)
    t.eq(stream, "stdout")
    pieces[#pieces + 1] = text
  end
  r.finish(r.start({ command = "seq 500000", on_output = on_output }, function()
    at_end = table.concat(pieces)
  end))
  t.ok(at_end == vim.fn.system({ "seq", "500000" }))
end)

t.test("a long stream keeps its head and tail, and a private log has it all", function()
  local result = r.run("seq 500000; echo note >&2")
  t.eq({ result.truncated, result.stderr, #result.stdout <= 2 ^ 20 }, { true, "note\n", true })
  t.matches(result.stdout, "^1\n2\n.*bytes left out.*\n500000\n$")
  t.ok(t.read(result.log_path):gsub("note\n", "") == vim.fn.system({ "seq", "500000" }))
  t.eq(vim.fn.getfperm(result.log_path), "rw-------")
  t.eq(vim.fn.getfperm(vim.fs.dirname(result.log_path)), "rwx------")
end)

t.test("a flood stops the log at 64 MiB, and adds little to the editor", function()
  r.run("true")
  local before = vim.uv.resident_set_memory()
  local result = r.run("head -c 300000000 /dev/zero | tr '\\0' x")
  t.eq(vim.uv.fs_stat(result.log_path).size, 2 ^ 26)
  t.ok(vim.uv.resident_set_memory() - before < 2 ^ 25)
end)

t.test("past the log's end, the tail and the count are still exact", function()
  t.need("python3")
  local flood = "head -c 70000000 /dev/zero; "
  local expected = vim.fn.system({ "seq", "900000" })
  -- In large writes, in writes that fill a page each, and from a program that is stopped.
  local slowly = "python3 -c 'import os\nfor n in range(899001, 900001): os.write(1, b\"%d\\n\" % n)'"
  for _, rest in ipairs({ "seq 900000", "seq 899000; " .. slowly, "seq 900000; touch done; exec sleep 600" }) do
    local run = r.start(flood .. rest)
    if rest:find("done") then
      t.wait_for(function()
        return vim.uv.fs_stat("done")
      end)
      run:cancel()
    end
    local missing, tail = r.finish(run).stdout:match("(%d+) bytes left out ...%]\n(.*)")
    t.ok(#tail > 500000 and vim.endswith(expected, tail))
    local head = 70000000 + #expected - #tail - tonumber(missing)
    t.eq(head, 2 ^ 19 - 129)
  end
end)

t.test("a run's files are private, outside the project even if TMPDIR is not, and removed", function()
  t.setenv("TMPDIR", root)
  local request = { code = "echo $0", language = "mine" }
  r.setup({ languages = { mine = { extension = "x", run = { "sh", "-c", 'ls -ld "${0%/*}"; ls -l "$0"', "{file}" } } } })
  local folder, file = r.run(request).stdout:match("^drwx%-%-%-%-%-%-.- (/%S+)\n%-rw%-%-%-%-%-%-%-.- (/%S+)\n$")
  t.ok(file and not vim.startswith(file, root))
  t.eq({ vim.fn.readdir(root), vim.fn.isdirectory(folder) }, { {}, 0 })

  -- As a cleaner of old temporary files would.
  vim.fn.delete(vim.fs.dirname(folder), "rf")
  t.eq(r.run(request).status, "ok")
end)

t.test("a terminal run has a terminal, takes input, and is captured", function()
  local run =
    r.start({ command = "test -t 0 && test -t 2 && cat && printf '\\033[31mred\\033[0m\\n' >&2", display = "terminal" })
  run:write("typed\n")
  run:write(nil)
  local result = r.finish(run)
  t.eq({ result.status, result.stdout, result.stderr }, { "ok", "typed\ntyped\nred\n", "" })
  t.eq(r.run({ command = "cat", stdin = "given", display = "terminal" }).stdout, "given")
end)

t.test("many runs at once each get their own result", function()
  local started = {}
  for index = 1, 300 do
    started[index] = r.start({ command = "cat", stdin = tostring(index) })
  end
  for index, run in ipairs(started) do
    t.eq(r.finish(run).stdout, tostring(index))
  end
end)

t.test("output that cleaning takes past the limit is truncated too, with a log", function()
  local result = r.run([[yes "$(printf '\033[200Cx')" | head -n 8000]])
  t.ok(result.truncated and #result.stdout <= 2 ^ 20, #result.stdout)
  t.eq(t.read(result.log_path), ("\27[200Cx\n"):rep(8000))
end)
