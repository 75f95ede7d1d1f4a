-- Targets in the options, at the prompt, and in tool calls.
local t = require("support")
local target = require("support.target")
local runcode = require("runcode")

local call = require("support.runs").call

local function setup(far, options)
  runcode.setup(vim.tbl_extend("error", far.options, { display = "none" }, options))
end

t.test("refuses a target that could not work, by its path", function()
  for _, case in ipairs({
    { {}, "targets.a" },
    { { ssh = "host", exec = { "env" } }, "targets.a" },
    { { ssh = "-oProxyCommand=x" }, "targets.a.ssh" },
    { { ssh = "host -p 2" }, "targets.a.ssh" },
    { { ssh = "" }, "targets.a.ssh" },
    { { exec = {} }, "targets.a.exec" },
  }) do
    t.raises(function()
      runcode.setup({ targets = { a = case[1] } })
      runcode.execute_command({ command = "true", dry_run = true })
    end, case[2])
  end
end)

t.test("refuses what can't be done on a target", function()
  target.exec()
  for field, value in pairs({ snapshot = true, kernel = "k", display = "terminal", target = "host" }) do
    local problem = t.raises(function()
      target.start({ code = "1", [field] = value })
    end, field .. ": ")
    t.contains(problem, "target")
  end
  t.raises(function()
    runcode.execute_script({ script = "true", target = "far" })
  end, "script: can't be used with a target")
end)

t.test("no allow rule and no sandbox waives the prompt, and deny and danger hold", function()
  local far = target.exec()
  setup(far, { allow = { "echo" }, deny = { "touch" }, confirm = { agent = "unsandboxed" } })
  t.eq(call("executeCommand", { command = "echo hi", target = "far" }).status, "denied")
  t.eq(target.run({ command = "touch a" }).verdict, "deny")
  t.eq(target.run({ command = "rm -rf *", cwd = "/", dry_run = true }).verdict, "danger")
  setup(far, { sandbox = { agent = true, user = true }, confirm = { agent = "never" } })
  t.eq(call("executeCommand", { command = "echo hi", target = "far" }).status, "denied")
  local plan = target.run({ command = "true", dry_run = true }).plan
  t.eq({ plan.sandbox, plan.leaves_sandbox }, { false, true })
end)

target.each("runs from tool calls, in the background too", function(far)
  setup(far, { confirm = { agent = "never" }, snapshot = { agent = true } })
  local reply = call("executeCode", { code = "print('hi'); 1 + 1", target = "far" })
  t.eq({ reply.output, reply.value, reply.changed_files }, { "hi\n", "2" })
  t.contains(reply.warnings[1], "no snapshot was taken")
  t.ok(select(2, call("executeCommand", { command = "true", target = "unlisted" })).isError)

  local id = call("executeCommand", { command = "cat", target = "far", background = true }).id
  call("sendInput", { id = id, text = "ping\n" })
  t.eq(call("readOutput", { id = id, wait_ms = t.timeout_ms }).output, "ping\n")
  t.eq(call("stopRun", { id = id }).status, "cancelled")
  target.wait_clean(far)
end)

target.each("runs from :RunCode, whose prompt shows the target", function(far)
  local cwd = t.project({ ["a.py"] = "import os\nprint('far' if 'RUNCODE_RUN' in os.environ else 'near', 6 * 7)\n" })
  local child = t.child({ cwd = cwd, args = { "a.py" }, setup = far.options, columns = 160 })
  child:type(":RunCode target=far<CR>")
  t.matches(child:see("far (another machine)"), far.clients and "Connect +%S*/ssh far" or "Connect +%S*/env TMPDIR=")
  require("support.editor").ready(child)
  child:type("y")
  child:see("far 42")
end)
