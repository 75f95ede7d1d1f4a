-- Scripts, statement by statement.
local sessions = require("support.sessions")
local t = require("support")

local function each(result, field)
  return vim.tbl_map(function(step)
    return step[field]
  end, result.steps)
end

for _, shell in ipairs({ "bash", "sh", "zsh" }) do
  local function test(name, body)
    t.test(shell .. ": " .. name, function()
      t.need(shell)
      t.setenv("SHELL", vim.fn.exepath(shell))
      body(sessions.open({ kind = "script" }, { ["sub/file"] = "" }))
    end)
  end

  test("has one shell, and a result for each statement", function(s)
    local result = s.ok("cd sub; x=1\n# note\nif [ $x = 1 ]; then\n  ls\nfi\ncat <<END\n$x\nEND\necho e >&2")
    t.eq(each(result, "stdout"), { "", "", "file\n", "1\n", "" })
    t.eq({ result.stdout, result.stderr, result.steps[5].stderr }, { "file\n1\n", "e\n", "e\n" })
    t.eq(result.steps[1].statement, "cd sub")
    t.eq(require("runcode.runs").list(), {})
  end)

  test("goes on after an error unless told to stop", function(s)
    local script = "echo a\n(exit 3)\necho $?"
    local result = s.ok(script)
    t.eq({ each(result, "exit_code"), result.stdout }, { { 0, 3, 0 }, "a\n3\n" })
    t.contains(result.warnings[1], "1 of 3 statements failed")
    result = s.run(script, { stop_on_error = true })
    t.eq({ result.status, result.exit_code, each(result, "status") }, { "failed", 3, { "ok", "failed" } })
    t.contains(result.message, "line 2: (exit 3)")
  end)

  test("treats exit, set -e, exec and traps as a shell does", function(s)
    local result = s.run("trap 'echo bye' EXIT\nexit 4\necho no")
    t.eq({ result.exit_code, result.stdout, each(result, "exit_code") }, { 4, "bye\n", { 0, 4 } })
    result = s.run("set -e\nfalse && true\necho on\nfalse\necho no")
    t.eq({ result.exit_code, result.stdout, #result.steps }, { 1, "on\n", 4 })
    t.eq(s.ok("trap 'echo bye' EXIT\nexec 3>&1 >log\necho in\nexec >&3\ncat log").stdout, "in\nbye\n")
  end)

  if shell ~= "sh" then
    test("keeps $_ and $? between statements", function(s)
      t.eq(s.ok('mkdir "a b"\ncd "$_"\npwd\nfalse last\necho $? ${_}').stdout, s.root .. "/a b\n1 last\n")
    end)
  end

  test("shares its input, and has one timeout", function(s)
    t.eq(each(s.ok("read a\necho $a\ncat", { stdin = "1\n2\n" }), "stdout"), { "", "1\n", "2\n" })
    local result = s.run("sleep 100\necho no", { timeout_ms = 200 })
    t.eq({ result.status, each(result, "status"), result.stdout }, { "timeout", { "timeout" }, "" })
  end)

  test("gives errors their line", function(s)
    t.matches(s.run("true\n\nno_such_command").steps[2].stderr, "^script:[ line]*3: ")
  end)

  test("can enter a session", function(s)
    s.ok("x=1", { kind = "command", session = "s" })
    t.eq(each(s.ok("echo $x\ncd sub", { session = "s" }), "stdout"), { "1\n", "" })
    local result = s.run("x=2\nsleep 100\nx=3", { session = "s", timeout_ms = 1000 })
    t.eq(each(result, "status"), { "ok", "timeout" })
    t.eq(s.ok("echo $x; ls", { kind = "command", session = "s" }).stdout, "2\nfile\n")
  end)
end

t.test("bash keeps declarations and PIPESTATUS between statements", function()
  t.setenv("SHELL", vim.fn.exepath("bash"))
  local script = "declare -A m=([k]=v)\n(exit 3) | true\necho ${PIPESTATUS[*]} $? ${m[k]}"
  t.eq(sessions.open({ kind = "script" }).ok(script).stdout, "3 0 0 v\n")
end)

t.test("a syntax error runs nothing", function()
  local s = sessions.open({ kind = "script" })
  local result = s.run("touch made\nif true; then\n")
  t.eq({ result.status, result.exit_code, result.steps }, { "failed", 2, {} })
  t.contains(result.message, "nothing was run: syntax error on line")
  t.eq(t.read(s.root .. "/made"), nil)
end)

t.test("many statements have bounded results, and too many are refused", function()
  local s = sessions.open({ kind = "script" })
  local result = s.ok(("n=$((n+1))\n"):rep(500) .. "echo $n")
  t.eq({ #result.steps, result.stdout }, { 501, "500\n" })
  result = s.ok(("yes 0123456789 | head -c 1000000\n"):rep(20))
  t.eq({ #result.steps[1].stdout, #result.steps[20].stdout, result.steps[20].truncated }, { 1000000, 256, true })
  t.contains(s.run((":\n"):rep(50001)).message, "the limit is 50000")
end)

t.test("a script can have a terminal", function()
  local result = sessions.open({ kind = "script" }).ok("test -t 1\necho a >&2", { display = "terminal" })
  t.eq({ each(result, "exit_code"), result.stdout }, { { 0, 0 }, "a\n" })
end)

t.test("a statement that can't be handed to the shell ends the script, as a failure", function()
  t.enter_project()
  local block = [[rm "$__runcode_dir/runcode_code" && mkdir "$__runcode_dir/runcode_code"]]
  local result = require("support.runs").run({ script = block .. "\ncd /\necho went on" })
  t.eq({ result.status, result.exit_code, #result.steps, result.stdout }, { "failed", 125, 2, "" })
  t.contains(result.stderr, "could not write")
end)
