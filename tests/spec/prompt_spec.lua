local editor = require("support.editor")
local t = require("support")

local function shell(lines, opts)
  return editor.open("a.sh", lines or { "echo $((6 * 7))" }, opts)
end

t.test("shows the plan, and y runs it", function()
  local child = shell()
  child:type(":RunCode env=COLOUR=red stdin=hello timeout_ms=5000<CR>")
  local screen = editor.ready(child)
  for _, part in ipairs({ "asked to run sh", "1 │ echo $((6 * 7))", child.cwd, "COLOUR=red", "hello", "Timeout  5 s" }) do
    t.contains(screen, part)
  end
  t.matches(screen, "Run +%S*sh")
  t.eq(child:lua("vim.fn.synIDattr(vim.fn.synstack(vim.fn.line('$'), 1)[2], 'name'):sub(1, 2)"), "sh")
  child:type("y")
  t.eq(editor.ended(child).stdout, "42\n")
  child:gone("asked to run")
  t.eq(child:lua("vim.fn.bufname()"), "a.sh")
  editor.calm(child)
end)

t.test("every way to close it refuses", function()
  local child = shell()
  for _, keys in ipairs({
    "n",
    "q",
    "<Esc>",
    "<C-c>",
    ":q<CR>",
    "<C-w>c",
    ":bwipeout!<CR>",
    ":bdelete<CR>",
    "ZQ",
    ":enew!<CR>",
  }) do
    local before = child:lua("(require('runcode.runs').last() or { id = 0 }).id")
    child:type(":RunCode<CR>")
    editor.ready(child)
    child:type(keys)
    t.eq(editor.ended(child, before).status, "denied", keys)
    child:gone("asked to run")
    t.eq(child:lua("{ vim.fn.bufname(), #vim.api.nvim_list_wins() }"), { "a.sh", 1 }, keys)
  end
  editor.calm(child)
end)

t.test("a does not ask again for the same request", function()
  local child = shell()
  child:type(":RunCode<CR>")
  editor.ready(child)
  child:type("a")
  editor.ended(child)
  t.eq(editor.run(child, ":RunCode<CR>").stdout, "42\n")
  child:type(":RunCode env=A=b<CR>")
  editor.ready(child)
end)

t.test("e edits the code, which is shown again before it runs", function()
  local child = shell()
  child:type(":RunCode<CR>")
  editor.ready(child)
  child:type("e")
  child:see("Edit before running")
  child:type("ccecho dropped<Esc>:q!<CR>")
  t.contains(editor.ready(child), "1 │ echo $((6 * 7))")
  child:type("e")
  child:see("Edit before running")
  child:type("ccecho edited<Esc>:wq<CR>")
  t.contains(editor.ready(child), "1 │ echo edited")
  child:type("y")
  local result = editor.ended(child)
  t.eq({ result.stdout, result.edited }, { "edited\n", "echo edited\n" })
  t.eq(child:lines(), { "echo $((6 * 7))" })
  editor.calm(child)
end)

-- Shows a made-up prompt, so that nothing can run, and collects its answers.
local function show(child, plan, prompt)
  local base = { caller = "user", kind = "code", language = "sh", source = "true", argv = { "sh" }, cwd = "/project" }
  plan = vim.tbl_extend("force", base, { timeout_ms = 0, env = {} }, plan)
  child:lua(
    [[
      local prompt = require("runcode.ui.prompt")
      _G.answers = {}
      _G.withdraw = prompt.ask(..., function(reply) table.insert(answers, reply.answer) end)
      prompt.focus()
    ]],
    vim.tbl_extend("force", { id = 0, plan = plan, verdict = "ask", can_sandbox = true }, prompt or {})
  )
end

t.test("danger says why, and needs yes typed out", function()
  local child = shell()
  show(child, {}, { verdict = "danger", reasons = { "deletes the home folder" } })
  t.contains(child:see("type yes"), "Danger   deletes the home folder")
  child:type("y<CR>a<CR>ys<CR>yess<CR>ye")
  child:see("ye_")
  t.eq(child:lua("answers"), {})
  child:type("s<CR>")
  t.eq(child:wait("answers[1] and answers"), { "run" })
end)

t.test("s is offered only where it can work", function()
  local child = shell()
  show(child, {}, { can_sandbox = false })
  t.lacks(editor.ready(child), "sandbox")
  child:type("sn")
  t.eq(child:wait("answers[1] and answers"), { "refuse" })
  show(child, {})
  child:see("s sandbox")
  child:type("s")
  t.eq(child:wait("answers[1] and answers"), { "sandbox" })
end)

