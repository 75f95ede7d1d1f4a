-- :RunCommand in place of :make.
local editor = require("support.editor")
local t = require("support")

-- Runs a command, and gives each quickfix entry as "file:line text".
local function errors_of(child, command)
  editor.run(child, (":RunCommand! %s<CR>"):format(command))
  child:cmd("RunCode errors")
  return child:lua([[vim.tbl_map(function(item)
    return ("%s:%d %s"):format(vim.fn.fnamemodify(vim.fn.bufname(item.bufnr), ":."), item.lnum, item.text)
  end, vim.fn.getqflist())]])
end

-- Presses <CR> on the output's first line with this text, and gives the place that it leads to.
local function jump_from(child, text)
  child:cmd("cclose")
  child:lua("vim.fn.win_gotoid((require('runcode.ui.display.split').window()))")
  t.ok(child:lua("vim.fn.cursor(1, 1) and vim.fn.search('\\\\V' .. ..., 'c')", text) > 0, text)
  child:type("<CR>")
  return child:wait("vim.bo.buftype == '' and vim.fn.expand('%:.') .. ':' .. vim.fn.line('.')")
end

local function check(files, command, expected, text, opts)
  local child = t.child(vim.tbl_extend("force", { cwd = t.project(files) }, opts or {}))
  local found = errors_of(child, command)
  t.matches(found[1] or "", expected, vim.inspect({ found, editor.output(child) }))
  t.eq(jump_from(child, text), found[1]:match("^.-:%d+"))
  editor.calm(child)
end

t.test("cc under a recursive make, with a file of the same name above", function()
  t.need("make", "cc")
  check({
    Makefile = "all:\n\t$(MAKE) -C 'my lib'\n",
    ["main.c"] = "int main(void) {}\n\n",
    ["my lib/Makefile"] = "all:\n\tcc -c main.c\n",
    ["my lib/main.c"] = "int a;\nint b = nothing;\n",
  }, "make", "^my lib/main.c:2 error: .*nothing", "error:")
end)

t.test("cargo, from a member of a workspace", function()
  t.need("cargo")
  local files = {
    ["Cargo.toml"] = '[workspace]\nmembers = ["app"]\nresolver = "2"\n',
    ["app/Cargo.toml"] = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
    ["app/src/main.rs"] = "fn main() {\n    nothing();\n}\n",
  }
  check(files, "++cwd=app cargo check --offline -q", "^app/src/main.rs:2 error%[E0425%]", "error[E0425]")
end)

t.test("go test, which names a file without its package", function()
  t.need("go")
  check({
    ["go.mod"] = "module example.com/app\n",
    ["pkg/a_test.go"] = 'package pkg\nimport "testing"\nfunc TestA(t *testing.T) { t.Error("bad") }\n',
  }, "go test ./...", "^pkg/a_test.go:3 bad", "a_test.go")
end)

t.test("tsc", function()
  local modules = vim.env.RUNCODE_TEST_TYPESCRIPT or t.missing("RUNCODE_TEST_TYPESCRIPT is not set")
  local command = ("node %s/typescript/bin/tsc --noEmit --lib es5 src/a.ts"):format(modules)
  check({ ["src/a.ts"] = "\nconst n: number = '';\n" }, command, "^src/a.ts:2 error TS2322", "TS2322")
end)

t.test("pytest", function()
  local files = { ["tests/test_a.py"] = "def test_a():\n    assert 1 == 2\n" }
  check(files, "python3 -m pytest -q", "^tests/test_a.py:2 assert 1 == 2", "E   ", { env = editor.with_pytest() })
end)

t.test("the buffer's errorformat, and its makeprg when there is no command", function()
  local init = [[vim.bo.errorformat = "at line %l of %f: %m"; vim.bo.makeprg = "echo at line 2 of %: odd $*"]]
  check({ ["a b.x"] = "1\n2\n" }, "", "^a b.x:2 odd", "odd", { init = init, args = { "a b.x" } })
end)

t.test("a flood of long lines does not hold the editor up", function()
  local child = t.child()
  editor.run(child, [[:RunCommand! yes "$(printf 'a:1(2 %.0s' $(seq 900))" | head -n 3000<CR>]])
  local started = vim.uv.hrtime()
  child:cmd("RunCode errors")
  t.ok(vim.uv.hrtime() - started < 30e9)
  t.eq(child:lua("vim.fn.getqflist()"), {})
end)

t.test("++expand=true gives each name as one word of text", function()
  local name = [[-a b'c"$(touch made)`touch made`\d.txt]]
  local child = t.child({ cwd = t.project({ [name] = "" }) })
  child:lua("vim.cmd.edit({ ..., magic = { file = false } })", "./" .. name)
  child:lua("vim.cmd('cd .')")
  local path = "./" .. name
  for command, expected in pairs({
    [ [[printf '%s|' % %:e \% "<%>" a#b]] ] = ("%s|txt|%%|<%s>|a#b|"):format(path, path),
    [ [[printf '%s' "$(printf '%s' %:r)"]] ] = path:sub(1, -5),
  }) do
    local result = editor.run(child, (":RunCommand! ++expand=true %s<CR>"):format(command:gsub("<", "<lt>")))
    t.eq(result.stdout, expected)
  end
  t.eq(editor.run(child, ":RunCommand! echo %<CR>").stdout, "%\n")
  child:type(":RunCommand! ++expand=true echo `cat %`<CR>")
  child:see("write the name out")
  t.eq(vim.fn.readdir(child.cwd), { name })
end)

t.test("a command that lacks the project's virtualenv says how to use it", function()
  t.need("python3")
  local root = t.enter_project({ [".venv/bin/only-here"] = "#!/bin/sh\n", ["go.sh"] = "only-here\n" })
  t.eq(vim.system({ "python3", "-m", "venv", "--without-pip", ".venv" }, { cwd = root }):wait().code, 0)
  local function message(command)
    return require("runcode").execute_command({ command = command, confirm = false }):wait().message
  end
  t.matches(message("only-here -x"), "^run %.venv/bin/only%-here, as the virtualenv is not active")
  t.matches(message("python3 -c 'import absent'"), "^run %.venv/bin/python3,")
  t.matches(message("sh go.sh"), "^begin with `%. %.venv/bin/activate;`")
  for _, command in ipairs({ "nowhere", ".venv/bin/python -c 'import absent'", "false" }) do
    t.lacks(message(command), "virtualenv")
  end
end)
