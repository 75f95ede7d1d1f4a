-- A one-line run in each language, beside the toolchain's own way. `$LANGUAGES` may name some of them.
local tools = require("tools")

---@class bench.Language
---@field [1] string The line. `N` is a number that changes in each round, as an edit would change it.
---@field [2] string The toolchain's commands, which name the file that they read.
---@field [3]? string The whole program, with `%s` for the line.

---@type table<string, bench.Language>
local LANGUAGES = {
  awk = { "BEGIN { print N }", "awk -f a.awk" },
  bash = { "echo N", "bash a.sh" },
  c = { 'printf("N\\n");', "cc a.c -o a; ./a", "#include <stdio.h>\nint main(void) { %s }" },
  clojure = { "(println N)", "clojure a.clj" },
  cpp = { "std::cout << N;", "c++ -std=c++20 a.cpp -o a; ./a", "#include <iostream>\nint main() { %s }" },
  csharp = { "Console.WriteLine(N);", "dotnet run a.cs -p:PublishAot=false" },
  d = { "writeln(N);", "ldc2 -run a.d", "import std.stdio; void main() { %s }" },
  dart = { "print(N);", "dart a.dart", "void main() { %s }" },
  elixir = { "IO.puts(N)", "elixir a.exs" },
  erlang = { 'io:format("N~n").', "escript a.erl", "#!/usr/bin/env escript\n-mode(compile).\nmain(_) -> %s" },
  fish = { "echo N", "fish a.fish" },
  fortran = { "print *, N", "gfortran a.f90 -o a; ./a", "%s\nend" },
  go = { "fmt.Println(N)", "go run a.go", 'package main\nimport "fmt"\nfunc main() { %s }' },
  haskell = { "print N", "runghc a.hs", "main = %s" },
  java = { "System.out.println(N);", "java A.java", "class A { public static void main(String[] a) { %s } }" },
  javascript = { "console.log(N)", "node a.js" },
  julia = { "println(N)", "julia --startup-file=no a.jl" },
  kotlin = { "println(N)", "kotlin a.kts" },
  lisp = { "(print N)", "sbcl --script a.lisp" },
  lua = { "print(N)", "nvim --clean -l a.lua" },
  nim = { "echo N", "nim r --hints:off a.nim" },
  nushell = { "print N", "nu --no-config-file a.nu" },
  ocaml = { "print_int N", "ocaml a.ml" },
  perl = { "print N;", "perl a.pl" },
  php = { "echo N;", "php a.php", "<?php %s" },
  powershell = { "Write-Output N", "pwsh -NoProfile -File a.ps1" },
  python = { "print(N)", "python3 a.py" },
  r = { "cat(N)", "Rscript a.R" },
  racket = { "(displayln N)", "racket a.rkt", "#lang racket\n%s" },
  ruby = { "puts N", "ruby a.rb" },
  rust = { 'println!("N");', "rustc a.rs -o a; ./a", "fn main() { %s }" },
  scala = { "println(N)", "scala a.scala", "@main def run() = %s" },
  scheme = { "(display N)", "guile --no-auto-compile a.scm" },
  sh = { "echo N", "sh a.sh" },
  sql = { "select N;", "sqlite3 -batch -init a.sql :memory: .exit" },
  tcl = { "puts N", "tclsh a.tcl" },
  typescript = { "console.log(N as number)", "node a.ts" },
  vim = { "echo N", "nvim --clean -es -V1 -S a.vim" },
  zig = {
    'std.debug.print("N\\n", .{});',
    "zig run a.zig",
    'const std = @import("std");\npub fn main() void { %s }',
  },
  zsh = { "echo N", "zsh a.zsh" },
}

--- About how long each language is measured for.
local BUDGET_MS = 3000
local number = os.time() % 10 ^ 6 * 1000

---@param language bench.Language
---@return string
local function next_line(language)
  number = number + 1
  return (language[1]:gsub("%f[%a]N%f[%A]", ("%d"):format(number)))
end

--- Saves the program, and runs the commands one after another.
---@param language bench.Language
---@return bench.Start
local function own_way(language)
  local commands = vim.split(language[2], "; ")
  return function(done)
    local file = assert(io.open(language[2]:match("%f[%w][aA]%.%w+"), "w"))
    file:write((language[3] or "%s"):format(next_line(language)), "\n")
    file:close()
    local run = vim.iter(commands):rev():fold(done, function(next_step, command)
      return function()
        tools.system(vim.split(command, " "))(next_step)
      end
    end)
    run()
  end
end

---@param name string
---@return string[]
local function measure(name)
  local language = LANGUAGES[name]
  local work = "One line of " .. name
  if vim.fn.executable(language[2]:match("%S+")) == 0 then
    return { work, "", "", "", "the toolchain is not installed" }
  end
  local starts = {
    function(done)
      tools.ours({ code = next_line(language), language = name })(done)
    end,
    own_way(language),
  }
  local round = tools.time(starts[1]) + tools.time(starts[2])
  local totals = tools.interleave(math.min(math.max(math.floor(BUDGET_MS / round), 5), 300), starts)
  return tools.row(work, totals[1], totals[2], ("`%s`"):format(language[2]))
end

---@return string[][]
return function()
  local names = require("runcode.native").get().languages()
  local rows = vim.tbl_map(measure, vim.env.LANGUAGES and vim.split(vim.env.LANGUAGES, " ") or names)
  -- `dotnet run` has left its compiler running.
  if vim.fn.executable("dotnet") == 1 then
    vim.system({ "dotnet", "build-server", "shutdown", "--vbcscompiler" }):wait()
  end
  return rows
end
