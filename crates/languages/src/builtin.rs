//! The built-in languages.

use crate::drivers::{self, driver};
use crate::errors::Mark;
use crate::lex::syntaxes;
use crate::row::{OTHER, Row};
use crate::source::Numbering;
use crate::{Shell, imports, shape};

const POSIX: Row = Row {
    shell: Some(Shell::Posix),
    syntax: &syntaxes::SHELL,
    keeps_shebang: true,
    shape: shape::shell::shape,
    adapt: shape::shell::adapt,
    ..OTHER
};
const NODE: Row = Row {
    run: &["node", "{file}"],
    launch: &["{dir}/runcode_main.cjs"],
    programs: "node nodejs",
    files: &[driver!("runcode_main.cjs"), drivers::JAVASCRIPT],
    syntax: &syntaxes::JAVASCRIPT,
    imports: Some(&imports::scripts::JAVASCRIPT),
    shape: shape::javascript::shape,
    ..OTHER
};

const LINE_DIRECTIVE: Numbering = Numbering::Directive("#line {line} \"{path}\"");
#[rustfmt::skip]
const C_FAMILY: Row = Row {
    launch: &[
        "-g1", "-iquote", "{folder}", "-idirafter", "{root}", "-I{root}/include",
        "-fmacro-prefix-map={lines}={name}", "{file}", "{more}", "{dir}/runcode_unbuffer.c",
    ],
    programs: "cc gcc clang c++ g++ clang++",
    files: &[driver!("runcode_unbuffer.c")],
    syntax: &syntaxes::C,
    imports: Some(&imports::headers::RULES),
    numbering: LINE_DIRECTIVE,
    called: "{lines}",
    // The linker's heading names a temporary file.
    marks: &[(".o: in function `", Mark::Wrapper)],
    ..OTHER
};
pub(crate) const UTF8_LOCALE: &str =
    if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

