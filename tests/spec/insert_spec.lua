-- Inserted output takes nothing away, and means nothing to the editor or to the code around it.
local t = require("support")

-- A buffer with these lines, which goes when the test ends.
local function buffer(filetype, lines)
  local buf = vim.api.nvim_create_buf(false, true)
  t.defer(function()
    vim.api.nvim_buf_delete(buf, { force = true })
  end)
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("noautocmd setlocal filetype=" .. filetype)
  end)
  vim.bo[buf].commentstring = vim.list_contains({ "html", "xml", "markdown" }, filetype) and "<!-- %s -->" or ""
  return buf
end

-- Inserts `output` as that of the code in one row, and returns the buffer's lines.
local function insert(buf, row, output, language)
  require("runcode.ui.insert").write({
    source = { anchor = require("runcode.source.anchor").new(buf, row, row) },
    result = { stdout = table.concat(output, "\n") .. "\n", stderr = "" },
    plan = { language = language },
  })
  return vim.api.nvim_buf_get_lines(buf, 0, -1, false)
end

t.test("a result fence that has lost its closing line is not replaced", function()
  local code = { "```sh", "echo new", "```" }
  for _, rest in ipairs({
    {},
    { "```sh", "echo later", "```" },
    { "```", "plain", "```" },
    { "```", "plain", "```", "more prose", "```sh", "echo later", "```" },
    { "````sh", "echo later", "````" },
  }) do
    local below = vim.list_extend({ "", "```result", "old", "", "Prose." }, rest)
    local buf = buffer("markdown", vim.iter({ code, below }):flatten():totable())
    for _, output in ipairs({ "first", "second" }) do
      local expected = vim.iter({ code, { "", "```result", output, "```" }, below }):flatten():totable()
      t.eq(insert(buf, 2, { output }), expected)
    end
  end
end)

t.test("a closed result fence is replaced, whatever fences follow", function()
  local lines = { "```sh", "echo", "```", "", "```result", "old", "```", "```", "plain", "```", "```sh", "open" }
  local buf = buffer("markdown", lines)
  lines[6] = "new"
  t.eq(insert(buf, 2, { "new" }), lines)
end)

t.test("output never becomes a modeline", function()
  -- Whether Neovim takes a line of the buffer for one.
  local function has_modeline(buf)
    vim.bo[buf].modeline, vim.bo[buf].textwidth = true, 0
    local ok = pcall(vim.api.nvim_buf_call, buf, function()
      vim.cmd("doautocmd User modelines")
    end)
    return not ok or vim.bo[buf].textwidth == 7
  end
  local id = vim.api.nvim_create_autocmd("User", { pattern = "modelines", command = "" })
  t.defer(function()
    vim.api.nvim_del_autocmd(id)
  end)
  for _, line in ipairs({
    "ex: tool a.txt",
    "vi:tw=7",
    "a\tvim: set tw=7 : b",
    "Vim: set tw=7:",
    "vim700: tw=7",
    "vim>700: tw=7",
    "vim<9999: tw=7",
    "vim> +1: tw=7",
    "vim>: tw=7",
    "vi: vi: vim: vim: ex: ex: tw=7",
  }) do
    t.ok(has_modeline(buffer("", { "# " .. line })), line)
    for _, filetype in ipairs({ "sh", "c", "ocaml", "html", "markdown" }) do
      local buf = buffer(filetype, { "```sh", "code", "```" })
      local lines = insert(buf, 2, { line, " " .. line })
      t.ok(not has_modeline(buf), table.concat(lines, "\n"))
    end
  end
  t.eq(insert(buffer("sh", { "x" }), 1, { "ex: a", "index: b", "vim is: c" }), {
    "x",
    "# >> ex : a",
    "# >> index: b",
    "# >> vim is: c",
  })
end)

