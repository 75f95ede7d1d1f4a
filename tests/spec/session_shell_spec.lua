-- Live shells.
local sessions = require("support.sessions")
local t = require("support")

for _, shell in ipairs({ "bash", "sh", "zsh" }) do
  local function test(name, body)
    t.test(shell .. ": " .. name, function()
      t.need(shell)
      t.setenv("SHELL", vim.fn.exepath(shell))
      body(sessions.open({ session = "s", language = shell }, { ["sub/file"] = "", ["other/file"] = "" }))
    end)
  end

  test("keeps its folder, variables, functions and $?, for commands too", function(s)
    s.ok("cd sub; x=1; greet() { echo hello $1; }; set -- a b")
    t.eq(s.run("(exit 7)").exit_code, 7)
    local result = s.ok("echo $? $x $2; greet you; pwd", { kind = "command" })
    t.eq({ result.stdout, result.stderr }, { "7 1 b\nhello you\n" .. s.root .. "/sub\n", "" })
    t.eq(#sessions.listed(), 1)
  end)

  test("takes a later request's folder and variables", function(s)
    s.ok("cd sub")
    local value = "it's $a\n`b`"
    local result = s.ok([[pwd; sh -c 'echo "$V"']], { cwd = "other", env = { V = value } })
    t.eq(result.stdout, s.root .. "/other\n" .. value .. "\n")
    s.ok("readonly R=1")
    local refused = s.run("echo ran", { env = { R = "2" } })
    t.eq({ refused.status, refused.stdout }, { "failed", "" })
    t.eq(s.ok("echo $R").stdout, "1\n")
  end)

  test("reads its own input and nothing else", function(s)
    t.eq(s.ok("cat; echo end").stdout, "end\n")
    t.eq(s.ok("read a; echo $a", { stdin = "one\ntwo\n" }).stdout, "one\n")
    local run = s.busy("echo name; read a; echo got $a; cat", { stdin = true })
    run:write("three\n")
    run:write(nil)
    t.eq(run:wait(t.timeout_ms).stdout, "name\ngot three\n")
  end)

  test("survives a cancel of any kind of wait", function(s)
    s.ok("x=kept; inner() { while :; do :; done; }; outer() { while :; do inner; echo no; done; }")
    for _, code in ipairs({
      "while :; do :; done",
      "outer",
      "sleep 100",
      "while :; do sleep 100; done",
      "sleep 100 | cat",
      "y=$(sleep 100)",
      "read y",
      "sh -c 'trap \"\" INT; sleep 100'",
      "set -e; outer",
    }) do
      local run = s.busy("echo go; " .. code .. "; echo no\necho no", { stdin = true })
      run:cancel()
      local result = run:wait(t.timeout_ms)
      t.eq({ result.status, result.message, result.stdout }, { "cancelled", "cancelled", "go\n" }, code)
      t.eq(s.ok("f() { echo $x; }; f; f").stdout, "kept\nkept\n", code)
    end
    t.contains(s.ok("echo $-").stdout, "e")
    t.eq(s.run("outer", { timeout_ms = 100 }).message, "timed out after 100 ms")
  end)

  test("an interrupt that the code swallows is followed by another", function(s)
    s.ok("x=kept")
    local run =
      s.busy((shell == "zsh" and "" or "command ") .. "eval 'echo go; while :; do :; done'; while :; do :; done")
    run:cancel()
    t.eq({ run:wait(t.timeout_ms).message, s.ok("echo $x").stdout }, { "cancelled", "kept\n" })
  end)

  test("outlasts syntax errors, traps and redirections", function(s)
    local is_old_bash = s.ok('x=kept; echo "${BASH_VERSION-}"').stdout:find("^3")
    for _, code in ipairs({ "if then", "echo 'open", "echo a | (", "fi" }) do
      local result = s.run(code)
      t.eq({ result.exit_code, result.stdout }, { (shell == "zsh" or is_old_bash) and 1 or 2, "" }, code)
      t.lacks(result.stderr, "runcode")
    end
    t.eq(s.ok("cat <<END\nopen\n").stdout, "open\n")
    s.ok("exec >log 2>&1 <&- 3>a 4>a 5>a 6>a 7>a 8>a 9>a; trap 'echo bye' EXIT; set -Cu; IFS=0")
    s.run("break")
    s.ok("printf() { :; }; pwd() { :; }; PATH=/nowhere")
    t.eq(s.ok("echo $x").stdout, "kept\n")
  end)

  test("an earlier run's trap on SIGINT does not keep a later one going", function(s)
    for _, trap in ipairs({ "trap 'echo caught' INT", "trap - INT" }) do
      s.ok("x=kept; " .. trap)
      local result = s.run("sleep 100; echo no", { timeout_ms = 200 })
      t.eq({ result.message, result.stdout, s.ok("echo $x").stdout }, { "timed out after 200 ms", "", "kept\n" })
    end
  end)

  test("a long last argument does not fill the environment", function(s)
    s.ok('set -a; : "$(seq 100000)"')
    t.eq(s.ok("ls sub").stdout, "file\n")
  end)

  test("traces only the code", function(s)
    s.ok("set -x")
    local result = s.ok("echo a")
    t.matches(result.stderr, "^%+[^\n]*echo a\n$")
  end)

  test("says when it has exited, and starts anew", function(s)
    for code, status in pairs({ ["exit 3"] = 3, ["exec true"] = 0, ["set -e; false; echo no"] = 1 }) do
      s.ok("x=1")
      local result = s.run("echo last; " .. code)
      t.eq({ result.exit_code, result.stdout }, { status, "last\n" })
      t.contains(result.message, "state was lost")
      t.eq(s.ok('echo "[$x]"').stdout, "[]\n")
    end
    s.ok("set -e")
    t.eq(s.run("false && true").message, "exited with 1")
  end)

  test("keeps a background job's output out of later runs", function(s)
    s.ok("mkfifo go done; (read a <go; echo late; echo >done) &")
    t.eq(s.ok("echo >go; read a <done; echo own").stdout, "own\n")
  end)

  test("gives errors their true place", function(s)
    local result = s.run("true\nno_such_command", { origin = { name = "a.sh", line = 10 } })
    t.eq(result.exit_code, 127)
    t.matches(result.stderr, "^a%.sh:[ line]*11: ")
    t.eq(#result.diagnostics, 1)
  end)
end

t.test("a shell outlasts its folder", function()
  local s = sessions.open({ session = "s", language = "bash" }, { ["sub/file"] = "" })
  s.ok("cd sub; rm file; rmdir ../sub")
  local result = s.ok("echo $0")
  t.eq({ result.stdout, result.stderr }, { "bash\n", "" })
end)

t.test("the danger rules know where a live shell is", function()
  local s = sessions.open({ session = "s", kind = "command" }, { ["build/file"] = "" })
  s.ok("cd build")
  local dry = s.run("rm -rf ./*", { dry_run = true })
  t.eq({ dry.verdict, dry.plan.cwd, dry.plan.session_live }, { "ask", s.root .. "/build", true })
  s.ok("cd ..")
  t.eq(s.run("rm -rf ./*", { dry_run = true }).verdict, "danger")
end)

t.test("a command that turned dangerous while it was queued is denied", function()
  local s = sessions.open({ session = "s", kind = "command" }, { ["build/file"] = "" })
  s.ok("cd build")
  local first = s.busy("echo go; read a; cd ..", { stdin = true })
  -- Harmless even if it ran.
  local second = s.start("false && rm -rf ./*")
  t.wait_for(function()
    return second.plan
  end)
  first:write("\n")
  local result = second:wait(t.timeout_ms)
  t.eq(result.status, "denied")
  t.contains(result.message, "has moved to " .. s.root)
end)
