-- The prompt, reached from unusual places and with unusual requests.
local editor = require("support.editor")
local t = require("support")

local function shell(opts)
  return editor.open("a.sh", { "echo one", "echo two" }, opts)
end

local function approve(child)
  editor.ready(child)
  child:type("y")
  return editor.ended(child)
end

t.test("an autocommand's prompt gets the focus", function()
  local child = shell({ init = "vim.cmd('autocmd BufWritePost *.sh RunCode')" })
  child:type(":write<CR>")
  child:wait("vim.bo.filetype == 'runcode-prompt'")
  t.eq(approve(child).stdout, "one\ntwo\n")
  child:wait("vim.fn.bufname() == 'a.sh'")
  editor.calm(child)
end)

t.test("a script's second :RunCode runs the buffer, not the prompt", function()
  local child = shell()
  child:lua("vim.cmd('1RunCode') vim.cmd('2RunCode')")
  t.contains(editor.ready(child), "echo one")
  child:type("n")
  child:see("2 │ echo two")
  t.eq(approve(child).stdout, "two\n")
  editor.calm(child)
end)

t.test("the output window holds no code", function()
  local child = shell()
  editor.run(child, ":RunCode!<CR>")
  child:type("<C-w>j:RunCode<CR>")
  child:see("holds no code")
end)

t.test("Insert mode comes back after CTRL-O", function()
  local child = shell()
  child:type("i<C-o>:RunCode<CR>")
  approve(child)
  child:wait_mode("i")
end)

t.test("an answer is not typing, so the next prompt needs no pause", function()
  local child = shell()
  child:type(":RunCode<CR>")
  approve(child)
  child:gone("n refuse")
  -- With the clock at a standstill no pause can come.
  child:lua("vim.uv.hrtime = function() return 0 end")
  local id = editor.agent(child, "true")
  editor.ready(child)
  child:type("n")
  t.eq(editor.ended(child, id - 1).status, "denied")
end)

t.test("a typed-out no refuses danger, and none of it reaches the buffer", function()
  local child = shell()
  for _, keys in ipairs({ "no<CR>", "no", "n", "n0" }) do
    child:type(":RunCommand chmod 777 missing<CR>")
    child:see("type yes")
    child:type(keys)
    child:gone("type yes")
    t.eq(editor.ended(child).status, "denied")
    t.eq({ child:mode(), child:lua("vim.fn.line('.')"), #child:lines() }, { "n", 1, 2 })
  end
end)

t.test("run:wait() is answered in the command-line window", function()
  local child = shell()
  child:type("q::lua result = require('runcode').execute_command({ command = 'echo waited' }):wait()<CR>")
  t.eq(approve(child).stdout, "waited\n")
  child:gone("n refuse")
  t.eq(child:lua("{ result.status, vim.fn.getcmdwintype() }"), { "ok", ":" })
  editor.calm(child)
end)

t.test("run:wait() raises an error where no prompt can be shown, and the request stays", function()
  local child = shell()
  child:lua([[
    vim.keymap.set("n", "Q", function()
      local run = require("runcode").execute_command({ command = "echo later" })
      _G.problem = select(2, pcall(run.wait, run))
      return ""
    end, { expr = true })
  ]])
  child:type("Q")
  t.contains(child:wait("_G.problem"), "the prompt can't be shown here: E565")
  t.eq(approve(child).stdout, "later\n")
end)

t.test("a callback's error asks for no key", function()
  local child = shell()
  child:lua(
    "require('runcode').execute_command({ command = 'true', confirm = false }, function() error('boom', 0) end).id"
  )
  child:see("error in on_done: boom")
  t.eq(child:mode(), "n")
end)

t.test("one long line is revealed in slices too", function()
  local plain, shown = ("x"):rep(2 ^ 21 + 1), nil
  require("runcode.ui.pace").run(function()
    return (require("runcode.ui.text").reveal(plain .. "é\27" .. plain))
  end, function(_, line)
    shown = line
  end)
  t.eq(shown, nil)
  t.wait_for(function()
    return shown
  end, "the line")
  t.ok(shown == plain .. "é<U+001B>" .. plain)
end)

t.test("a large request is laid out in slices, and shown whole", function()
  local child = shell()
  child:lua([[
    local code = ("# é\n"):rep(30000) .. "print('last')"
    require("runcode").execute_code({ code = code, stdin = ("x"):rep(2 ^ 21) })
  ]])
  t.contains(editor.ready(child), "2.0 MiB, ONLY THE FIRST 1.0 MiB")
  child:wait("vim.fn.search('last') > 0")
  child:see("30001 │ print('last')")
  t.eq(approve(child).stdout, "last\n")
end)

t.test("moved into a split, it still shows its keys and what is out of sight", function()
  local child = shell()
  editor.agent(child, ("true\n"):rep(60) .. "echo last")
  editor.ready(child)
  child:type("<C-w>L")
  child:gone("╭")
  child:resize(150, 24)
  child:see("more lines below  y run  n refuse")
  child:type("y")
  t.eq(editor.ended(child).stdout, "last\n")
  editor.calm(child)
end)

t.test("a buffer takes a long plan in slices, with its highlights", function()
  local plans, buf = require("runcode.ui.plan"), require("runcode.ui.windows").buffer()
  local below = { { label = "Input", value = "last" } }
  local rows = plans.rows({ above = {}, code = vim.split(("x\n"):rep(50000), "\n"), below = below })
  plans.fill(buf, rows)
  t.eq(vim.api.nvim_buf_line_count(buf), 20000)
  t.wait_for(function()
    return vim.api.nvim_buf_line_count(buf) == #rows.lines
  end)
  t.eq(vim.api.nvim_buf_get_lines(buf, 0, -1, false), rows.lines)
  t.eq(vim.api.nvim_buf_get_extmarks(buf, -1, 0, -1, {})[1][2], 50002)
end)

t.test("slices of work let the editor in between, and can be abandoned", function()
  local pace, steps, results = require("runcode.ui.pace"), 0, {}
  local function start(name)
    return pace.run(function()
      for _ = 1, 50000 do
        steps = steps + 1
        pace.step()
      end
      return name
    end, function(_, value)
      results[#results + 1] = value
    end)
  end
  start("abandoned")()
  t.ok(steps > 0 and steps < 50000)
  start("kept")
  t.eq(
    t.wait_for(function()
      return results[1] and results
    end),
    { "kept" }
  )
end)

t.test("code is highlighted unless its lines would make motions slow", function()
  local child = t.child()
  for _, case in ipairs({ { 40, 2000, true }, { 900, 3, true }, { 1001, 1, false }, { 500, 500, false } }) do
    local code = ("#"):rep(case[1]):rep(case[2], "\n") .. "\n'end'"
    child:lua("_G.run = require('runcode').execute_code({ code = ..., language = 'sh' })", code)
    editor.ready(child)
    t.eq(child:lua("vim.fn.execute('syntax list'):find('runcodeCode') ~= nil"), case[3], case[1])
    child:type("G")
    child:see("'end'")
    child:lua("run:cancel()")
    child:gone("n refuse")
  end
end)
