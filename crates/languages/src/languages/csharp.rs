//! C#.

use std::path::{Path, PathBuf};

use runcode_source::draft::{Draft, Shaped};
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{Quote, SLASHES, Syntax, TRIPLE, line, raw};
use runcode_source::lex::{Kind, Lexer, Token, Tokens};
use runcode_source::program::Program;
use runcode_source::shape::braces::{function_name, statements};
use runcode_source::source::Source;

use crate::locations::{newest_version, real_program};
use crate::spec::{LanguageSpec, REPLACEABLE, utf8_locale};
use crate::wrapping::{Place, Placed, part};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "csharp",
    aliases: &["cs", "c#"],
    extensions: &["cs"],
    // Build servers would outlive the run.
    compile: &[
        "dotnet", "build", "{file}", "-o", "{dir}/out", "--nologo", "-v:q", "-clp:NoSummary",
        "--disable-build-servers", "-p:PublishAot=false",
    ],
    run: &["dotnet", "{dir}/out/snippet.dll"],
    env: &[("DOTNET_NOLOGO", "1")],
    sandboxed_env: &[("DOTNET_CLI_HOME", "{dir}"), ("DOTNET_EnableDiagnostics", "0")],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    error_patterns: &[
        r"{name}\((?<line>\d+),(?<column>\d+)\): (?<severity>error|warning) (?<message>.*)",
        r"^Unhandled exception\. (?<message>.*)(?:\n.*)*?\n.* in{name}:line (?<line>\d+)",
    ],
    adapt,
    ..REPLACEABLE
};

static SYNTAX: Syntax =
    Syntax { quotes: &[raw(TRIPLE), line("\""), line("'")], custom_tokens: &[special], ..SLASHES };

/// `@"c:\"`, and lines such as `#nullable enable`.
fn special(lexer: &mut Lexer) -> Option<Kind> {
    if lexer.eat("#") {
        lexer.eat_while(|c| c != '\n');
        return Some(Kind::Directive);
    }
    (lexer.eat("@\"") || lexer.eat("@$\""))
        .then(|| lexer.read_string(&Quote { escapes: false, ..Quote::closed_by("\"") }))
}

const TYPES: &str = "class struct interface enum record namespace delegate";
const ACCESS: &str = "public private protected internal";

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(statements(&context.tokens, TYPES), |tokens, text| {
            is_using(tokens).then(|| Item::open(text))
        })
    },
    ".",
    "Console Math else false for foreach if in int new null return string true var while",
);

/// `using System;` is an import, but `using var file = Open();` is not.
fn is_using(statement: &[Token]) -> bool {
    let is_declaration = statement.outer("=").is_some_and(|at| at > 2);
    statement[0].among("using global") && statement.outer("(").is_none() && !is_declaration
}

/// Statements need no `Main`, but must come before the types.
fn shape(draft: &Draft) -> Shaped {
    let all = statements(&draft.snippet.tokens, TYPES);
    if all.iter().any(|statement| function_name(statement) == Some("Main")) {
        let head =
            all.iter().map(|it| (*it, if is_using(it) { Place::Head } else { Place::Inside }));
        let runs = draft.snippet.split(&head.collect::<Vec<_>>(), &[]);
        let [open, close] = ["class Program {", "}"].map(Source::scaffolding);
        let parts = [part(&runs, Place::Head), open, part(&runs, Place::Inside), close];
        return draft.after_taken(parts.into_iter().collect()).into();
    }
    let mut last = Place::Head;
    let mut place = |statement: &[Token]| {
        let mut head =
            statement.iter().filter(|it| it.depth == 0).take_while(|it| !it.among("= ("));
        last = match head.any(|token| token.among(TYPES)) {
            _ if statement[0].kind == Kind::Directive => last,
            _ if is_using(statement) => Place::Head,
            true => Place::Outside,
            false => Place::Inside,
        };
        last
    };
    let placed: Placed = all.iter().map(|statement| (*statement, place(statement))).collect();
    let loose = || placed.iter().filter(|(_, place)| *place == Place::Inside);
    if loose().next().is_none() || all.iter().any(|statement| statement[0].text == "namespace") {
        return draft.plain();
    }
    // A method becomes a local function, which can't be public or private.
    let modifiers =
        loose().flat_map(|(statement, _)| statement.iter().take_while(|it| it.among(ACCESS)));
    let edits: Vec<_> =
        modifiers.map(|it| (it.start..it.end(), " ".repeat(it.text.len()))).collect();
    let runs = draft.snippet.split(&placed, &edits);
    let order = [Place::Head, Place::Inside, Place::Outside];
    draft.after_taken(order.iter().map(|place| part(&runs, *place)).collect()).into()
}