-- Everything that ends, opens or continues something in some language, alone and in every pair.
local AWKWARD = {}
do
  local marks = vim.split(
    [==[{ } \{ \\{ \ ??/ ?> <?php (* *) (*) " ' '"' {| {a| {%b| \u \uu00 /* */ --> {- -} #= =# ]] [[ """ ''' ` $( ${ #{ \r]==],
    " "
  )
  marks[#marks] = "\r\226\128\168\26"
  for index, mark in ipairs(marks) do
    AWKWARD[#AWKWARD + 1] = mark .. " " .. marks[index % #marks + 1] .. mark .. "  "
    AWKWARD[#AWKWARD + 1] = mark
  end
end

-- Each prints "ab", and has its output inserted between the two letters, after the line with the first.
local C = '#include <stdio.h>\nint main(void) {\nprintf("a");\nputs("b");\n}'
local SHELL = "f() {\nprintf 'a'\necho b\n}\nf"
local SCRIPT = 'function f() {\nprocess.stdout.write("a")\nconsole.log("b")\n}\nf()'
local PROGRAMS = {
  awk = 'BEGIN {\nprintf "a"\nprint "b"\n}',
  bash = SHELL,
  c = C,
  cpp = C,
  elixir = 'if true do\nIO.write("a")\nIO.puts("b")\nend',
  fish = "function f\nprintf 'a'\necho b\nend\nf",
  go = 'package main\nimport "fmt"\nfunc main() {\nfmt.Print("a")\nfmt.Println("b")\n}',
  haskell = 'main = do\n  putStr "a"\n  putStrLn "b"',
  java = 'class A {\npublic static void main(String[] x) {\nSystem.out.print("a");\nSystem.out.println("b");\n}\n}',
  javascript = SCRIPT,
  julia = 'function f()\nprint("a")\nprintln("b")\nend\nf()',
  lua = 'do\nio.write("a")\nio.write("b\\n")\nend',
  ocaml = 'let () =\nprint_string "a";\nprint_endline "b"',
  perl = 'sub f {\nprint "a";\nprint "b\\n";\n}\nf();',
  php = '<?php\necho "a";\necho "b\\n";',
  python = 'if True:\n    print("a", end="")\n    print("b")',
  r = '{\ncat("a")\ncat("b\\n")\n}',
  ruby = 'begin\nprint "a"\nputs "b"\nend',
  rust = 'fn main() {\nprint!("a");\nprintln!("b");\n}',
  sh = SHELL,
  sql = "select 'a'\n|| 'b';",
  tcl = 'proc f {} {\nputs -nonewline "a"\nputs "b"\n}\nf',
  typescript = SCRIPT,
  zsh = SHELL,
  clojure = '(do\n(print "a")\n(println "b"))',
  csharp = 'Console.Write("a");\nConsole.WriteLine("b");',
  d = 'write("a");\nwriteln("b");',
  dart = 'stdout.write("a");\nprint("b");',
  erlang = 'io:format("a"),\nio:format("b~n").',
  fortran = 'write (*, "(a)", advance="no") "a"\nprint "(a)", "b"',
  kotlin = 'print("a")\nprintln("b")',
  lisp = '(progn\n(princ "a")\n(princ "b"))',
  nim = 'block:\n  stdout.write "a"\n  echo "b"',
  nushell = 'do {\nprint -n "a"\nprint "b"\n}',
  powershell = '& {\nWrite-Host -NoNewline "a"\n"b"\n}',
  racket = '(begin\n(display "a")\n(display "b"))',
  scala = 'print("a")\nprintln("b")',
  scheme = '(begin\n(display "a")\n(display "b"))',
  vim = "if 1\nechon 'a'\nechon 'b'\nendif",
  zig = '_ = try std.posix.write(1, "a");\n_ = try std.posix.write(1, "b");',
}

-- Inserts the awkward lines after the row with "a", and returns the text.
local function with_output(filetype, language, program)
  local lines = vim.split(program, "\n")
  local row = vim.fn.match(lines, [=[["']a["']]=]) + 1
  local buf = buffer(filetype, lines)
  local written = insert(buf, row, AWKWARD, language)
  t.eq(#written, #lines + #AWKWARD)
  t.eq(insert(buf, row, AWKWARD, language), written)
  return table.concat(written, "\n") .. "\n"
end

local function output_of(language, code)
  t.need(require("runcode.native").get().language(language).toolchain)
  local run = require("runcode").execute_code({ code = code, language = language, confirm = false })
  local result = t.ok(run:wait(4 * t.timeout_ms))
  t.eq(result.status, "ok", vim.inspect(result))
  return result.stdout
end

t.test("every language has a program here", function()
  t.eq(vim.fn.sort(vim.tbl_keys(PROGRAMS)), vim.fn.sort(require("runcode.native").get().languages()))
end)

for language, program in vim.spairs(PROGRAMS) do
  t.test("output does not break " .. language, function()
    t.enter_project()
    local code = with_output(language, language, program)
    t.eq(with_output("", language, program), code)
    -- Not every Node runs TypeScript, and this has no types.
    t.matches(output_of(language == "typescript" and "javascript" or language, code), "ab%s*$")
  end)
end

t.test("output does not end the comment or the string that its code is in", function()
  t.enter_project()
  t.eq(output_of("lua", with_output("lua", "lua", '--[[\nprint("a")\n]]\nprint("b")')), "b\n")
  t.eq(output_of("c", with_output("c", "c", C:gsub('printf%("a"%);', "/*\n%0\n*/"))), "b\n")
  t.eq(output_of("python", with_output("python", "python", '"""\nprint("a")\n"""\nprint("b")')), "b\n")
end)

t.test("output after PHP's closing tag is not printed", function()
  t.eq(output_of("php", with_output("php", "php", '<?php\necho "a"; ?>\nb\n')), "ab\n\n")
  t.eq(output_of("php", with_output("php", "php", '<?php\necho "a", "?>";\necho "b";')), "a?>b")
end)

t.test("output does not break a recipe of make, nor C with trigraphs", function()
  t.need("make", "cc")
  local cwd = t.project({
    Makefile = with_output("make", "sh", "all:\n\t@printf 'a'\n\t@echo b"),
    ["a.c"] = with_output("c", "c", C),
  })
  t.eq(vim.system({ "make", "-s" }, { cwd = cwd }):wait().stdout, "ab\n")
  t.eq(vim.system({ "sh", "-c", "cc -trigraphs -Werror=comment a.c && ./a.out" }, { cwd = cwd }):wait().stdout, "ab\n")
end)

t.test("only what would do harm is changed", function()
  local function written(filetype, line, language, commentstring)
    local buf = buffer(filetype, { "<script>" })
    vim.bo[buf].commentstring = commentstring or vim.bo[buf].commentstring
    return insert(buf, 1, { line }, language)[2]
  end
  t.eq(written("tcl", "} {a b} \\{ {"), "# >> \\} {a b} \\{ \\{")
  t.eq(written("c.doxygen", "a/*/b"), "// >> a/*/b")
  t.eq(written("xml", "a ---> --!>"), "<!-- >> a - - -> - -!> -->")
  t.eq(written("html", "</script>", "javascript"), "// >> < /script>")
  t.eq(written("pascal", "}", nil, "{%s}"), "{ >> <U+007D> }")
  t.eq(insert(buffer("rmd", { "```{r}", "x", "```" }), 2, { "```{r} `r 1`" })[6], "```\\{r} ` r 1`")
end)

t.test("output goes below a line's continuation", function()
  local buf = buffer("sh", { "echo a \\", "  b", "echo c" })
  for _ = 1, 2 do
    t.eq(insert(buf, 1, { "a" }), { "echo a \\", "  b", "# >> a", "echo c" })
  end
end)

t.test("long runs of one character take no quadratic time", function()
  local output = vim.tbl_map(function(character)
    return "vim>" .. character:rep(100000) .. "x"
  end, { " ", "\\", "{", "-", "`", "1" })
  local started = vim.uv.hrtime()
  for _, filetype in ipairs({ "sh", "tcl", "ocaml", "xml", "php", "rmd" }) do
    local buf = buffer(filetype, { "```sh", "code", "```" })
    t.eq(#insert(buf, 2, output), #insert(buf, 2, output))
  end
  t.ok(vim.uv.hrtime() - started < 60e9)
end)
