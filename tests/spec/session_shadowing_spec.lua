-- Shell code that gives a built-in's name to a function or an alias.
local sessions = require("support.sessions")
local t = require("support")

local ORDINARY = "command builtin printf read cd pwd type typeset declare unalias test enable"
local SPECIAL = "exit set eval exec trap unset return export . : ["

-- Defines each name, to note any call in the file `calls`. `echo` alone is left.
local function functions(names)
  return (names:gsub("(%S+) ?", "%1() { echo '%1' \"$@\" >>calls; }\n"):gsub("\n%[%(%)", "\nfunction ["))
end

local function aliases(names)
  return "alias " .. names:gsub("%S+", "'%0=echo %0 >>calls'")
end

for _, shell in ipairs({ "bash", "sh", "zsh" }) do
  local function test(name, body)
    t.test(shell .. ": " .. name, function()
      t.need(shell)
      t.setenv("SHELL", vim.fn.exepath(shell))
      body(sessions.open({}, { ["sub/file"] = "" }))
    end)
  end
  -- A POSIX shell refuses to define the special ones.
  local names = shell == "sh" and ORDINARY or ORDINARY .. " " .. SPECIAL
  local expands = shell == "bash" and "shopt -s expand_aliases\n" or ""
  local cases = {
    functions(names),
    functions(names:gsub("^command builtin", "command")),
    functions(names:gsub("^command ", "")),
    expands .. aliases(ORDINARY .. " " .. SPECIAL),
    "IFS=0123456789abcdefghijklmnopqrstuvwxyz_/; PATH=/nowhere",
  }

  test("a script's functions and aliases are not called in its place", function(s)
    for _, case in ipairs(cases) do
      local result = s.run(case .. '\nfalse last\necho "$? a"\nfalse', { kind = "script" })
      t.eq({ result.exit_code, result.stdout, result.stderr, t.read(s.root .. "/calls") }, { 1, "1 a\n", "" }, case)
    end
  end)

  test("nor are a session's", function(s)
    for index, case in ipairs(cases) do
      local function run(code, more)
        return s.run(code, vim.tbl_extend("force", { session = "s" .. index, language = shell }, more or {}))
      end
      t.eq(run("x=kept\n" .. case).status, "ok", case)
      t.eq(run("false").exit_code, 1, case)
      local origin = { name = "a.sh", line = 2, context = 'x=$(false)\necho "$? $x $V"' }
      local result = run('echo "$? $x $V"', { origin = origin, env = { V = "v" }, stdin = "" })
      t.eq({ result.stdout, result.stderr, result.missing }, { "1 kept v\n", "" }, case)
      result = run("while ! false; do x=kept; done", { timeout_ms = 50 })
      -- Only `command` lets a POSIX shell outlive an interrupt.
      if shell ~= "sh" or not case:find("^command") then
        t.eq({ result.message, run('echo "$x"').stdout }, { "timed out after 50 ms", "kept\n" }, case)
      end
      t.eq({ result.status, t.read(s.root .. "/calls") }, { "timeout" }, case)
    end
  end)

  test("the code itself still calls them, up to its trap on EXIT", function(s)
    t.write(s.root .. "/lib", "command() { echo own $1; }\nbuiltin() { echo own $1; }\n")
    local script = ". ./lib\ntrap 'command 3; builtin 4' EXIT\ncommand 1\nbuiltin 2"
    t.eq(s.ok(script, { kind = "script" }).stdout, "own 1\nown 2\nown 3\nown 4\n")
    script = ". ./lib\nunset -f command builtin\ncommand echo real"
    t.eq(s.ok(script, { kind = "script" }).stdout, "real\n")
  end)

  if shell ~= "sh" then
    test("a pipeline's codes last under any IFS", function(s)
      local codes = shell == "zsh" and "pipestatus" or "PIPESTATUS"
      t.eq(s.ok(('IFS=,\n(exit 3) | true\necho "${%s[*]}"'):format(codes), { kind = "script" }).stdout, "3,0\n")
    end)
  end
end

t.test("a script that unsets the driver's variables fails instead of hanging", function()
  local result = sessions.open({ kind = "script" }).run("unset __runcode_dir\necho no")
  t.eq({ result.status, result.stdout }, { "failed", "" })
end)

t.test("bash keeps such a function exported, and survives an interrupt in the run that defines it", function()
  t.need("bash")
  local s = sessions.open({ session = "s", language = "bash" })
  local result = s.run("command() { echo own; }; export -f command; while :; do :; done", { timeout_ms = 200 })
  t.eq({ result.message, result.stdout }, { "timed out after 200 ms", "" })
  t.eq(s.ok("command; bash -c command").stdout, "own\nown\n")
end)
