local editor = require("support.editor")
local t = require("support")

t.test("start-up loads no module", function()
  local loaded = [[vim.tbl_filter(function(name) return name:find("^runcode") end, vim.tbl_keys(package.loaded))]]
  t.eq(t.child():lua(loaded), {})
end)

t.test("arguments become the request's fields", function()
  local child = editor.open("a.sh", { 'echo "$A/$B"; cat' })
  local result, request = editor.run(child, [[:RunCode! env=A=x=1 env=B=two\ words stdin=in timeout_ms=9000<CR>]])
  t.eq({ result.stdout, request.timeout_ms, request.confirm }, { "x=1/two words\nin", 9000, false })
end)

t.test("a mistake gets one line that names it", function()
  local child = editor.open("a.sh", { "true" }, { columns = 70 })
  for command, complaint in pairs({
    ["RunCode nonsense"] = 'unknown subcommand "nonsense"',
    ["RunCode colour=red"] = 'unknown argument "colour"',
    ["RunCode code=x"] = 'unknown argument "code"',
    ["RunCode timeout_ms=soon"] = "timeout_ms must be a whole number",
    ["RunCode sandbox=yes"] = "sandbox must be true or false",
    ["RunCode env=A"] = "env=NAME=value",
    ["RunCode cell bare"] = 'expected key=value, not "bare"',
    ["RunCode toggle now"] = "too many arguments for toggle",
    ["RunCode toggle"] = "no output to show",
    ["RunCode last"] = "nothing has run yet",
    ["RunCode stop"] = "nothing is running",
    ["RunCode stop x"] = "not a run's id",
    ["RunCode errors"] = "no errors",
    ["RunCode language=klingon"] = "klingon",
  }) do
    child:type(":" .. command .. "<CR>")
    child:wait_for(function()
      return (child:screen():match("runcode: [^\n]*") or ""):find(complaint, 1, true)
    end, complaint)
    editor.calm(child)
  end
  child:type(":RunCode " .. ("x"):rep(300) .. "<CR>")
  child:see(("x"):rep(70))
  t.contains(child:lua("vim.fn.execute('messages')"), ("x"):rep(300))
  editor.calm(child)
end)

t.test("a message needs no key even without a command line", function()
  local child = t.child({ init = "vim.o.cmdheight = 0" })
  child:type(":RunCode stop<CR>")
  child:see("nothing is running")
  editor.calm(child)
end)

t.test("a message that is too long for the command line is shown whole, until a key is typed", function()
  local child = editor.open("a.py", { "1" }, { columns = 80, lines = 24 })
  local remedies = {
    ["RunCode language=cobol"] = "add it to the `languages` option",
    ["RunCode display=tab"] = "`none`",
    ["RunCode trace language=c"] = "lua",
  }
  for command, remedy in pairs(remedies) do
    child:type((":%s<CR>"):format(command))
    child:wait("#vim.api.nvim_list_wins() == 2")
    local whole = child:lua("vim.fn.execute('1messages')")
    t.contains(whole, remedy)
    child:see(whole:match("%S+$"))
    t.contains(child:screen():gsub("%s", ""), (whole:gsub("%s", "")))
    editor.calm(child)
    child:type("0")
    child:wait("#vim.api.nvim_list_wins() == 1")
  end
end)

t.test("completion", function()
  local child = editor.open("notes.txt", { "" })
  local function complete(line)
    return child:lua("vim.fn.getcompletion(..., 'cmdline')", line)
  end
  t.eq(complete("RunCode l"), { "last", "line", "list", "log", "language=" })
  t.eq(complete("'<,'>RunCode! cell dry"), { "dry_run=" })
  t.eq(complete("RunCode dry_run="), { "dry_run=false", "dry_run=true" })
  t.eq(complete("RunCode sandbox=true display=in"), { "display=inline" })
  t.contains(complete("RunCode language=py"), "language=python")
  t.eq(complete("RunCode toggle "), {})
  t.contains(complete("RunCommand mkdi"), "mkdir")
  t.eq(complete("RunCommand ++display=te"), { "++display=terminal" })
  t.contains(complete("RunCommand ++display=terminal mkdi"), "mkdir")
  t.eq(complete("RunCommand cat no"), { "notes.txt" })
end)

t.test(":RunCommand runs its text as written, with no input and no timeout", function()
  local child = t.child()
  local result, request = editor.run(child, [[:RunCommand! A=1; echo "$A%" '#' | cat; cat<CR>]])
  t.eq({ result.stdout, request.timeout_ms }, { "1% #\n", 0 })
  result, request = editor.run(child, ":RunCommand! ++env=A=1 ++timeout_ms=9000 echo $A ++env=A=2<CR>")
  t.eq({ result.stdout, request.timeout_ms }, { "1 ++env=A=2\n", 9000 })
end)

t.test("last repeats the person's run, and asks again", function()
  local child = t.child()
  editor.run(child, ":RunCommand! echo x >> count; wc -l <lt> count<CR>")
  local id = editor.agent(child, "echo theirs")
  child:lua("require('runcode.runs').stop(...)", id)
  t.eq(editor.run(child, ":RunCode last<CR>n").status, "denied")
  t.eq(vim.trim(editor.run(child, ":RunCode! last<CR>").stdout), "2")
end)

t.test("list shows what runs, and stop ends it", function()
  local child = t.child()
  child:type(":RunCommand! sleep 600<CR>:RunCommand! sleep 601<CR>:RunCode list<CR>")
  child:wait_for(function()
    return child:screen():find("running +user[^\n]*sleep 600\n[^\n]*running +user[^\n]*sleep 601")
  end, "both runs")
  child:type("<C-w>jGx")
  t.eq(editor.ended(child).status, "cancelled")
  child:gone("sleep 601")
  child:type(":RunCode stop<CR>")
  child:see("Nothing is running")
  editor.calm(child)
end)

t.test("a dry run shows the plan and runs nothing", function()
  local child = editor.open("a.sh", { "touch made" })
  child:type(":RunCode dry_run=true<CR>")
  child:see("dry run · ask")
  local output = table.concat(editor.output(child), "\n")
  for _, part in ipairs({ "Verdict  ask", "Folder   " .. child.cwd, "Run      ", "touch made" }) do
    t.contains(output, part)
  end
  t.eq(t.read(child.cwd .. "/made"), nil)
end)

t.test("the statusline follows a run", function()
  local child = editor.open("a.sh", { "read line; exit 3" })
  child:cmd([[set statusline=[%{v:lua.require'runcode'.statusline()}] ]])
  child:see("[]")
  child:type(":RunCode<CR>")
  child:see("[? 1 asking]")
  child:type("y")
  child:see("[● sh running · ")
  child:lua("require('runcode.runs').last():write(nil)")
  child:see("[✗ failed · exit 3")
end)
