local editor = require("support.editor")
local t = require("support")

t.test("the session option is the default where a language has sessions", function()
  local child = editor.open("a.py", { "x = 1" }, { setup = { session = "main" } })
  for arguments, expected in pairs({
    [""] = "main",
    ["session=other"] = "other",
    ["session="] = false,
    ["language=c"] = false,
  }) do
    local _, request = editor.run(child, (":RunCode dry_run=true %s<CR>"):format(arguments))
    t.eq(request.session or false, expected, arguments)
  end
end)

t.test("a session is listed, entered and reset", function()
  local child = editor.open("a.py", { "x = __import__('math').floor(41.5)", "x + 1" })
  editor.run(child, ":1RunCode! session=work<CR>")
  child:type(":2RunCode session=work<CR>")
  t.contains(editor.ready(child), 'enters the live session "work"')
  child:type("y")
  child:see("=> 42")
  child:type(":RunCode list<CR>")
  t.matches(child:see("Runs and sessions"), "session [^\n]*python [^\n]*work")
  t.eq(child:lua("vim.fn.getcompletion('RunCode reset ', 'cmdline')"), { "work" })
  child:type("<C-w>p:RunCode reset work<CR>")
  child:see("reset 1 session")
  t.contains(editor.run(child, ":2RunCode! session=work<CR>").stderr, "NameError")
end)
