//! Scala.

use std::path::{Path, PathBuf};

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{SLASHES, Syntax, TRIPLE, line, raw};
use runcode_source::lex::{Token, Tokens, lines, literals};
use runcode_source::program::Program;
use runcode_source::project::Project;
use runcode_source::shape::blocks;

use crate::locations::real_program;
use crate::spec::{JVM_EXCEPTION, LanguageSpec, REPLACEABLE, utf8_locale};
use crate::wrapping::{Main, Place, Placed};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "scala",
    aliases: &["scala3", "sc"],
    extensions: &["scala", "sc"],
    compile: &[
        "scalac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-color:never", "-d", "{output}.jar", "{file}",
    ],
    run: &["scala", "-classpath", "{output}.jar", "{main}"],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    rewrites: &[("{file_name}", Rewrite::RealName)],
    error_patterns: &[
        r"^-- .*?(?<severity>Error|Warning):{name}:(?<line>\d+):\d+.*(?:\n.*)*?\n *\| *\^+ *\n *\|(?<message>.*)",
        JVM_EXCEPTION,
    ],
    adapt,
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    quotes: &[raw(TRIPLE), line("\""), line("`")],
    comments_nest: true,
    custom_tokens: &[literals::character],
    ..SLASHES
};

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(lines(&context.tokens), |tokens, text| {
            (tokens[0].text == "import").then(|| Item::open(text))
        })
    },
    "",
    "def do else false for if println then true val var while yield",
);

/// A class's body takes statements and definitions alike. An object's would make its threads wait.
const MAIN: Main = Main {
    open: "class Snippet(args: Array[String]) {",
    close: "}; object Snippet { def main(args: Array[String]): Unit = { new Snippet(args); () } }",
    usual_imports: &[],
};

fn shape(draft: &Draft) -> Shaped {
    let all = blocks(&draft.snippet, "{ def end");
    let packages =
        lines(&draft.snippet.tokens).into_iter().filter(|line| line[0].text == "package");
    let names = packages.flat_map(|line| line.iter().skip(1).filter(|token| token.is_word()));
    let package: String = names.map(|name| format!("{}.", name.text)).collect();
    let main = all.iter().find_map(|block| main_class(block));
    let values = vec![("{main}", package + main.unwrap_or("Snippet"))];
    if main.is_some() {
        return Shaped { values, ..draft.plain() };
    }
    let place =
        |line: &[Token]| if line[0].text == "package" { Place::Head } else { Place::Inside };
    let placed: Placed =
        lines(&draft.snippet.tokens).into_iter().map(|line| (line, place(line))).collect();
    Shaped { values, ..MAIN.around(draft, &placed, &[]) }
}

/// The class that starts the program, if this definition makes one.
fn main_class<'a>(block: &[Token<'a>]) -> Option<&'a str> {
    let after = |words: &[&str]| {
        (0..block.len()).find(|&at| (0..words.len()).all(|n| block.text(at + n) == words[n]))
    };
    if let Some(at) = after(&["@", "main", "def"]) {
        return block.get(at + 3).map(|name| name.text);
    }
    let starts = after(&["def", "main", "("]).or(after(&["extends", "App"])).is_some();
    block.get(1).filter(|_| starts && block[0].text == "object").map(|name| name.text)
}

/// Runs the program with `java` if Scala's libraries can be found. Since 3.5, `scala` is a build tool,
/// which takes other options and leaves a server running.
fn adapt(draft: &Draft, program: &mut Program) {
    utf8_locale(draft, program);
    if let (Some(libraries), [_, _, jar, main]) = (libraries(&draft.project), &program.run[..])
        && let Ok(path) = std::env::join_paths([jar.into(), libraries.join("*")])
    {
        program.run =
            vec!["java".into(), "-cp".into(), path.to_string_lossy().into(), main.clone()];
    }
}

fn libraries(project: &Project) -> Option<PathBuf> {
    let compiler = real_program(project, "scalac")?;
    // Coursier and Homebrew install a script that names the real one.
    let script = project.read(&compiler).unwrap_or_default();
    let named = script.split('"').filter(|text| text.ends_with("/bin/scalac")).map(Path::new);
    let homes = [&*compiler].into_iter().chain(named).filter_map(|path| path.parent()?.parent());
    let is_scala = |name: std::ffi::OsString| name.to_string_lossy().starts_with("scala");
    let has_scala = |folder: &PathBuf| {
        folder.read_dir().is_ok_and(|all| all.flatten().any(|it| is_scala(it.file_name())))
    };
    homes.flat_map(|home| ["libexec/scala3/lib", "lib"].map(|lib| home.join(lib))).find(has_scala)
}