t.test("s runs it in the sandbox", function()
  t.need("bwrap")
  local outside = t.project()
  local child = shell({ ("echo in > inside; echo out > %s/outside"):format(outside) })
  child:type(":RunCode<CR>")
  editor.ready(child)
  child:type("s")
  editor.ended(child)
  t.eq({ t.read(child.cwd .. "/inside"), t.read(outside .. "/outside") }, { "in\n" })
end)

t.test("names the session, kernel and target, and says when the sandbox is left", function()
  local child = shell()
  show(child, { session = "work", session_live = true, kernel = "ir", target = "gpu", leaves_sandbox = true })
  local screen = editor.ready(child)
  for _, part in ipairs({ 'enters the live session "work"', "Kernel   ir", "Target   gpu", "leaves the sandbox" }) do
    t.contains(screen, part)
  end
  child:lua("withdraw()")
  child:gone("Kernel")
  t.eq(child:lua("answers"), {})
end)

t.test("nothing in the request can hide or fake a part of it", function()
  local child = shell(nil, { init = "vim.cmd('set conceallevel=3 foldmethod=marker nowrap modeline')" })
  show(child, {
    source = "a\27[2K\rb\226\128\174c\226\128\139d\0e\255f\204\129 é日本\n# {{{\nfolded\n# vim: set nowrap fdm=marker:",
    cwd = "/a\nSandbox  on",
    env = { ["%{x}"] = "b\226\129\166" },
  })
  local screen = editor.ready(child)
  t.contains(screen, "1 │ a<U+001B>[2K<U+000D>b<U+202E>c<U+200B>d<U+0000>e<FF>f<U+0301> é日本")
  for _, part in ipairs({ "3 │ folded", "/a<U+000A>Sandbox  on", "%{x}=b<U+2066>", "9 invisible characters" }) do
    t.contains(screen, part)
  end
end)

t.test("says when there is more than fits, and scrolls to it", function()
  local child = shell(nil, { columns = 60, lines = 16 })
  for _, padding in ipairs({ ("\n"):rep(200), (" "):rep(20000), ("\t"):rep(500) }) do
    show(child, { source = "echo start" .. padding .. "BURIED" })
    t.lacks(child:see("↓"), "BURIED")
    child:type("G")
    t.contains(child:see("BURIED"), "↑")
    child:lua("withdraw()")
    child:gone("BURIED")
  end
  show(child, { source = "echo first", stdin = ("x\n"):rep(500) })
  t.contains(child:see("shown below the code"), "1 │ echo first")
end)

t.test("a line that wraps is shown whole", function()
  local child = shell(nil, { columns = 50 })
  for extra = 0, 12, 3 do
    show(child, { source = ("x"):rep(70 + extra) .. "\n" .. ("y"):rep(35 + extra) .. "\nEND" .. extra })
    t.lacks(child:see("END" .. extra), "more")
    child:lua("withdraw()")
  end
end)

t.test("survives a tiny screen and a resize", function()
  local child = shell(nil, { columns = 20, lines = 5 })
  child:type(":RunCode<CR>")
  child:see("↓more")
  child:resize(100, 30)
  t.lacks(child:see("1 │ echo $((6 * 7))"), "more")
  child:resize(12, 3)
  child:type("y")
  t.eq(editor.ended(child).stdout, "42\n")
  editor.calm(child)
end)

t.test("can be left, follows to another tab, and is found again", function()
  local child = shell()
  child:type(":RunCode<CR>")
  editor.ready(child)
  child:type("<C-w>w")
  child:see(":RunCode prompt")
  child:type(":tabnew<CR>")
  child:wait("vim.fn.tabpagenr() == 2 and #vim.api.nvim_tabpage_list_wins(0) == 2")
  child:lua("vim.cmd('RunCode prompt')")
  editor.ready(child)
  child:type("y")
  t.eq(editor.ended(child).stdout, "42\n")
  t.eq(child:lua("vim.fn.tabpagenr()"), 2)
  editor.calm(child)
end)

t.test("it leaves out our temporary files until d is pressed, but never an argument", function()
  t.need("python3")
  local child = editor.open("a.py", { "print(1)" }, { columns = 200 })
  child:type(":RunCode -- /runcode-0123456789ab/x<CR>")
  local screen = editor.ready(child)
  t.matches(screen, "You asked to run python")
  t.matches(screen, "python3 … /runcode%-0123456789ab/x")
  t.lacks(screen, "Input")
  child:type("d")
  child:see("runcode_main")
  editor.ready(child)
  child:type("y")
  t.eq(editor.ended(child).stdout, "1\n")
end)
