-- However a run on another machine ends, nothing of it stays there.
local t = require("support")
local target = require("support.target")

-- A shell that is deaf to polite signals, its child, one that has left the session, and one with no environment.
local STUBBORN = [[
trap '' INT TERM HUP
sleep 600 & echo $$ $!
(setsid sleep 600 & echo $!)
env -i setsid sleep 600 & echo $! ready
wait]]

target.each("a cancel ends the whole tree, though it reads no input", function(far)
  t.need("setsid")
  local run, pids = target.start_until_ready({ command = STUBBORN, stdin = ("x"):rep(4e6) })
  t.eq(#pids, 4)
  run:cancel()
  t.eq(t.ok(run:wait(t.timeout_ms)).status, "cancelled")
  target.wait_clean(far, pids)
end)

target.each("a timeout is polite first, and does not end the input", function(far)
  local command = "trap 'echo tidied; exit' INT; echo $$; read -r line; echo went on"
  local result = target.run({ command = command, stdin = true, timeout_ms = 1500 })
  t.eq(result.status, "timeout")
  t.matches(result.stdout, "^%d+\ntidied\n$")
  target.wait_clean(far, { result.stdout:match("%d+") })
end)

target.each("a background child does not hold the run, and can be stopped", function(far)
  local run = target.start({ command = "sleep 600 & echo $!" })
  local result = t.ok(run:wait(t.timeout_ms))
  local pid = result.stdout:match("%d+")
  t.eq({ result.status, t.alive(pid), require("runcode.runs").list()[1].state }, { "ok", true, "left_behind" })
  run:cancel()
  target.wait_clean(far, { pid })

  t.eq(target.run({ command = "sleep 0.5 &" }).status, "ok")
  target.wait_clean(far)
  t.wait_for(function()
    return #require("runcode.runs").list() == 0
  end)
end)

target.each("a killed editor leaves nothing on either side", function(far)
  t.need("setsid")
  local child = t.child({ setup = far.options })
  child:lua(
    [[require("runcode").execute_command({ command = ..., target = "far", confirm = false,
      on_output = function(_, text) _G.text = (_G.text or "") .. text end }).id]],
    STUBBORN
  )
  local pids = vim.iter(child:wait("_G.text and text:find('ready') and text"):gmatch("%d+")):totable()
  vim.list_extend(pids, far.clients and far.clients() or {})
  vim.uv.kill(child.pid, "sigkill")
  target.wait_clean(far, pids)
end)

target.each("a program that kills the shell above it, or removes its folder, still ends", function(far)
  local result = target.run({ command = "echo $$; kill -KILL $PPID; exec sleep 600" })
  t.contains(result.message, "was killed")
  target.wait_clean(far, { result.stdout:match("%d+") })
  local run, pids = target.start_until_ready({ command = '{ rm -r "${0%/*}"; echo $$ ready; exec sleep 600; }' })
  run:cancel()
  target.wait_clean(far, pids)
end)

t.test("a lost connection says so and ends the tree, and the next run connects again", function()
  t.need("setsid")
  local far = target.ssh()
  local run, pids = target.start_until_ready({ command = STUBBORN })
  far.hang_up()
  local result = t.ok(run:wait(t.timeout_ms))
  t.eq({ result.status, result.exit_code, result.message }, { "failed", nil, "the connection to far was lost" })
  target.wait_clean(far, pids)
  t.eq(target.run({ command = "echo back" }).stdout, "back\n")
end)

t.test("a connection that only falls silent ends the tree too", function()
  local relay = t.project() .. "/relay"
  local far = target.exec({ "RUNCODE_SILENCE=3", "sh", "-c", [[sh -c 'echo $$ >"$0"; exec cat' "$0" | "$@"]], relay })
  t.eq(target.run({ command = "sleep 4" }).status, "ok")
  local run, pids = target.start_until_ready({ command = "echo $$ ready; exec sleep 600" })
  vim.uv.kill(tonumber(t.read(relay)), "sigstop")
  target.wait_clean(far, pids)
  t.contains(t.ok(run:wait(t.timeout_ms)).message, "gone silent")
end)

t.test("runs share one login, also past the server's limit on sessions, and with a long TMPDIR", function()
  local far = target.ssh("MaxSessions 3\nMaxStartups 9")
  local long = t.project() .. "/" .. ("x"):rep(100)
  vim.fn.mkdir(long)
  t.setenv("TMPDIR", long)
  local function together(count)
    local runs = {}
    for index = 1, count do
      runs[index] = target.start({ command = "echo " .. index })
    end
    for index, run in ipairs(runs) do
      local result = t.ok(run:wait(t.timeout_ms))
      t.eq({ result.stdout, result.stderr }, { index .. "\n", "" })
    end
  end
  together(2)
  together(1)
  t.eq(far.logins(), 1)
  together(20)
end)

t.test("a failure to connect is no exit code, and asks for no password", function()
  target.ssh("PasswordAuthentication yes")
  local asked = t.project() .. "/askpass"
  t.write(asked, '#!/bin/sh\nrm "$0"\n')
  vim.fn.setfperm(asked, "rwx------")
  t.setenv("SSH_ASKPASS", asked)
  t.setenv("SSH_ASKPASS_REQUIRE", "force")
  require("runcode").setup({
    targets = {
      stranger = { ssh = "stranger" },
      nowhere = { ssh = "nowhere" },
      box = { exec = { "sh", "-c", "echo no such container >&2; exit 1" } },
      mute = { exec = { "true" } },
      missing = { exec = { "no-such-connector" } },
    },
  })
  for name, reason in pairs({
    stranger = "Permission denied",
    nowhere = "Connection refused",
    box = "no such container",
    mute = "without giving a shell",
    missing = "no-such-connector was not found",
  }) do
    local result = target.run({ command = "true", target = name })
    t.eq({ result.status, result.exit_code }, { "failed", name == "missing" and 127 or nil })
    t.matches(result.message, "^could not connect to " .. name .. ": .*" .. vim.pesc(reason))
    t.contains(result.stderr, reason)
  end
  t.ok(t.read(asked))
end)

t.test("a connection that hangs can be cancelled", function()
  local pid = t.project() .. "/pid"
  target.exec({ "sh", "-c", 'echo $$ >"$0"; exec sleep 600', pid })
  local run = target.start({ command = "true" })
  t.wait_for(function()
    return tonumber(t.read(pid) or "")
  end)
  run:cancel()
  t.eq(t.ok(run:wait(t.timeout_ms)).status, "cancelled")
  t.wait_dead(t.read(pid))
end)
