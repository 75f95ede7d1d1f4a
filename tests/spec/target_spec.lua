-- What goes to another machine, and what comes back.
local t = require("support")
local target = require("support.target")

local ODD = "a'b\"c $(echo no) `x` \\n \\ %s !! * \t\1\127\30 é語\n\nEOF\n"

target.each("keeps the streams and the exit code apart, and leaves no file", function(far)
  local result = target.run({ command = 'printf out; printf err >&2; ls -ld "${0%/*}" >&2; exit 255' })
  t.eq({ result.status, result.exit_code, result.stdout }, { "failed", 255, "out" })
  t.eq(result.message, "exited with 255")
  t.matches(result.stderr, "^errdrwx%-%-%-%-%-%-.*" .. vim.pesc(far.tmp))
  t.eq(vim.fn.readdir(far.tmp), {})
  t.eq(require("runcode.runs").list(), {})
end)

target.each("code, env, cwd and input arrive unaltered", function()
  local cwd = t.project() .. "/-" .. ODD
  vim.uv.fs_mkdir(cwd, 448)
  local text = ("é'"):rep(20000) .. ODD
  local code = table.concat({
    "import os, sys",
    "def save(name, text): open(name, 'w', newline='').write(text)",
    "save('env', '|'.join(os.environ[name] for name in ['V', 'odd-name', 'UID', 'EMPTY', 'IFS']))",
    "open('input', 'wb').write(sys.stdin.buffer.read())",
    "save('code', r'''" .. text .. "''')",
  }, "\n")
  local env = { V = ODD, ["odd-name"] = ODD, UID = "7", EMPTY = "", IFS = "x" }
  -- Past a version manager's shim: that is a shell script, and a shell resets IFS.
  env.PATH = vim.fs.dirname(vim.fn.system({ "python3", "-c", "import sys; print(sys.executable, end='')" }))
  local stdin = (ODD .. "\0\r\nbye\n"):rep(30000) .. "no newline"
  local result = target.run({ code = code, cwd = cwd, env = env, stdin = stdin })
  t.eq(result.status, "ok", result.stderr)
  t.eq(t.read(cwd .. "/env"), ODD .. "|" .. ODD .. "|7||x")
  t.ok(t.read(cwd .. "/code") == text)
  t.ok(t.read(cwd .. "/input") == stdin)
end)

target.each("nothing of the request shows in the process list", function()
  local result =
    target.run({ command = "ps -A -ww -o args= # tell-tale", env = { V = "tell-tale" }, stdin = "tell-tale" })
  t.contains(result.stdout, "ps -A")
  t.lacks(result.stdout, "tell-tale")
end)

target.each("open input is live, and has an end", function()
  t.eq(target.run({ command = "cat; echo end" }).stdout, "end\n")
  local run = target.start_until_ready({ command = 'echo ready; read -r a; echo "<$a>"; cat', stdin = true })
  run:write("one \\ two\n")
  run:write("rest")
  run:write(nil)
  t.eq(t.ok(run:wait(t.timeout_ms)).stdout, "ready\n<one \\ two>\nrest")
end)

target.each("a flood keeps its last line", function()
  local result = target.run({ command = "seq 400000; seq 400000 >&2" })
  t.eq({ result.truncated, result.stdout:sub(-7), result.stderr:sub(-7) }, { true, "400000\n", "400000\n" })
end)

