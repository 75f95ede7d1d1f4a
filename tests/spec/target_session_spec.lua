-- Sessions on a target, over real ssh and through a command.
local sessions = require("support.sessions")
local t = require("support")
local target = require("support.target")

-- The options name the target, so this comes after it is made.
local function open(language, far)
  local s = sessions.open({ session = "s", target = "far", language = language })
  require("runcode").setup(far.options)
  return s
end

target.each("python: state, both streams, input, interrupts, plots and variables", function(far)
  local s = open("python", far)
  local python = vim.fs.dirname(sessions.full_python())
  local odd = "%s \\0 '\"-é\t$(x)"
  local result = s.ok(
    "import os, sys\nx = [{'a': 1}]\nprint(os.environ['V'], end=''); print('err', file=sys.stderr)\nos.getpid()",
    { env = { V = odd, PATH = python .. ":/usr/bin:/bin", MPLCONFIGDIR = t.project() } }
  )
  t.eq({ result.stdout, result.stderr }, { odd, "err\n" })
  local pid = result.value
  t.eq(s.ok("len(sys.stdin.read())", { stdin = ("é\0\n"):rep(20000) }).value, "60000")
  t.eq(s.ok("input()", { stdin = "a\n" .. ("unread"):rep(30000) }).value, "'a'")
  t.eq(#s.ok("print('x' * 300000); 'y' * 300000").value, 300002)
  local run = s.busy("input('name? ')", { stdin = true })
  run:write("Ada\n")
  t.eq(run:wait(t.timeout_ms).value, "'Ada'")
  s.interrupt("print('go')\nwhile True: pass")
  s.interrupt("input('go?')")
  t.eq(s.run("\n1 / 0", { origin = { name = "a.py", line = 7 } }).diagnostics[1].line, 8)
  t.eq(s.ok("os.getcwd()", { cwd = "/usr" }).value, "'/usr'")

  result = s.ok("import matplotlib.pyplot as plt\nplt.plot([1, 2]); plt.figure(); plt.plot([3]);")
  t.eq({ #result.images, t.read(result.images[2]):sub(-8, -5) }, { 2, "IEND" })
  t.eq({ s.variables().x.size, s.look({ path = { "x" } }).table.rows }, { "1", { { "1" } } })
  t.eq(sessions.listed()[1].target, "far")
  t.contains(s.run("x", { target = "" }).stderr, "NameError")

  require("runcode.runs").reset()
  target.wait_clean(far, { pid })
end)

target.each("shells: state, input, interrupts and variables", function(far)
  t.need("bash")
  local s = open("bash", far)
  t.eq(s.ok('x=(1 2); f() { echo "$1"; }; cd /usr; echo err >&2').stderr, "err\n")
  t.eq(s.ok('read -r line; f "$line $PWD"', { stdin = "a b\n" .. ("unread"):rep(30000) }).stdout, "a b /usr\n")
  s.interrupt("echo go; sleep 99")
  t.eq({ s.run("(exit 4)").exit_code, s.variables().x.size }, { 4, "2" })
  s.ok("y=5", { kind = "command" })
  t.eq(s.ok("echo $y", { language = "sh" }).stdout, "5\n")
  local result = s.run("sleep 99 & echo $!; exit 3")
  t.eq(result.exit_code, 3)
  t.contains(result.message, "state was lost")
  require("runcode.runs").reset()
  target.wait_clean(far, { vim.trim(result.stdout) })
end)

t.test("what can't work there says so", function()
  local s = open("python", target.exec({ "PATH=/usr/bin:/bin" }))
  t.raises(function()
    s.start("1", { language = "lua" })
  end, "only Python and the shells")
  local result = s.run("1", { cwd = "/no/such/folder" })
  t.eq(result.status, "failed")
  t.contains(result.stderr .. result.message, "/no/such/folder")
  t.eq(s.ok("1").value, "1")
end)
