-- The tools, called as a client would.
local r = require("support.runs")
local t = require("support")
local tools = require("runcode.tools")

t.before_each(function()
  t.enter_project()
  r.setup({ confirm = { agent = "never" }, display = "none" })
end)

t.test("the registry lists each tool with a plain schema", function()
  local listed = tools.list()
  t.eq(
    vim.tbl_map(function(tool)
      return tool.name .. ":" .. table.concat(tool.inputSchema.required, ",")
    end, listed),
    {
      "executeCode:code",
      "executeCommand:command",
      "readOutput:id",
      "sendInput:id,text",
      "stopRun:id",
      "listRuns:",
      "inspect:",
    }
  )
  for _, tool in ipairs(listed) do
    t.ok(#tool.description > 40 and #tool.description < 4096, tool.name)
    for name, field in pairs(tool.inputSchema.properties) do
      t.ok(type(field.type) == "string" and field.description, name)
    end
  end
  r.setup({ targets = { gpu = { ssh = "gpu" } } })
  t.eq(tools.list()[1].inputSchema.properties.target.enum, { "gpu" })
end)

t.test("tools.enabled = false lists and runs nothing", function()
  r.setup({ tools = { enabled = false }, confirm = { agent = "never" } })
  t.eq(tools.list(), {})
  t.eq(select(2, r.call("executeCommand", { command = "touch ran" })).isError, true)
  t.eq(vim.uv.fs_stat("ran"), nil)
end)

t.test("a reply has only the fields that say something", function()
  t.need("python3")
  local _, reply = r.call("executeCode", { code = "print('hello world')", language = vim.NIL, cwd = "" })
  local text = [[{"output": "hello world\n", "error": "", "status": "ok", "exit_code": 0}]]
  t.eq(reply, { content = { { type = "text", text = text } }, isError = false })
  t.eq(r.call("executeCode", { code = "6 * 7" }).value, "42")
end)

t.test("a program's own failure is no error, but a timeout, a refusal and a cancel are", function()
  local body, reply = r.call("executeCommand", { command = "echo bad >&2; exit 2" })
  t.eq({ body, reply.isError }, { { output = "", error = "bad\n", status = "failed", exit_code = 2 }, false })

  body, reply = r.call("executeCommand", { command = "exec sleep 600", timeout_ms = 100 })
  t.eq({ body.status, body.error, reply.isError }, { "timeout", "timed out after 100 ms", true })

  local call, answer = r.begin_call("executeCommand", { command = "printf said >&2; touch began; exec sleep 600" })
  t.wait_for(function()
    return vim.uv.fs_stat("began")
  end)
  call:cancel()
  body, reply = answer()
  t.eq({ body.status, body.error, reply.isError }, { "cancelled", "said\ncancelled", true })

  r.setup({})
  body, reply = r.call("executeCommand", { command = "true" })
  t.eq({ body.status, reply.isError }, { "denied", true })
end)

t.test("bad arguments are an error reply that names them, and run nothing", function()
  for _, case in ipairs({
    { "command: is required", nil },
    { "arguments:", "touch ran" },
    { "command:", { command = print } },
    { "confirm: is not an argument", { command = "touch ran", confirm = false } },
    { "sandbox: is not an argument", { command = "touch ran", sandbox = false } },
    { "display: is not an argument", { command = "touch ran", display = "terminal" } },
    { "stdin: must be text", { command = "touch ran", stdin = true } },
    { "timeout_ms: must be from 1 to 600000", { command = "touch ran", timeout_ms = 0 } },
    { "timeout_ms: must be from 1 to 600000", { command = "touch ran", timeout_ms = 600001 } },
    { "background:", { command = "touch ran", background = "yes" } },
    { "cwd:", { command = "touch ran", cwd = ".." } },
  }) do
    local body, reply = r.call("executeCommand", case[2])
    t.eq(reply.isError, true)
    t.contains(body.error, case[1])
  end
  t.contains(r.call("launchRockets", {}).error, "no tool")
  t.eq(vim.uv.fs_stat("ran"), nil)
end)

t.test("a tool call under fish runs in a POSIX shell, and on pipes whatever the display", function()
  t.need("fish")
  t.setenv("SHELL", vim.fn.exepath("fish"))
  r.setup({ confirm = { agent = "never" }, display = "terminal" })
  t.eq(r.call("executeCommand", { command = "a=1; test -t 1 || echo $((a + 1))" }).output, "2\n")
  t.eq(r.run("set a 3; echo $a").stdout, "3\n")
end)

t.test("a long reply keeps both ends of both streams within 30,000 characters", function()
  for _, filler in ipairs({ "seq 20000", "seq 900000", [[yes '"\	' | head -n 40000]], "yes 雪🦀 | head -n 40000" }) do
    local command = ("f() { echo first; %s; echo last; }; f; f >&2"):format(filler)
    local body, reply = r.call("executeCommand", { command = command })
    t.ok(#reply.content[1].text <= 30000 and #reply.content[1].text > 20000)
    t.matches(body.output, "^first\n.*left out.*\nlast\n$")
    t.matches(body.error, "^first\n.*left out.*\nlast\n$")
    t.ok(body.truncated and #t.read(body.log_path) > 100000)
  end
end)

local function background(command, more)
  local body, reply =
    r.call("executeCommand", vim.tbl_extend("force", { command = command, background = true }, more or {}))
  t.eq({ body.status, reply.isError }, { "running", false })
  t.defer(function()
    require("runcode.runs").stop(body.id)
  end)
  return body.id
end

t.test("a background run is read, typed into and stopped", function()
  r.setup({ confirm = { agent = "never" }, timeout_ms = 1 })
  local id = background("echo $$; while read line; do echo got $line >&2; done")
  local pid = tonumber(r.call("readOutput", { id = id, wait_ms = 30000 }).output)
  t.eq(r.call("readOutput", { id = id, wait_ms = 20 }), { output = "", error = "", status = "running", id = id })
  t.eq(r.call("sendInput", { id = id, text = "\n" }).status, "ok")
  t.eq(r.call("readOutput", { id = tostring(id), wait_ms = 30000 }).error, "got\n")
  local body, reply = r.call("stopRun", { id = id })
  t.eq({ body.status, reply.isError, t.alive(pid) }, { "cancelled", false, false })
  t.eq(select(2, r.call("sendInput", { id = id, text = "late\n" })).isError, true)
end)

t.test("what a background run leaves behind is waited for, and gone once it is stopped", function()
  t.enter_project()
  local id = background("mkfifo go; (read a <go; echo late; exec sleep 100) & echo $! >pid")
  t.eq(r.call("readOutput", { id = id, wait_ms = 30000 }).left_running, true)
  local _, reply = r.begin_call("readOutput", { id = id, wait_ms = 30000 })
  r.run("echo >go")
  t.eq(reply().output, "late\n")
  t.eq({ r.call("stopRun", { id = id }).left_running, t.alive(t.read("pid")) }, { nil, false })
end)

t.test("a background run that queues in a session has its id meanwhile", function()
  t.defer(require("runcode.runs").reset)
  local first, second = background("sleep 100", { session = "s" }), background("echo turn", { session = "s" })
  r.call("stopRun", { id = first })
  t.matches(r.call("readOutput", { id = second, wait_ms = 30000 }).output, "^turn")
end)

t.test("reads give every line once, and then how the run ended", function()
  local id = background("seq 30000; exit 3")
  local parts, body = {}, nil
  repeat
    body = r.call("readOutput", { id = id, wait_ms = 30000 })
    parts[#parts + 1] = body.output
  until body.status ~= "running"
  t.ok(table.concat(parts) == vim.fn.system({ "seq", "30000" }))
  t.eq({ body.status, body.exit_code }, { "failed", 3 })
  t.eq(r.call("readOutput", { id = id }).output, "")
end)

t.test("a cancelled read takes no output, and a cancel after the reply stops nothing", function()
  local call, answer = r.begin_call("executeCommand", { command = "cat", background = true })
  local id = answer().id
  call:cancel()
  call, answer = r.begin_call("readOutput", { id = id, wait_ms = 600000 })
  call:cancel()
  t.eq(answer().status, "cancelled")
  r.call("sendInput", { id = id, text = "still here\n" })
  t.eq(r.call("readOutput", { id = id, wait_ms = 30000 }).output, "still here\n")
  r.call("stopRun", { id = id })
end)

t.test("the person's runs are out of reach", function()
  local run = r.start({ command = "cat", stdin = true })
  for name, arguments in pairs({ readOutput = {}, sendInput = { text = "x" }, stopRun = {} }) do
    local body, reply = r.call(name, vim.tbl_extend("force", arguments, { id = run.id }))
    t.eq(reply.isError, true)
    t.contains(body.error, "no background tool call")
  end
  run:write(nil)
  t.eq({ r.finish(run).status, run.result.stdout }, { "ok", "" })
end)

t.test("input needs approval that no allow rule gives, and deny rules see whole lines", function()
  local id = background("cat")
  r.setup({ allow = { "cat", "ls" } })
  t.eq(r.call("sendInput", { id = id, text = "ls\n" }).status, "denied")
  r.setup({ confirm = { agent = "never" }, deny = { "npm publish" } })
  t.eq(r.call("sendInput", { id = id, text = "npm " }).status, "ok")
  t.eq(r.call("sendInput", { id = id, text = "publish\n" }).status, "denied")
  t.eq(r.call("readOutput", { id = id, wait_ms = 30000 }).output, "npm ")
end)

t.test("chat plugins get schemas that strict mode takes, and env works in either form", function()
  r.setup({ confirm = { agent = "never" }, targets = { gpu = { ssh = "gpu" } } })
  local KEYWORDS = { "type", "description", "items", "minimum", "maximum" }
  for _, tool in ipairs(tools.list_for_chat()) do
    t.eq(tool.inputSchema.additionalProperties, false)
    for name, field in pairs(tool.inputSchema.properties) do
      t.contains({ "string", "integer", "boolean" }, (field.items or field).type, name)
      for keyword in pairs(field) do
        t.contains(KEYWORDS, keyword, name)
      end
    end
  end
  t.contains(tools.list_for_chat()[1].inputSchema.properties.target.description, "gpu")
  for _, env in ipairs({ { A = "1=2" }, { "A=1=2" }, { { name = "A", value = "1=2" } } }) do
    t.eq(r.call("executeCommand", { command = "echo $A", env = env, target = vim.NIL }).output, "1=2\n")
  end
  t.contains(r.call("executeCommand", { command = "true", env = { "A" } }).error, "env: each item must be NAME=value")
end)
