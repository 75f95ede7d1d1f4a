local t = require("support")

t.test("a child editor takes keys, shows a screen and evaluates Lua", function()
  local child = t.child({ columns = 60, lines = 12 })
  t.eq(child:lua("{ vim.o.columns, vim.o.lines }"), { 60, 12 })
  child:type("ihello<CR>world<Esc>kx")
  child:see("hell\nworld")
  t.eq(child:lines(), { "hell", "world" })
  t.eq(child:lua("local a, b = ...; return a + b", 1, 2), 3)
  t.eq(child:lua("nil"), nil)
  t.raises(function()
    child:lua("error('broken')")
  end, "broken")
  child:resize(40, 10)
  child:stop()
  t.wait_dead(child.pid)
end)

t.test("the runner counts failures, skips and a crash", function()
  local folder = t.project({
    ["tests/run.lua"] = t.read(t.root .. "/tests/run.lua"),
    ["tests/support/suite.lua"] = t.read(t.root .. "/tests/support/suite.lua"),
    ["tests/spec/a_spec.lua"] = [[
      local suite = require("support.suite")
      suite.test("passes", function() end)
      suite.test("fails", function() error("no") end)
      suite.test("skips", function() suite.skip("why") end)
      suite.test("crashes", function() vim.uv.kill(vim.fn.getpid(), "sigkill") end)
    ]],
  })
  local exit = vim.system({ vim.v.progpath, "--clean", "-l", folder .. "/tests/run.lua" }):wait()
  t.eq(exit.code, 1)
  t.contains(exit.stdout, "SKIPPED a: skips: why")
  t.contains(exit.stdout, "1 passed, 2 failed, 1 skipped")
end)
