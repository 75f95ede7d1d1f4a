//! Cutting scripts into statements.

use runcode_policy::statements;

#[test]
fn compound_commands_stay_whole() {
    let whole = [
        "if true; then\n  echo a; echo b\nelif false; then :\nelse\n  echo fi\nfi",
        "greet() {\n  echo \"}\"\n}",
        "function greet {\n  echo hi\n}",
        "for f in a b; do\n  echo $f\ndone > out",
        "while read -r line\ndo echo \"$line\"; done < file",
        "case $x in\n  a|b) echo a ;;\n  (*) echo b\nesac",
        "cat <<END\nfi; done\n\n$(date)\nEND",
        "cat <<-'END' | wc\n\tit's\n\tEND",
        "cat <<A <<B\n1\nA\n2\nB",
        "x=$(cat <<END\n)\nEND\n)",
        "echo 'a\nb; c' \"d\ne\"",
        "make &&\n  make test ||\n  echo failed",
        "echo a \\\n  b",
        "(cd src; ls)",
        "list=(a\n  b)",
        "[[ a < b && $x =~ ^(a|b)$ ]]",
        "echo $((1 << 2)) ${#x} a#b",
        "((n <<= 2))",
        "sleep 1 &",
    ];
    for text in whole {
        let found = statements(&format!("cd /\n{text}\npwd\n")).unwrap();
        let texts: Vec<_> = found.iter().map(|statement| statement.text.as_str()).collect();
        assert_eq!(texts, ["cd /", text, "pwd"]);
    }
}

#[test]
fn statements_know_their_lines() {
    let found = statements("#!/bin/sh\n\na; b # c\ncat <<E; d\ntext\nE\ne").unwrap();
    let found: Vec<_> = found.iter().map(|each| (each.line, each.text.as_str())).collect();
    assert_eq!(found, [(3, "a"), (3, "b"), (4, "cat <<E\ntext\nE"), (4, "d"), (7, "e")]);
    assert_eq!(statements(" \n# nothing\n").unwrap(), []);
}

#[test]
fn a_syntax_error_names_its_line() {
    for (script, message) in [
        ("ls\nif true; then\n  ls\n", "syntax error on line 2: `fi` is missing"),
        ("ls\n\necho 'a", "syntax error on line 3: the closing `'` is missing"),
        ("done", "syntax error on line 1: unexpected `done`"),
    ] {
        assert_eq!(statements(script).unwrap_err().to_string(), message);
    }
}
