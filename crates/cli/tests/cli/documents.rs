use crate::support::{Project, STAY, has, ran, wait_dead};

const NOTES: &str = "# Notes

```console
$ word=hello
$ echo $word
sample output
```

> ```pycon
> >>> x = 6
> >>> x * 7
> 42
> ```

```python
#| eval: false
x = 0
```

```json
{}
```

```python
print(x)
```

```bash
echo $word again
```
";

#[test]
fn fences_run_one_by_one_and_share_their_state() {
    if !has("python3") {
        return;
    }
    let project = Project::new();
    project.write("notes.md", NOTES.replace('\n', "\r\n"));
    assert_eq!(project.run(&["run", "-y", "notes.md"]), ran(0, "hello\n42\n6\nhello again\n", ""));
    let only_bash = project.run(&["run", "-y", "--language", "bash", "notes.md"]);
    assert_eq!(only_bash, ran(0, "hello\nhello again\n", ""));
    let (_, json, _) = project.run(&["run", "-y", "--json", "notes.md"]);
    let results: Vec<serde_json::Value> = json.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((results.len(), results[1]["value"].as_str()), (4, Some("42")));
    let (status, plan, _) = project.run(&["run", "--dry-run", "notes.md"]);
    assert!(status == 0 && plan.contains("4 of 4: bash, notes.md:29"), "{plan}");
    assert!(!plan.contains("sample output") && !plan.contains("x = 0"), "{plan}");
    let (status, stdout, _) = project.run(&["run", "notes.md"]);
    assert_eq!((status, stdout.as_str()), (125, ""));
}

#[test]
fn a_failure_or_a_signal_stops_the_rest() {
    let project = Project::new();
    let document = |first: &str| format!("```{{sh}}\n{first}\n```\n```{{sh}}\ntouch made\n```\n");
    project.write("a.qmd", document("(exit 3)"));
    let said = "runcode: stopped at a.qmd:2; cells not run: 1\n";
    assert_eq!(project.run(&["run", "-y", "a.qmd"]), ran(3, "", said));

    project.write("a.Rmd", document(&format!("sh -c '{STAY}'")));
    let mut process = project.spawn(&["run", "-y", "a.Rmd"]);
    let pid = project.pid();
    process.signal(rustix::process::Signal::INT);
    assert_eq!((process.status(), project.read("made")), (130, None));
    wait_dead(pid);
}

#[test]
fn a_check_finds_each_result_that_is_out_of_date() {
    let project = Project::new();
    let check = |code: &str, result: &str| {
        let pair = format!("```sh\n{code}\n```\n\n````result\n{result}````\n");
        project.write("a.md", format!("{pair}prose\n```result\nof nothing\n```\n{pair}"));
        project.run(&["run", "-y", "--check", "a.md"])
    };
    let lines = (1..=1000).map(|number| format!("{number}\n")).collect::<String>();
    for (code, result) in [
        ("echo err >&2; echo 'out '", "out\nerr\n"),
        ("true", ""),
        (r"printf ' vim: x `r 1` `{a}\342\200\256'", " vim : x ` r 1` `\\{a}<U+202E>\n"),
        ("seq 1002", &format!("{lines}… and 2 more lines\n")),
    ] {
        assert_eq!(check(code, result), ran(0, "", ""), "{code}");
    }
    for (code, result, difference) in [
        ("seq 3", "1\nx\n3\n", "-x\n+2\n"),
        ("seq 2", "1\n", "+2\n"),
        ("true", "\n", "-\n"),
        ("echo a:", "a :\n", "-a :\n+a:\n"),
    ] {
        let (status, stdout, stderr) = check(code, result);
        assert_eq!((status, stdout), (1, difference.repeat(2)));
        assert!(stderr.starts_with("runcode: a.md:2: its result is out of date"), "{stderr}");
    }
    let (status, _, stderr) = check("echo why >&2; false", "why\n");
    assert!(status == 1 && stderr.starts_with("why\nruncode: stopped at a.md:2"), "{stderr}");
}

#[test]
fn what_is_no_document_says_so_or_runs_as_code() {
    let project = Project::new();
    project.write("plain.md", "echo text\n");
    project.write("a.sh", "true\n");
    assert_eq!(project.run(&["run", "-y", "--language", "sh", "plain.md"]), ran(0, "text\n", ""));
    for (words, problem) in
        [(["--json", "plain.md"], "no fence to run"), (["--check", "a.sh"], "for a document")]
    {
        let (status, _, stderr) = project.run(&["run", words[0], words[1]]);
        assert!(status == 2 && stderr.contains(problem), "{stderr}");
    }
}
