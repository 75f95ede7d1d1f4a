local box = require("support.sandbox")
local t = require("support")

local ANSWERS = {
  awk = "BEGIN { print 6 * 7 }",
  bash = "cat <<< $((6 * 7))",
  c = '#include <stdio.h>\nint main(void) { printf("%d", 6 * 7); }',
  cpp = "#include <iostream>\nint main() { std::cout << 6 * 7; }",
  elixir = "IO.puts(6 * 7)",
  fish = "math 6 x 7",
  go = 'package main\nimport "fmt"\nfunc main() { fmt.Println(6 * 7) }',
  haskell = "main = print (6 * 7)",
  java = "class Main { public static void main(String[] a) { System.out.println(6 * 7); } }",
  javascript = "console.log(6 * 7)",
  julia = "using Printf; println(6 * 7)",
  lua = "print(6 * 7)",
  ocaml = 'let () = Printf.printf "%d\\n" (6 * 7)',
  perl = 'print 6 * 7, "\\n";',
  php = "<?php echo 6 * 7;",
  python = "print(6 * 7)",
  r = "writeLines(format(6 * 7))",
  ruby = "puts 6 * 7",
  rust = 'fn main() { println!("{}", 6 * 7); }',
  sh = "echo $((6 * 7))",
  sql = "select 6 * 7;",
  tcl = "puts [expr {6 * 7}]",
  typescript = "const n: number = 6 * 7; console.log(n)",
  zsh = "cat <<< $((6 * 7))",
  clojure = "(println (* 6 7))",
  csharp = "Console.WriteLine(6 * 7);",
  d = "writeln(6 * 7);",
  dart = "print(6 * 7);",
  erlang = 'io:format("~w~n", [6 * 7]).',
  fortran = "print *, 6 * 7",
  kotlin = "println(6 * 7)",
  lisp = "(print (* 6 7))",
  nim = "echo 6 * 7",
  nushell = "6 * 7",
  powershell = "6 * 7",
  racket = "(* 6 7)",
  scala = "println(6 * 7)",
  scheme = "(display (* 6 7))",
  vim = "echo 6 * 7",
  zig = '_ = try std.posix.write(1, "42");',
}

local engine = require("runcode.native").get()

for _, language in ipairs(engine.languages()) do
  t.test(language .. " runs, and leaves nothing in the project", function()
    local home = vim.env.HOME
    local root = box.enter()
    -- Version managers keep toolchains there.
    t.setenv("HOME", home)
    t.need(language == "typescript" and language or engine.language(language).toolchain)
    local result = box.run({ code = t.ok(ANSWERS[language], "a new language needs a line here"), language = language })
    t.eq({ result.status, result.stderr, vim.fn.readdir(root) }, { "ok", "", {} }, vim.inspect(result))
    t.matches(result.stdout, "42%s*$")
  end)
end
