-- :RunCode statement, function and test, and the words after `--`.
local editor = require("support.editor")
local t = require("support")

local function chosen(child, keys)
  return select(2, editor.run(child, keys .. " dry_run=true<CR>"))
end

t.before_each(function()
  t.need("python3")
end)

t.test("statement takes the one at the cursor, from indentation and comments too", function()
  local child = editor.open("a.py", {
    "for n in (1,",
    "          2):",
    "    # About the next line.",
    "    print(n)  # Shows it.",
    "    é = 1; b = 2",
    "",
    "",
    "x = 1",
  })
  for keys, code in pairs({
    ["2G$:"] = table.concat(child:lines(), "\n", 1, 5) .. "\n",
    ["3G$:"] = "    print(n)\n",
    ["4G0:"] = "    print(n)\n",
    ["4G$:"] = "    print(n)\n",
    ["5G$:"] = "b = 2\n",
    ["gg:8"] = "x = 1\n",
  }) do
    t.eq(chosen(child, keys .. "RunCode statement").code, code, keys)
  end
  child:type("7G:RunCode statement<CR>")
  child:see("there is no statement at the cursor")
  child:type(":1,2RunCode statement<CR>")
  child:see("statement takes one line")
  editor.calm(child)
end)

t.test("a script finds the run started, and the maps work", function()
  local child = editor.open("a.py", { "def f():", "    return 7", "print(f())" })
  t.eq(child:lua("require('runcode').last()"), nil)
  local script = "vim.cmd('3 | RunCode! statement'); return require('runcode').last():wait().stdout"
  t.eq(child:lua(script), "7\n")
  child:cmd("nmap gs <Plug>(runcode-statement)")
  child:cmd("nmap gf <Plug>(runcode-function)")
  t.eq(editor.run(child, "gsy").stdout, "7\n")
  t.eq(editor.run(child, "gggfy").value, "7")
end)

t.test("a slow parse blocks nothing for long, and CTRL-C or going on drops the run", function()
  local child = editor.open("a.py", { "print(1)" })
  -- The parser's answer is held back until the test releases it.
  child:lua([[
    local native, answers = require("runcode.native").get(), require("runcode.runs.pump").answers
    local locate = native.locate
    function native.locate(...)
      answers[locate(...)] = function(found)
        _G.release = function()
          _G.release = nil
          answers[0](found)
        end
      end
      return 0
    end
  ]])
  child:type(":RunCode! statement<CR>")
  child:wait("release ~= nil")
  child:type("<C-c>")
  child:see("interrupted: nothing was run")
  child:lua("release()")

  child:type(":RunCode! statement<CR>$")
  child:wait("vim.fn.col('.') == 8")
  child:lua("release()")
  child:see("nothing was run, as you went on")
  t.eq(child:lua("require('runcode').last()"), nil)

  child:cmd("RunCode! statement")
  child:lua("release()")
  t.eq(editor.ended(child).stdout, "1\n")
end)

t.test("they work in a fence, also inside a quote", function()
  local child = editor.open("a.md", {
    "```python",
    "STEP = 2",
    "```",
    "> ```python",
    "> def scale(n):",
    ">     return n * STEP",
    "> # A comment.",
    "> print(1); print(scale(",
    ">     4))",
    "> ```",
  })
  t.eq(editor.run(child, "8G$:RunCode! statement<CR>").stdout, "8\n")
  t.eq(editor.run(child, "7G:RunCode! statement<CR>").stdout, "1\n")
  t.eq(editor.run(child, "6G0:RunCode! function -- 5<CR>").value, "10")
  t.eq(editor.run(child, "4G:RunCode! function -- 6<CR>").value, "12")
  editor.calm(child)
end)

t.test("with no grammar of ours Neovim's parser chooses the statement", function()
  if not vim.api.nvim_get_runtime_file("parser/c.*", false)[1] then
    t.skip("this Neovim has no parser for C")
  end
  local init = "vim.treesitter.language.register('c', 'awk')"
  local child = editor.open("a.awk", { "int f() {", "  one(1,", "      2);", "  two();", "}" }, { init = init })
  t.eq(chosen(child, "3G:RunCode statement").code, "  one(1,\n      2);\n")
end)

t.test("with no parser at all the message names the way out", function()
  local child = editor.open("a.tcl", { "puts 1" })
  child:type(":RunCode function<CR>")
  child:see("select the function and a call of it")
  child:type(":RunCode statement<CR>")
  child:see("select the statement: there is no parser for tcl")
  editor.calm(child)
end)

t.test("function passes its arguments as they were typed, asks for them, and remembers them", function()
  local child = editor.open("a.py", { "def join(a, b='-'):", "    return a + b" }, { columns = 80 })
  local result, request = editor.run(child, [[:RunCode! function env=A=\ --\ b -- "x\\  \"", b='| --'<CR>]])
  t.eq({ request.call, request.env }, { [["x\\  \"", b='| --']], { A = " -- b" } })
  t.eq(result.value, [['x\\  "| --']])
  child:type(":RunCode! function<CR>")
  child:see("join(a, b='-'): " .. request.call)
  child:type("<Esc>")
  child:wait_mode("n")
  t.eq(editor.ended(child).id, result.id)
  t.eq(editor.run(child, ":RunCode! function<CR><C-u>'y'<CR>").value, "'y-'")
  t.eq(editor.run(child, ":RunCode! last<CR>").value, "'y-'")
  editor.calm(child)
end)

t.test("an edit at the prompt changes the function that is called", function()
  local child = editor.open("a.py", { "def f(n):", "    return n + STEP", "STEP = 1" })
  child:type(":RunCode function -- 4<CR>")
  editor.ready(child)
  child:type("e")
  child:see("Edit before running")
  child:type(":1put ='    n *= 10'<CR>:wq<CR>")
  child:see("│     n *= 10")
  editor.ready(child)
  child:type("y")
  t.eq(editor.ended(child).value, "41")
  t.eq(editor.run(child, ":RunCode! last<CR>").value, "41")
end)

t.test("a method is called on an object, which is asked for too", function()
  local child = editor.open("a.py", {
    "class Box:",
    "    def __init__(self, w=1): self.w = w",
    "    def grow(self, by):",
    "        return self.w + by",
  })
  t.eq(editor.run(child, "4G:RunCode! function -- 2<CR>").value, "3")
  child:type(":RunCode! function<CR>")
  child:see("Object for Box.grow: Box(")
  t.eq(editor.run(child, "<C-u>Box(10)<CR><CR>").value, "12")
  t.eq(editor.run(child, ":RunCode! function -- 5<CR>").value, "15")
  editor.calm(child)
end)

t.test("the session option steps aside for arguments, and a named session refuses them", function()
  local child = editor.open("a.py", { "import sys", "print(sys.argv[1:])" }, { setup = { session = "default" } })
  local result, request = editor.run(child, [[:RunCode! timeout_ms=9000 -- a=1 b\ c --<CR>]])
  t.eq({ result.stdout, request.session }, { "['a=1', 'b c', '--']\n" })
  t.eq(editor.run(child, ":RunCode! last<CR>").stdout, result.stdout)
  t.eq(editor.run(child, ":RunCode! last -- z<CR>").stdout, "['z']\n")
  child:type(":RunCode session=s -- a<CR>")
  child:see("args: needs a new process; leave out session")
  t.eq(child:lua("vim.fn.getcompletion('RunCode -- a.', 'cmdline')"), { "a.py" })
  t.eq(child:lua("vim.fn.getcompletion('RunCode test include=a', 'cmdline')"), { "include=all" })
end)