target.each("values, pictures and error lines come back", function()
  t.need("python3", "node")
  local code = [[
import os, sys
images = os.path.join(os.path.dirname(sys.argv[0]), "images")
os.mkdir(images)
open(images + "/1.png", "wb").write(bytes(range(256)) * 2000)
os.system("yes >&2 & sleep 0.05; kill $!")
6 * 7]]
  local result = target.run({ code = code })
  t.eq({ result.value, result.stdout, #result.images }, { "42", "", 1 })
  t.ok(t.read(result.images[1]) == string.char(unpack(vim.fn.range(256))):rep(2000))

  result = target.run({ code = "x = 1\n1 / 0", origin = { name = "job.py", line = 10 } })
  t.contains(result.stderr, '"job.py", line 11')
  t.eq(result.diagnostics[1].line, 11)
  t.eq(target.run({ code = "require('node:path').sep", language = "js" }).value, "'/'")
end)

target.each("compiles there", function()
  t.need("cc")
  local code = "#include <stdio.h>\nint main(void) { return getchar(); }"
  t.eq(target.run({ code = code, language = "c", stdin = "\7" }).exit_code, 7)
  t.eq(target.run({ code = "int main(void) { return x; }", language = "c" }).message, "the code did not compile")
end)

target.each("names a missing toolchain or folder", function()
  local result = target.run({ code = "1", env = { PATH = "/nowhere" } })
  t.eq({ result.status, result.exit_code }, { "failed", 127 })
  t.contains(result.stderr, "python3 was not found on far")
  result = target.run({ command = "echo ran", cwd = "/no/such" })
  t.eq({ result.status, result.stdout }, { "failed", "" })
  t.contains(result.message, "/no/such")
end)

target.each("tells a signal from an exit code, and passes signals on", function()
  for _, name in ipairs({ "SEGV", "TERM", "KILL" }) do
    local result = target.run({ command = "ulimit -c 0; kill -" .. name .. " $$" })
    t.eq({ result.signal, result.exit_code, result.stderr }, { "SIG" .. name, nil, "" })
  end
  t.eq(target.run({ command = "exit 139" }).exit_code, 139)
  local run = target.start_until_ready({ code = "import time\nprint('ready')\ntime.sleep(60)" })
  run:signal("SIGINT")
  local result = t.ok(run:wait(t.timeout_ms))
  t.eq(result.signal, "SIGINT")
  t.contains(result.stderr, "KeyboardInterrupt")
end)

-- bash 3.2 is the sh of macOS.
local old_bash = vim.env.RUNCODE_TEST_BASH_3 or vim.fn.has("mac") == 1 and "/bin/bash"
for name, shell in vim.spairs({ dash = "dash", bash = "bash", zsh = "zsh", ["bash 3.2"] = old_bash }) do
  t.test("works with only " .. name .. " and five utilities", function()
    local far = target.bare(shell or t.skip("RUNCODE_TEST_BASH_3 is not set"))
    local result = target.run({ command = 'cat; printf %s "$V" >&2; exit 3', stdin = "é\n", env = { V = "it's" } })
    t.eq({ result.exit_code, result.stdout, result.stderr }, { 3, "é\n", "it's" })
    local run, pids = target.start_until_ready({ command = "echo $$ ready; exec sleep 60" })
    run:cancel()
    t.eq(t.ok(run:wait(t.timeout_ms)).status, "cancelled")
    target.wait_clean(far, pids)
  end)
end

t.test("the far shell has its script neither on its input nor in the program's sight", function()
  target.exec()
  t.eq(
    target.run({ command = 'ps -o args= -p $PPID; echo "${RUNCODE_FAR-unset}"' }).stdout,
    'sh -c eval "$RUNCODE_FAR"\nunset\n'
  )
end)

t.test("a login shell of another family, and what it prints, change nothing", function()
  t.need("fish")
  target.ssh([[ForceCommand echo Welcome; echo News >&2; fish --no-config -c "$SSH_ORIGINAL_COMMAND"]])
  local result = target.run({ command = 'echo "${V:-}"', env = { V = "a'b" } })
  t.eq({ result.stdout, result.stderr }, { "a'b\n", "" })
end)

t.test("an exec command may merge the streams", function()
  target.exec({ "sh", "-c", 'exec "$@" 2>&1', "wrapper" })
  t.eq(target.run({ command = "cat >&2", stdin = "hi" }).stdout, "hi")
end)

t.test("an exec command may end in a shell, with options, or be a wrapper script", function()
  t.need("zsh")
  for _, words in ipairs({
    { "sh" },
    { "sh", "-c" },
    { "bash", "--norc", "--noprofile" },
    { "zsh", "-f" },
    { "sh", "-c", 'exec "$@"', "sh" },
    { "sh", "-c", 'exec "$@"', "--" },
    { "sh", "-c", "exec sh" },
  }) do
    target.exec(words)
    local result = target.run({ command = "echo hi" })
    t.eq({ result.stdout, result.stderr }, { "hi\n", "" }, table.concat(words, " "))
  end
end)

t.test("a command's errors name no temporary file", function()
  target.exec()
  t.matches(target.run({ command = "true\nno_such_command" }).stderr, "^sh:[ line]*2: no_such_command")
end)

t.test("the header of a run's output names its target", function()
  local child = t.child({ setup = { targets = { gpu = { exec = { "env" } } } } })
  child:type(":RunCommand! ++target=gpu echo far<CR>")
  child:see("gpu · $ echo far")
end)
