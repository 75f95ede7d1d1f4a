-- The Seatbelt profile under the real sandbox-exec. crates/sandbox/src/seatbelt/tests.rs checks its text everywhere.
local box = require("support.sandbox")
local t = require("support")

if vim.uv.os_uname().sysname ~= "Darwin" then
  t.skip("these tests are for macOS")
end

local home

t.before_each(function()
  home = t.project({ ["Library/Application Support/Google/Chrome/Cookies"] = "secret", note = "plain" })
  t.setenv("HOME", home)
  t.enter_project({ [".git/config"] = "" })
end)

t.test("only the project can be written, and a browser's profile can't be read", function()
  t.eq(box.output("echo a >a && cat a ~/note"), "a\nplain")
  box.blocked("echo a >~/outside")
  box.blocked("echo a >.git/config")
  box.blocked("cat ~/'Library/Application Support/Google/Chrome/Cookies'")
  t.eq({ t.read(home .. "/outside"), t.read(".git/config") }, { nil, "" })
end)

t.test("Apple's mktemp and xcrun shims work without complaint", function()
  local result = box.run("/usr/bin/mktemp && /usr/bin/mktemp -d -t name && /usr/bin/git --version")
  t.eq({ result.status, result.stderr }, { "ok", "" })
  t.eq(box.output({ code = '#include <stdio.h>\nint main(void) { puts("c"); }', language = "c" }), "c\n")
end)

t.test("the profile loads with a terminal and with the network", function()
  require("support.runs").setup({ sandbox = { network = true } })
  t.eq(box.output({ command = "test -t 0 && stty -echo && echo yes", display = "terminal" }), "yes\n")
end)
