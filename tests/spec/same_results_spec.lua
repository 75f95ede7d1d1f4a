-- One suite of requests, with the same results through Lua, the CLI, MCP, HTTP and messages.
local cli = require("support.cli")
local t = require("support")

local options = { confirm = { user = "never", agent = "never" }, deny = { "touch" }, display = "none" }

-- A request, and its status, exit code, stdout and stderr.
local suite = {
  { { command = "echo out; echo err >&2" }, { "ok", 0, "out\n", "err\n" } },
  { { command = "printf unfinished; exit 7" }, { "failed", 7, "unfinished", "" } },
  { { command = [[printf '\033[31mżółw\033[0m\t\377\000\n']] }, { "ok", 0, "żółw\t\239\191\189\n", "" } },
  { { command = 'echo "$A"', env = { A = "a b='$c'" } }, { "ok", 0, "a b='$c'\n", "" } },
  { { command = "ls", cwd = "sub" }, { "ok", 0, "file\n", "" } },
  { { command = "tr a-z A-Z", stdin = "one\ntwo" }, { "ok", 0, "ONE\nTWO", "" } },
  { { command = "kill -TERM $$" }, { "failed", -1, "", "" } },
  { { command = "exec sleep 300", timeout_ms = 50 }, { "timeout", -1, "", "" } },
  { { command = "touch made" }, { "denied", -1, "", "" } },
  { { command = "true", cwd = ".." }, { "invalid" } },
  { { command = " " }, { "invalid" } },
  { { code = "  print(6 * 7)\n  exit(3)", language = "Py" }, { "failed", 3, "42\n", "" } },
  { { code = "1", language = "cobol" }, { "invalid" } },
  { { script = "cd sub\nls\n(exit 4)\necho no", stop_on_error = true }, { "failed", 4, "file\n", "" } },
}

local function of_result(result)
  return { result.status, result.exit_code or -1, result.stdout, result.stderr }
end

local function kind_of(request)
  return request.command and "command" or request.code and "code" or "script"
end

local function as_payload(request)
  local payload = vim.deepcopy(request)
  for ours, theirs in pairs({ cwd = "directory", timeout_ms = "timeout", stop_on_error = "stopOnError" }) do
    payload[theirs], payload[ours] = payload[ours], nil
  end
  return payload
end

-- Each gives a function from a request to its outcome, or to nil if the protocol has no such request.
local ways = {}

function ways.cli(args, cwd)
  return function(request)
    local kind, words = kind_of(request), {}
    if kind == "command" then
      words = { "exec", request.command }
    else
      local file = t.project({ text = request[kind] }) .. "/text"
      words = kind == "code" and { "run", file, "--language", request.language }
        or { "script", file, "--stop-on-error" }
    end
    vim.list_extend(words, { "--json", "--cwd", request.cwd or "", "--timeout", tostring(request.timeout_ms or 0) })
    vim.list_extend(words, request.env and { "--env", "A=" .. request.env.A } or {})
    local ran = cli.start(vim.list_extend(words, args), { cwd = cwd, stdin = request.stdin }):wait()
    return ran.code == 2 and { "invalid" } or of_result(vim.json.decode(ran.stdout))
  end
end

function ways.mcp(args, cwd)
  local server = cli.mcp(args, { cwd = cwd })
  return function(request)
    if request.script then
      return nil
    end
    local reply = server.reply(server.call(request.code and "executeCode" or "executeCommand", request))
    -- After stderr, `error` has the message of a timeout or a refusal.
    local stderr = reply.error:gsub("^timed out.*", ""):gsub("^denied.*", "")
    return reply.status == "invalid" and { "invalid" } or { reply.status, reply.exit_code or -1, reply.output, stderr }
  end
end

function ways.http(args, cwd)
  t.need("curl")
  local server = cli.serve(args, { cwd = cwd })
  return function(request)
    local reply = server.post(request.command and "/execute" or "/" .. kind_of(request), as_payload(request))
    local all = { "invalid" }
    for _, step in ipairs(reply.status and { reply } or reply) do
      all = { step.status, step.exitCode, (all[3] or "") .. step.stdout, (all[4] or "") .. step.stderr }
    end
    return all
  end
end

function ways.messages(args, cwd)
  local server = cli.serve(args, { cwd = cwd })
  return function(request)
    if request.code then
      return nil
    end
    local text, last = { stdout = "", stderr = "" }, nil
    for _, reply in ipairs(server.message(kind_of(request), as_payload(request))) do
      last = reply.payload
      if reply.type == "output" then
        text[last.stream] = text[last.stream] .. last.data
      end
    end
    return last.code == "invalid_payload" and { "invalid" } or { last.status, last.exitCode, text.stdout, text.stderr }
  end
end

local function check(way)
  for _, case in ipairs(suite) do
    local outcome = way(case[1])
    if outcome then
      t.eq(outcome, case[2], vim.inspect(case[1]))
    end
  end
end

t.before_each(function()
  t.need("python3")
end)

t.test("through Lua", function()
  t.enter_project({ ["sub/file"] = "" })
  require("runcode").setup(options)
  check(function(request)
    local ok, run = pcall(require("runcode")["execute_" .. kind_of(request)], request)
    return ok and of_result(run:wait(t.timeout_ms)) or { "invalid" }
  end)
end)

for name, way in vim.spairs(ways) do
  t.test(("through %s, on its own"):format(name), function()
    local cwd = t.project({ ["sub/file"] = "", ["options.json"] = vim.json.encode(options) })
    check(way({ "--config", "options.json" }, cwd))
  end)

  t.test(("through %s and an editor"):format(name), function()
    local child = t.child({ cwd = t.project({ ["sub/file"] = "" }), setup = options })
    check(way({ "--editor", child.address }, child.cwd))
  end)
end
