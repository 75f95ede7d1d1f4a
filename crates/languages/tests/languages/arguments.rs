//! A program gets its arguments as they were given, even those that its toolchain knows.

use runcode_languages::{Input, Origin, Table};

use crate::support::{Bench, has_toolchain};

const ARGUMENTS: &[&str] = &["--version", "-n", "-e", "two words", "", "--", "żółw$*", "--help"];

/// Each prints its arguments, with a `|` after each.
const PROGRAMS: &[(&str, &str)] = &[
    ("python", "import sys\nprint(*sys.argv[1:], sep='|', end='|')"),
    ("javascript", "for (const word of process.argv.slice(2)) process.stdout.write(word + '|')"),
    ("typescript", "for (const word of process.argv.slice(2)) process.stdout.write(word + '|')"),
    ("lua", "assert(#arg == select('#', ...))\nio.write(table.concat(arg, '|'), '|')"),
    ("sh", "printf '%s|' \"$@\""),
    ("sh", ": \"$0\"; printf '%s|' \"$@\"; return"),
    ("bash", ": \"$0\"; printf '%s|' \"$@\""),
    ("zsh", ": \"$0\"; printf '%s|' \"$@\""),
    ("fish", "printf '%s|' $argv"),
    ("ruby", "ARGV.each { |word| print word, '|' }"),
    ("perl", "print map { \"$_|\" } @ARGV;"),
    ("php", "echo implode('|', array_slice($argv, 1)), '|';"),
    ("r", "cat(paste0(commandArgs(trailingOnly = TRUE), '|'), sep = '')"),
    ("julia", "foreach(word -> print(word, '|'), ARGS)"),
    ("go", "for _, word := range os.Args[1:] { fmt.Print(word, \"|\") }"),
    ("rust", "for word in std::env::args().skip(1) { print!(\"{word}|\"); }"),
    ("c", "for (int i = 1; i < argc; i++) printf(\"%s|\", argv[i]);"),
    ("cpp", "for (int i = 1; i < argc; i++) std::cout << argv[i] << '|';"),
    ("java", "for (String word : args) System.out.print(word + \"|\");"),
    ("haskell", "import System.Environment\ngetArgs >>= mapM_ (putStr . (++ \"|\"))"),
    ("ocaml", "Array.iteri (fun i word -> if i > 0 then print_string (word ^ \"|\")) Sys.argv"),
    ("elixir", "Enum.each(System.argv(), &IO.write(&1 <> \"|\"))"),
    ("tcl", "puts -nonewline [join $argv |]|"),
    ("awk", "BEGIN { for (i = 1; i < ARGC; i++) printf \"%s|\", ARGV[i] }"),
    ("csharp", "foreach (var word in args) Console.Write(word + '|');"),
    ("kotlin", "fun mark(word: String) = \"$word|\"; for (word in args) print(mark(word))"),
    (
        "scala",
        "package a.b\n@main def run(words: String*) = words.foreach(word => print(word + '|'))",
    ),
    ("dart", "for (final word in args) stdout.write('$word|');"),
    ("d", "foreach (word; args[1 .. $]) write(word, '|');"),
    ("nim", "import os\nfor word in commandLineParams(): stdout.write word, '|'"),
    (
        "zig",
        "for (std.os.argv[1..]) |word| {\n_ = try std.posix.write(1, std.mem.span(word));\n_ = try std.posix.write(1, \"|\");\n}",
    ),
    (
        "fortran",
        "character(99) :: w\ndo i = 1, iargc()\ncall getarg(i, w)\nwrite (*, '(2a)', advance='no') trim(w), '|'\nend do",
    ),
    ("erlang", "[io:format(\"~ts|\", [Word]) || Word <- Args]"),
    ("clojure", "(run! #(print (str % \\|)) *command-line-args*)"),
    ("racket", "(for ([word (current-command-line-arguments)]) (printf \"~a|\" word))"),
    ("scheme", "(for-each (lambda (word) (format #t \"~a|\" word)) (cdr (command-line)))"),
    ("lisp", "(format t \"~{~a|~}\" (cdr sb-ext:*posix-argv*))"),
    ("powershell", "[Console]::Write(($args -join '|') + '|')"),
    ("powershell", "if ($PSScriptRoot) { [Console]::Write(($args -join '|') + '|') }"),
    ("vim", "call writefile([join(g:args, '|') . '|'], '/dev/stdout', 'b')"),
];

#[test]
fn arguments_reach_the_program_in_every_language() {
    let mut untried = Table::default().names();
    untried.retain(|name| PROGRAMS.iter().all(|(language, _)| language != name));
    // Nushell reads them itself, as the parameters of `main`.
    assert_eq!(untried, ["nushell", "sql"]);

    let arguments: Vec<_> = ARGUMENTS.iter().map(|&word| word.to_owned()).collect();
    let mut wrong = Vec::new();
    for (language, code) in PROGRAMS.iter().filter(|(language, _)| has_toolchain(language)) {
        let bench = Bench::new();
        let path = Some(bench.write("script", code));
        let origin = Origin { name: "script".to_owned(), path, line: 1, column: 0, context: None };
        let mut input = Input::new(code, Some(&origin));
        input.args = &arguments;
        let outcome = bench.run(&bench.plan(language, &input).unwrap().0, "", None);
        if outcome.stdout != ARGUMENTS.join("|") + "|" || !outcome.stderr.is_empty() {
            wrong.push(format!("{language}: {outcome:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