/// What a project has by default.
const USINGS: &str = "System System.Collections.Generic System.IO System.Linq System.Net.Http \
    System.Threading System.Threading.Tasks";

/// Calls the compiler itself where it can be found, as `dotnet build` takes several times as long.
/// Only that reads `#:package`.
fn adapt(draft: &Draft, program: &mut Program) {
    utf8_locale(draft, program);
    let project = &draft.project;
    let beside_program =
        real_program(project, "dotnet").and_then(|it| Some(it.parent()?.to_owned()));
    let mut roots = beside_program.into_iter().chain(project.var("DOTNET_ROOT").map(PathBuf::from));
    let needs_build =
        project.site.remote || draft.snippet.tokens.iter().any(|it| it.text.starts_with("#:"));
    if !needs_build {
        roots.find_map(|root| use_compiler(&root, project.site.dir, program));
    }
    // Both print their errors on stdout.
    if let Some(compile) =
        program.compile.as_mut().filter(|_| cfg!(unix) && project.has_program("dotnet"))
    {
        compile.splice(..0, ["sh", "-c", "exec \"$@\" >&2", "sh"].map(str::to_owned));
    }
}

fn use_compiler(root: &Path, dir: &Path, program: &mut Program) -> Option<()> {
    let compiler = newest_version(&root.join("sdk"))?.join("Roslyn/bincore/csc.dll");
    let runtime = newest_version(&root.join("shared/Microsoft.NETCore.App"))?;
    let pack = newest_version(&root.join("packs/Microsoft.NETCore.App.Ref"))?;
    let libraries =
        newest_version(&pack.join("ref"))?.read_dir().ok()?.flatten().map(|it| it.path());
    let libraries = libraries.filter(|path| path.extension().is_some_and(|end| end == "dll"));
    let mut references: Vec<_> =
        libraries.map(|path| format!("-r:\"{}\"\n", path.display())).collect();
    references.sort();
    let version = runtime.file_name()?.to_str()?;
    let framework = serde_json::json!({ "name": "Microsoft.NETCore.App", "version": version });
    let settings = serde_json::json!({ "runtimeOptions": { "framework": framework } });
    let usings = USINGS.split(' ').map(|name| format!("global using {name};\n"));
    program.files.extend([
        ("references.rsp".to_owned(), references.concat()),
        ("usings.cs".to_owned(), usings.collect()),
        ("snippet.runtimeconfig.json".to_owned(), settings.to_string()),
    ]);
    let own = |name: &str| dir.join(name).display().to_string();
    let mut compile = vec!["dotnet".to_owned(), compiler.display().to_string()];
    let options =
        "-nologo -debug -define:DEBUG -unsafe -nullable:annotations -fullpaths -utf8output";
    compile.extend(options.split(' ').map(str::to_owned));
    compile.extend([format!("@{}", own("references.rsp")), format!("-out:{}", own("snippet.dll"))]);
    compile.extend([own("usings.cs"), own("snippet.cs")]);
    (program.compile, program.run) = (Some(compile), vec!["dotnet".to_owned(), own("snippet.dll")]);
    Some(())
}
