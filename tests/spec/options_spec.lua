-- setup(), and the health check.
local r = require("support.runs")
local editor = require("support.editor")
local t = require("support")

t.test("a wrong option is an error that gives its whole path, and changes nothing", function()
  r.setup({ timeout_ms = 7 })
  for _, case in ipairs({
    { "timeout: unknown option", { timeout = 1 } },
    { "sandbox.netwrk: unknown option", { sandbox = { netwrk = true } } },
    { "languages.zig.runs: unknown option", { languages = { zig = { runs = {} } } } },
    { "targets.gpu.host: unknown option", { targets = { gpu = { host = "x" } } } },
    { "confirm.agent: must be one of always, never, unsandboxed", { confirm = { agent = "no" } } },
    { "confirm: must be a table", { confirm = false } },
    { "timeout_ms: must be a whole number", { timeout_ms = -1 } },
    { "allow: must be a list", { allow = "git status" } },
    { "allow[2]: must be text", { allow = { "ls", 1 } } },
    { "deny[1]:", { deny = { "" } } },
    { "languages.zig", { languages = { zig = { extension = "zig" } } } },
    { "root: must be a function", { root = "/" } },
    { "options: must be a table", "fast" },
  }) do
    t.raises(function()
      require("runcode").setup(case[2])
    end, case[1])
  end
  t.eq(r.run({ command = "true", dry_run = true }).plan.timeout_ms, 7)
end)

t.test("the defaults are the documented ones, and can be passed back", function()
  local defaults = require("runcode.config").get()
  local manual = t.read(t.root .. "/doc/runcode.txt"):match("%*runcode%-options%*.- >lua\n(.-)\n<\n")
  t.eq(loadstring("return " .. manual:match("%b{}"))(), defaults)
  r.setup(defaults)
  t.eq(r.run({ command = "true", dry_run = true }).plan.timeout_ms, 120000)
end)

t.test("start-up, setup() and listing the tools do not load the library", function()
  local child = t.child({ setup = { allow = { "ls" }, sandbox = { agent = true } } })
  t.eq(child:lua("#require('runcode.tools').list()"), 7)
  t.eq(child:lua("require('runcode').statusline()"), "")
  t.eq(child:lua("package.loaded.runcode_native"), nil)
end)

t.test("a wrong rule from start-up stops every run until it is mended", function()
  local child = t.child({ setup = { deny = { "" } } })
  local run = "require('runcode').execute_command({ command = 'echo hi', confirm = false }):wait().stdout"
  t.contains(child:lua("select(2, pcall(function() return " .. run .. " end))"), "deny[1]")
  child:lua("require('runcode').setup()")
  t.eq(child:lua(run), "hi\n")
end)

t.test("the health check runs a program, and gives the line for Claude Code", function()
  local child = t.child()
  local report = editor.health(child)
  t.lacks(report, "ERROR")
  t.contains(report, "Commands run")
  t.matches(report, "Found: [^\n]*lua")
  t.contains(report, ":RunCode is ours")
  t.contains(report, "claude mcp add --scope user runcode -- " .. t.root .. "/bin/runcode mcp")
  t.eq(child:lua("require('runcode.runs').last() == nil"), true)
end)

t.test("the health check names a plugin that has taken :RunCode", function()
  local child = t.child()
  child:lua("package.loaded.code_runner = {}; vim.api.nvim_create_user_command('RunCode', 'echo', {})")
  t.contains(editor.health(child), ":RunCode has been taken by code_runner.nvim")
end)
