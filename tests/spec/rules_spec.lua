-- Whatever is dangerous here is only ever a dry run.
local box = require("support.sandbox")
local editor = require("support.editor")
local runcode = require("runcode")
local t = require("support")

local sections, current = {}, {}
for line in io.lines(t.root .. "/tests/verdicts.txt") do
  local name = line:match("^%[([%a ]+)%]$")
  if name then
    current = {}
    sections[name] = current
  elseif line ~= "" then
    current[#current + 1] = line:gsub("⏎", "\n")
  end
end

local function verdict(request)
  local result = box.run(vim.tbl_extend("keep", request, { dry_run = true, sandbox = false }))
  t.eq(result.status, "dry_run")
  return result.verdict
end

t.before_each(function()
  t.setenv("HOME", t.project())
  t.enter_project()
  runcode.setup({ allow = sections["allow rules"], deny = sections["deny rules"], display = "none" })
end)

for _, wanted in ipairs({ "allow", "ask", "danger", "deny" }) do
  t.test(wanted .. ": the table's lines, as commands and as shell code", function()
    t.ok(#sections[wanted] > 30)
    for _, line in ipairs(sections[wanted]) do
      t.eq(verdict({ command = line }), wanted, line)
      t.eq(verdict({ code = line, language = "bash" }), wanted, "as code: " .. line)
    end
  end)
end

t.test("no rule allows added variables, input or another language", function()
  t.eq(verdict({ command = "ls", env = { A = "1" } }), "ask")
  t.eq(verdict({ command = "ls", stdin = "text" }), "ask")
  t.eq(verdict({ code = "ls", language = "python" }), "ask")
end)

t.test("input that a shell would run is judged too", function()
  t.eq(verdict({ command = "sh", stdin = "ls\nnpm publish\n" }), "deny")
  t.eq(verdict({ command = "xargs rm -rf", stdin = "/\n" }), "danger")
  t.eq(verdict({ command = "grep rm", stdin = "rm -rf /\n" }), "ask")
end)

t.test("open input means asking, but a terminal's is always open", function()
  t.eq(verdict({ command = "ls", stdin = true }), "ask")
  t.eq(verdict({ command = "ls", stdin = true, display = "terminal" }), "allow")
end)

t.test("a home folder behind a link is known by both its names", function()
  local real, link = vim.env.HOME, t.project() .. "/home"
  vim.uv.fs_symlink(real, link)
  t.setenv("HOME", link)
  for _, name in ipairs({ "~", link .. "/", real }) do
    t.eq(verdict({ command = "rm -rf " .. name }), "danger", name)
  end
end)

t.test("a dry run shows the plan and runs nothing", function()
  local result = box.run({ command = "touch made", dry_run = true, confirm = true, sandbox = false })
  t.eq({ result.plan.argv, result.plan.cwd }, { { "/bin/sh", "-c", "touch made" }, vim.fn.getcwd() })
  t.eq(vim.fn.readdir("."), {})
end)

t.test("with nobody to ask, only what is allowed runs", function()
  runcode.setup({ allow = { "echo" }, deny = { "echo no" }, display = "none" })
  t.eq(box.call("executeCommand", { command = "echo hi" }).output, "hi\n")
  t.eq(box.call("executeCommand", { command = "echo hi; touch made" }).status, "denied")
  t.contains(box.run({ command = "touch made; echo no", sandbox = false }).message, "deny rule `echo no`")
  t.eq(vim.fn.readdir("."), {})
end)

t.test('confirm = "unsandboxed" asks only outside the sandbox', function()
  box.enter()
  runcode.setup({ confirm = { agent = "unsandboxed" }, display = "none" })
  t.eq(box.call("executeCommand", { command = "echo hi" }).status, "denied")
  runcode.setup({ confirm = { agent = "unsandboxed" }, sandbox = { agent = true }, display = "none" })
  t.eq(box.call("executeCommand", { command = "echo $$" }).output, "2\n")
  t.contains(box.call("executeCommand", { command = "touch ~/made" }).message, "sandbox")
  t.eq(box.call("executeCommand", { command = "touch ~/made", sandbox = false }).status, "invalid")
  t.eq(vim.fn.readdir(vim.env.HOME), {})
end)

t.test("s at the prompt runs it in the sandbox", function()
  local _, home = box.enter()
  local child = editor.open("a.sh", { "echo $((6 * 7))", "touch ~/made" })
  child:type(":RunCode<CR>")
  t.contains(editor.ready(child), "s sandbox")
  child:type("s")
  t.eq(editor.ended(child).stdout, "42\n")
  child:see("Read-only file system")
  t.eq(t.read(home .. "/made"), nil)
end)

t.test("no rule allows PowerShell or Nushell, and deny still sees them", function()
  t.enter_project()
  require("runcode").setup({ allow = { "ls", "echo" }, deny = { "npm publish" } })
  t.defer(require("runcode").setup)
  local function judged(request)
    request.dry_run = true
    return require("runcode")[request.code and "execute_code" or "execute_command"](request):wait().verdict
  end
  t.eq(judged({ code = "ls", language = "fish" }), "allow")
  for _, language in ipairs({ "ps1", "nu" }) do
    t.eq(judged({ code = "ls", language = language }), "ask")
    t.eq(judged({ code = "npm publish", language = language }), "deny")
  end
  for _, shell in ipairs({ "/usr/bin/pwsh", "/usr/bin/nu" }) do
    t.setenv("SHELL", shell)
    t.eq(judged({ command = "echo a,b" }), "ask")
  end
end)