#[rustfmt::skip]
pub(crate) static BUILTIN: &[Row] = &[
    Row {
        name: "python",
        aliases: &["py", "python3", "py3", "pypy", "ipython"],
        extensions: &["py", "pyw"],
        run: &["python3", "{file}"],
        launch: &["{dir}/runcode_main.py"],
        programs: "python pypy py",
        files: &[driver!("runcode_main.py"), drivers::PYTHON],
        env: &[("PYTHONUNBUFFERED", "1"), ("PYTHONUTF8", "1"), ("PYTHONDONTWRITEBYTECODE", "1")],
        sandboxed_env: &[("MPLCONFIGDIR", "{dir}/matplotlib")],
        syntax: &syntaxes::PYTHON,
        keeps_shebang: true,
        imports: Some(&imports::scripts::PYTHON),
        shape: shape::python::shape,
        adapt: shape::python::adapt,
        ..OTHER
    },
    Row {
        name: "javascript",
        aliases: &["js", "node", "nodejs", "mjs", "cjs", "javascriptreact"],
        extensions: &["js", "mjs", "cjs"],
        ..NODE
    },
    Row {
        name: "typescript",
        aliases: &["ts", "mts", "cts", "ts-node", "tsx", "typescriptreact"],
        extensions: &["ts", "mts", "cts"],
        ..NODE
    },
    Row {
        name: "lua",
        aliases: &["luajit", "nvim"],
        extensions: &["lua"],
        run: &["nvim", "--clean", "-l", "{file}"],
        launch: &["{dir}/runcode_main.lua"],
        programs: "nvim lua luajit",
        files: &[driver!("runcode_main.lua"), drivers::LUA],
        // Or Neovim would log to the working folder.
        sandboxed_env: &[("NVIM_LOG_FILE", "{dir}/nvim.log")],
        syntax: &syntaxes::LUA,
        imports: Some(&imports::scripts::LUA),
        shape: shape::lua::shape,
        adapt: shape::lua::adapt,
        ..OTHER
    },
    Row {
        name: "sh",
        aliases: &["shell", "dash", "ash", "posix"],
        extensions: &["sh"],
        run: &["sh", "{file}"],
        ..POSIX
    },
    Row { name: "bash", extensions: &["bash"], run: &["bash", "{file}"], ..POSIX },
    Row { name: "zsh", extensions: &["zsh"], run: &["zsh", "{file}"], shape: shape::shell::zsh, ..POSIX },
    Row {
        name: "fish",
        extensions: &["fish"],
        run: &["fish", "{file}"],
        shell: Some(Shell::Other),
        keeps_shebang: true,
        ..OTHER
    },
    Row {
        name: "ruby",
        aliases: &["rb"],
        extensions: &["rb"],
        run: &["ruby", "{file}"],
        launch: &["-Eutf-8", "{dir}/runcode_main.rb"],
        programs: "ruby",
        files: &[driver!("runcode_main.rb")],
        syntax: &syntaxes::RUBY,
        imports: Some(&imports::others::RUBY),
        marks: &[("{dir}/runcode_main.rb:", Mark::Wrapper), ("<compiled>'", Mark::Becomes("<main>'"))],
        ..OTHER
    },
    Row {
        name: "perl",
        aliases: &["pl", "perl5"],
        extensions: &["pl", "pm"],
        run: &["perl", "{file}"],
        launch: &["-I{folder}", "-I{folder}/lib", "-I{root}/lib", "{file}"],
        programs: "perl",
        env: &[("PERL_BADLANG", "0")],
        syntax: &syntaxes::PERL,
        imports: Some(&imports::others::PERL),
        shape: shape::scripts::perl,
        numbering: LINE_DIRECTIVE,
        called: "{itself}",
        ..OTHER
    },
    Row {
        name: "php",
        extensions: &["php"],
        run: &["php", "{file}"],
        launch: &["-ddisplay_errors=stderr", "-dlog_errors=0", "-doutput_buffering=0", "{file}"],
        programs: "php",
        syntax: &syntaxes::PHP,
        imports: Some(&imports::others::PHP),
        shape: shape::scripts::php,
        ..OTHER
    },
    Row {
        name: "r",
        aliases: &["rscript"],
        extensions: &["R"],
        run: &["Rscript", "{file}"],
        launch: &["{dir}/runcode_main.R"],
        programs: "Rscript",
        files: &[driver!("runcode_main.R")],
        syntax: &syntaxes::R,
        imports: Some(&imports::others::R),
        adapt: shape::scripts::utf8_locale,
        ..OTHER
    },
    Row {
        name: "julia",
        aliases: &["jl"],
        extensions: &["jl"],
        run: &["julia", "--startup-file=no", "--project=@.", "{file}"],
        launch: &["{dir}/runcode_main.jl"],
        programs: "julia",
        files: &[driver!("runcode_main.jl")],
        env: &[("JULIA_STACKTRACE_CONTRACT_HOMEDIR", "false")],
        syntax: &syntaxes::JULIA,
        imports: Some(&imports::others::JULIA),
        adapt: shape::scripts::julia_depot,
        ..OTHER
    },
    Row {
        name: "go",
        aliases: &["golang"],
        extensions: &["go"],
        compile: &["go", "build", "-o", "{output}", "{file}"],
        sandboxed_env: &[("GOCACHE", "{dir}/go-cache")],
        syntax: &syntaxes::GO,
        shape: shape::go::shape,
        numbering: Numbering::Directive("//line {path}:{line}:1"),
        // Go would rewrite a real path as a relative one.
        called: "/runcode/{name}",
        marks: &[("# command-line-arguments", Mark::Wrapper)],
        adapt: shape::go::adapt,
        ..OTHER
    },
    Row {
        name: "rust",
        aliases: &["rs"],
        extensions: &["rs"],
        compile: &["rustc", "--edition=2021", "--color=never", "-o", "{output}", "{file}"],
        syntax: &syntaxes::RUST,
        imports: Some(&imports::others::RUST),
        shape: shape::rust::shape,
        ..OTHER
    },
    Row {
        name: "c",
        extensions: &["c"],
        compile: &["cc", "-o", "{output}", "{file}", "-lm", "-pthread"],
        shape: shape::c::c,
        ..C_FAMILY
    },
    Row {
        name: "cpp",
        aliases: &["c++", "cxx", "cc"],
        extensions: &["cpp", "cc", "cxx"],
        compile: &["c++", "-std=gnu++2a", "-o", "{output}", "{file}", "-pthread"],
        shape: shape::c::cpp,
        ..C_FAMILY
    },
    Row {
        name: "java",
        extensions: &["java"],
        compile: &[
            "javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-proc:none", "-sourcepath",
            "{sources}", "-d", "{output}", "{file}",
        ],
        run: &[
            "java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8", "-cp",
            "{output}{classpath}", "{main}",
        ],
        syntax: &syntaxes::JAVA,
        imports: Some(&imports::others::JAVA),
        shape: shape::java::shape,
        marks: &[("{file_name}", Mark::Lasting)],
        adapt: shape::scripts::utf8_locale,
        ..OTHER
    },
    Row {
        name: "haskell",
        aliases: &["hs", "runghc", "runhaskell"],
        extensions: &["hs"],
        run: &["runghc", "{file}"],
        launch: &["--ghc-arg=-i{folder}", "--ghc-arg=-i{root}/src", "{file}"],
        programs: "runghc runhaskell",
        // It can't print what its locale can't encode, and a locale that is not installed is ASCII.
        env: &[("LC_ALL", UTF8_LOCALE)],
        syntax: &syntaxes::HASKELL,
        imports: Some(&imports::others::HASKELL),
        shape: shape::functional::haskell,
        numbering: Numbering::Directive("{-# LINE {line} \"{path}\" #-}"),
        called: "{lines}",
        ..OTHER
    },
    Row {
        name: "ocaml",
        aliases: &["ml"],
        extensions: &["ml"],
        // The interpreter can't tell the line of an exception.
        compile: &["ocamlc", "-g", "-I", "{dir}", "-o", "{output}", "{more}", "{file}"],
        env: &[("OCAMLRUNPARAM", "b")],
        syntax: &syntaxes::OCAML,
        imports: Some(&imports::others::OCAML),
        shape: shape::functional::ocaml,
        numbering: Numbering::Directive("# {line} \"{path}\""),
        called: "{lines}",
        ..OTHER
    },
    Row {
        name: "elixir",
        aliases: &["exs", "ex"],
        extensions: &["exs", "ex"],
        // UTF-8 whatever the locale, and no menu at Ctrl-C.
        run: &["elixir", "--erl", "+fnu +Bd", "{file}"],
        launch: &["{dir}/runcode_main.exs"],
        programs: "elixir",
        files: &[driver!("runcode_main.exs")],
        // Or a crash would leave a dump in the project.
        env: &[("ERL_CRASH_DUMP_SECONDS", "0")],
        syntax: &syntaxes::ELIXIR,
        imports: Some(&imports::others::ELIXIR),
        shape: shape::functional::elixir,
        marks: &[("runcode_main.exs:", Mark::Wrapper), (": Code.require_file/", Mark::Wrapper)],
        ..OTHER
    },
    Row {
        name: "tcl",
        aliases: &["tclsh"],
        extensions: &["tcl"],
        run: &["tclsh", "{file}"],
        launch: &["{dir}/runcode_main.tcl"],
        programs: "tclsh",
        files: &[driver!("runcode_main.tcl")],
        syntax: &syntaxes::TCL,
        imports: Some(&imports::others::TCL),
        ..OTHER
    },
    Row {
        name: "awk",
        aliases: &["gawk", "mawk", "nawk"],
        extensions: &["awk"],
        run: &["awk", "-f", "{file}"],
        syntax: &syntaxes::AWK,
        shape: shape::scripts::awk,
        adapt: shape::scripts::unbuffer,
        ..OTHER
    },
    Row {
        name: "sql",
        aliases: &["sqlite", "sqlite3"],
        extensions: &["sql"],
        run: &["sqlite3", "-batch", "-bail", ":memory:", ".read '{file}'"],
        marks: &[
            ("Parse error near", Mark::Becomes("Parse error in {name} near")),
            ("Runtime error near", Mark::Becomes("Runtime error in {name} near")),
        ],
        ..OTHER
    },
];
