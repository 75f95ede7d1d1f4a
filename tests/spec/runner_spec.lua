-- Tests that run through a project's runner, from the editor.
local editor = require("support.editor")
local t = require("support")

local TESTS = { "def test_good():", "    assert 1 == 1", "", "def test_bad():", "    assert 1 == 2", "" }
local QUESTION = "Write test_a.py?"

local function open(opts)
  return editor.open(
    "test_a.py",
    TESTS,
    vim.tbl_extend("force", { env = editor.with_pytest(), columns = 80 }, opts or {})
  )
end

-- Waits for a run after the one with this id that gets as far as the runner.
local function ran(child, after)
  return child:wait(
    "local run = require('runcode').last(); return run and run.id > ... and run.plan and run.result",
    after
  )
end

t.test("test takes the one at the cursor, a range's or the file's, whatever the session option says", function()
  local child = open({ setup = { session = "default" } })
  t.contains(editor.run(child, "2G:RunCode! test<CR>").stdout, "1 passed")
  t.contains(editor.run(child, ":3,5RunCode! test<CR>").stdout, "1 failed")
  local result = editor.run(child, "G:RunCode! test<CR>")
  t.contains(result.stdout, "1 failed, 1 passed")
  t.eq({ result.status, result.diagnostics[1].line }, { "failed", 5 })
  t.eq(editor.run(child, "G:RunCode! test -- -k good<CR>").status, "ok")
  child:type(":RunCode test<CR>")
  t.matches(editor.ready(child), "Tests +pytest")
  editor.calm(child)
end)

t.test("a modified buffer is written only if the person agrees, and the stale file never runs", function()
  local child = open()
  child:type("5G$r1:RunCode! test<CR>")
  child:see(QUESTION)
  child:type("n")
  local refused = editor.ended(child)
  t.eq({ refused.status, refused.unsaved, refused.stdout }, { "failed", true, "" })
  t.contains(t.read(child.cwd .. "/test_a.py"), "1 == 2")
  child:gone(QUESTION)

  -- Tests also run by themselves, and writing may reformat them.
  child:cmd("autocmd BufWritePre * call append(0, '# formatted')")
  child:type(":RunCode!<CR>")
  child:see(QUESTION)
  child:type("y")
  t.contains(ran(child, refused.id).stdout, "2 passed")
  t.eq(child:lua("vim.bo.modified"), false)
  editor.calm(child)
end)

t.test("running a test again takes it as the buffer has it now", function()
  local child = open()
  t.eq(editor.run(child, "5G:RunCode! test<CR>").status, "failed")
  t.contains(editor.run(child, "$r1ggO<Esc>:w<CR>:RunCode! last<CR>").stdout, "1 passed")
end)

t.test("an edit at the prompt is refused where the runner would not run it", function()
  local child = open()
  child:type("2G:RunCode test<CR>")
  editor.ready(child)
  child:type("e")
  child:see("Edit before running")
  child:type("G$r3:wq<CR>")
  local result = editor.ended(child)
  t.eq({ result.status, result.stdout }, { "failed", "" })
  t.contains(result.message, "the edit was not run")
end)

t.test("the history replays a call, arguments and a test", function()
  local init = "function vim.ui.select(items, _, on_choice) on_choice(items[1]) end"
  local env = vim.tbl_extend("force", editor.with_pytest(), { XDG_STATE_HOME = t.project() })
  local code =
    { "import sys", "STEP = 2", "def scale(n): return n * STEP", "print(sys.argv[1:])", "def test_a(): pass" }
  local child = editor.open("test_a.py", code, { init = init, env = env })
  for keys, expected in pairs({
    ["3G:RunCode! function -- 4"] = "8",
    [":4RunCode! -- a"] = "['a']",
    ["5G:RunCode! test"] = "1 passed",
  }) do
    editor.run(child, keys .. "<CR>")
    local result = editor.run(child, ":RunCode! history<CR>")
    t.contains(result.value or result.stdout, expected, keys)
  end
  editor.run(child, "3G:RunCode! function -- 5<CR>")
  t.eq(editor.run(child, "ggOdef other(n): return 0<CR><Esc>:w<CR>:RunCode! history<CR>").value, "10")
  child:type(":%s/n . STEP/n/<CR>:w<CR>:RunCode! history<CR>")
  child:see("use :RunCode function, as the saved file does not have this code")
end)
