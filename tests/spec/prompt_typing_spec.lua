-- A prompt that the person did not ask for never takes their typing as an answer.
local editor = require("support.editor")
local t = require("support")

local WAITING = "waiting for a pause"

local function start(keys, mode)
  local child = editor.open("a.txt", { "one two" })
  child:type(keys)
  child:wait_mode(mode)
  return child
end

local function answer(child, key)
  editor.ready(child)
  child:type(key)
  return editor.ended(child)
end

local function is_unanswered(child)
  return child:lua("require('runcode.runs').list()[1].state") == "asking"
end

-- Types a key as soon as the prompt has the focus, however slow the machine is.
local function on_focus(child, keys)
  child:lua(
    [[
      local keys = ...
      vim.api.nvim_create_autocmd("WinEnter", { callback = function()
        if vim.bo.filetype == "runcode-prompt" then
          vim.api.nvim_input(keys)
          return true
        end
      end })
    ]],
    keys
  )
end

t.test("typing goes on undisturbed, and Insert mode comes back", function()
  local child = start("A ", "i")
  -- The child types for itself, so that a busy test process cannot make a pause.
  child:lua([[
    local left, timer = 30, vim.uv.new_timer()
    timer:start(50, 50, function()
      vim.api.nvim_input("y")
      left = left - 1
      if left == 0 then timer:close() end
    end)
  ]])
  editor.agent(child, "echo ran")
  t.contains(child:see("Claude"), "echo ran")
  editor.ready(child)
  t.ok(is_unanswered(child))
  t.eq(answer(child, "y").stdout, "ran\n")
  child:wait_mode("i")
  child:type("!")
  child:see("y!")
  t.eq(child:lines(), { "one two " .. ("y"):rep(30) .. "!" })
  editor.calm(child)
end)

t.test("the cursor comes back to the middle of a line, also in Replace mode", function()
  for keys, expected in pairs({ wi = "one _two", wR = "one _wo", wcw = "one _\n" }) do
    local mode = keys == "wR" and "R" or "i"
    local child = start(keys, mode)
    editor.agent(child, "true")
    t.eq(answer(child, "n").status, "denied")
    child:wait_mode(mode)
    child:type("_")
    child:see(expected)
  end
end)

t.test("keys in its first moments are ignored", function()
  local child = start("", "n")
  on_focus(child, "yaes:q<CR>")
  editor.agent(child, "true")
  editor.ready(child)
  t.ok(is_unanswered(child))
  t.eq(answer(child, "y").status, "ok")
end)

t.test("a word or a paste after a pause is not an answer", function()
  local child = start("A", "i")
  editor.agent(child, "true")
  editor.ready(child)
  child:type("and yes")
  child:paste("y\ny\n")
  vim.wait(700)
  editor.ready(child)
  t.ok(is_unanswered(child))
  t.eq(answer(child, "n").status, "denied")
  t.eq(child:lines(), { "one two" })
  editor.calm(child)
end)

t.test("Terminal mode comes back", function()
  local child = start(":terminal cat<CR>i", "t")
  editor.agent(child, "echo ran")
  t.eq(answer(child, "y").stdout, "ran\n")
  child:wait_mode("t")
  child:type("typed<CR>")
  child:see("typed\ntyped")
  editor.calm(child)
end)

for name, case in pairs({
  ["the command line"] = { ":echo 'x", "c", "y<C-c>" },
  ["the command-line window"] = { "q:", "n", "yy:q<CR>" },
  ["an operator"] = { "y", "no", "y" },
  ["a selection"] = { "ve", "v", "y" },
  ["an insert into a block"] = { "<C-v>I", "i", "y<Esc>" },
  ["a recording"] = { "qa", "n", "yyq" },
}) do
  t.test("it waits for the end of " .. name, function()
    local child = start(case[1], case[2])
    editor.agent(child, "true")
    vim.wait(1300)
    t.ok(child:lua("vim.bo.filetype") ~= "runcode-prompt")
    t.eq(child:mode(), case[2])
    child:type(case[3])
    editor.ready(child)
    t.ok(is_unanswered(child))
    t.eq(answer(child, "y").status, "ok")
    editor.calm(child)
  end)
end

t.test("requests queue, and a doubled key answers only one", function()
  local child = start("", "n")
  editor.agent(child, "echo first")
  editor.agent(child, "echo second")
  t.contains(editor.ready(child), "echo first")
  child:type("yy")
  child:see("1 │ echo second")
  editor.ready(child)
  t.eq(answer(child, "n").status, "denied")
  child:wait("vim.fn.bufname() == 'a.txt'")
end)

t.test("what the person asks for goes before what they did not", function()
  local child = start(":", "c")
  editor.agent(child, "echo theirs")
  child:type("RunCommand echo mine<CR>")
  child:see("1 │ echo mine")
  t.eq(answer(child, "y").stdout, "mine\n")
  child:see("1 │ echo theirs")
  t.ok(is_unanswered(child))
end)

t.test("a mapping that calls the API can be answered, and typed into", function()
  local child = start("", "n")
  child:type(":lua require('runcode').execute_command({ command = 'read a; echo got $a', display = 'terminal' })<CR>")
  editor.ready(child)
  child:type("y")
  child:wait_mode("t")
  child:type("x<CR>")
  child:see("got x")
  editor.calm(child)
end)

t.test("a cancelled request takes its prompt away", function()
  local child = start("qa", "n")
  local id = editor.agent(child, "true")
  child:see(WAITING)
  child:lua("require('runcode.runs').get(...):cancel()", id)
  child:gone(WAITING)
  t.eq(editor.ended(child).status, "cancelled")
end)

t.test("run:wait() reads the answer itself, and still returns in time", function()
  local child = start("", "n")
  child:lua("_G.run = require('runcode').execute_command({ command = 'echo waited' })")
  t.eq(child:lua("run:wait(100)"), nil)
  child:lua("vim.schedule(function() _G.result = run:wait() end)")
  child:wait_for(function()
    return child:screen():find("a always  s sandbox") or child:screen():find("a always ─")
  end)
  child:type("y")
  t.eq(child:wait("_G.result").stdout, "waited\n")
  editor.calm(child)
end)
