//! What the resolver is told about a language. Each list of words is separated by spaces.

use std::sync::OnceLock;

use tree_sitter::Language;

use super::limits::ParseError;
use super::query::Query;
use crate::locate::Callable;

/// A parser with its query, which is read when it is first needed.
#[derive(Debug)]
pub struct Dialect {
    pub language: fn() -> Language,
    pub source: &'static str,
    query: OnceLock<Option<Query>>,
}

impl Dialect {
    pub const fn new(language: fn() -> Language, source: &'static str) -> Self {
        Self { language, source, query: OnceLock::new() }
    }

    pub fn query(&self) -> Option<&Query> {
        self.query.get_or_init(|| Query::new((self.language)(), self.source).ok()).as_ref()
    }
}

/// Says whether the program has a word.
pub(crate) type HasWord<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Debug)]
pub struct Grammar {
    /// Chooses the parser for a text.
    pub dialect: fn(&str) -> &'static Dialect,
    /// Fails for a text that is past a limit which the grammar's scanner has, but does not check.
    pub check_limits: fn(&str) -> Result<(), ParseError>,
    /// For a text with lines that its interpreter takes but the grammar lacks, such as IPython's magics:
    /// one of the same length, in which ordinary code stands for them.
    pub mask: fn(&str) -> Option<String>,
    pub scoping: Scoping,
    pub kinds: Kinds,
    pub words: Words,
    /// A test is a call, which runs it, and not a definition.
    pub tests_run_themselves: bool,
    /// State that a program keeps in no variable.
    pub states: &'static [State],
    /// Whether a statement must be taken, given its text and a test for the words of the program.
    pub is_called_for: fn(&str, HasWord) -> bool,
    /// The statement that gives a parameter a value, if one can.
    pub bind: fn(&ParameterValue) -> Option<String>,
    /// The expression that makes an object of a type, for calling a method of it.
    pub receiver: fn(&Function) -> Option<String>,
    /// The code that calls a function, given the receiver if it needs one, and the arguments.
    pub call: fn(&Function, Option<&str>, &str) -> String,
}

/// How a language's names come to mean things.
#[derive(Debug)]
pub struct Scoping {
    /// Statements must be in a function such as `main`, and the order of the top-level items does
    /// not matter.
    pub has_main: bool,
    /// A variable belongs to all of its scope, even above the line that declares it.
    pub declares_ahead: bool,
    /// Assigning a variable that nothing declared makes it.
    pub assignment_creates: bool,
    /// Within a named function, assigning a variable with no sigil declares it.
    pub functions_hide_variables: bool,
    /// A method sees the other members of its type by their bare names.
    pub members_are_visible: bool,
    /// Default values in a function's head are computed when it is defined.
    pub heads_run_at_once: bool,
    /// A later function or type of the same name adds to an earlier one, and does not replace it.
    pub overloads: bool,
    /// A function and a variable may have the same name.
    pub functions_stand_apart: bool,
    /// A function that assigns its parameter may change the caller's variable.
    pub passes_by_reference: bool,
    /// Arguments are copied, so no function or method changes the caller's objects.
    pub passes_copies: bool,
    /// `import *` replaces the names that are defined above it.
    pub stars_override: bool,
    /// Whether reading this variable is no error when nothing has set it.
    pub reads_unset: fn(&str) -> bool,
}

/// Kinds of nodes, for what must be known of every statement without running the query.
#[derive(Debug)]
pub struct Kinds {
    /// Functions and classes: nodes whose `body` binds no name in the code around them.
    pub closed: &'static str,
    /// Nodes whose statements count as the surrounding block's, such as `#ifdef`.
    pub see_through: &'static str,
    /// Nodes that belong to the statement after them, such as attributes.
    pub prefixes: &'static str,
    /// Blocks are marked by indentation. The grammar accepts a line that is indented too far.
    pub is_indented: bool,
}

/// Well-known names. A function is known by its last word, or by its whole path.
#[derive(Debug)]
pub struct Words {
    /// The names that need no definition or import.
    pub builtins: &'static str,
    /// Code that defines a function or a type has one of these tokens.
    pub defining: &'static str,
    /// What a constant may call. `.name` is a method of any object.
    pub constructors: &'static str,
    /// Functions and methods that change nothing that they are given, and keep none of it.
    pub reading: &'static str,
    /// Methods that change nothing, but return a part of their object.
    pub lending: &'static str,
    /// Methods that change their object.
    pub changing: &'static str,
    /// Functions that change their first argument.
    pub changing_functions: &'static str,
    /// Functions whose result is used up by reading it.
    pub iterators: &'static str,
    /// Functions with side effects. A class whose body calls one is work.
    pub acting: &'static str,
    /// Statements with one of these in their head may be needed though nothing names them.
    pub unnamed: &'static str,
    /// The names that lead to the table of global variables, through which any name may be set.
    pub globals: &'static str,
    /// The parameters of `main` that the generated `main` has too.
    pub supplied: &'static str,
    /// Objects whose members are defined by assigning them.
    pub namespaces: &'static str,
}

/// State that a program keeps in no variable, such as the seed of the random numbers.
#[derive(Debug)]
pub struct State {
    /// The functions that set it.
    pub set_by: &'static str,
    /// The functions whose result depends on it. If there are none, anything may.
    pub used_by: &'static str,
    /// Using it changes it.
    pub advances: bool,
}

/// A parameter and the value that the person gave it.
#[derive(Debug)]
pub struct ParameterValue<'a> {
    pub name: &'a str,
    /// Its type as written, or nothing.
    pub kind: &'a str,
    /// Its whole declaration, or nothing.
    pub declaration: &'a str,
    pub value: &'a str,
}

/// A function of the buffer.
#[derive(Debug)]
pub struct Function {
    pub callable: Callable,
    /// Its name as written.
    pub title: String,
    /// Its text as far as its body, with its decorators.
    pub head: String,
    /// The names of the types around it, outermost first, or that of its receiver's type.
    pub owners: Vec<String>,
}

impl Function {
    /// Whether its head has this word before its parameters.
    pub fn is(&self, word: &str) -> bool {
        let end = self.head.rfind(&format!("{}(", self.title)).unwrap_or(self.head.len());
        self.head[..end].split(|c| !crate::lex::is_word(c)).any(|found| found == word)
    }
}

/// The defaults for a grammar.
pub const fn plain(dialect: fn(&str) -> &'static Dialect) -> Grammar {
    Grammar {
        dialect,
        check_limits: |_| Ok(()),
        mask: |_| None,
        scoping: SCOPING,
        kinds: KINDS,
        words: WORDS,
        tests_run_themselves: false,
        states: &[],
        is_called_for: |_, _| false,
        bind: |parameter| Some(format!("{} = {}", parameter.name, parameter.value)),
        receiver: |_| None,
        call: call_by_name,
    }
}

/// Such as `name(1)`, `Type.name(1)` or `(object).name(1)`.
pub fn call_by_name(function: &Function, receiver: Option<&str>, arguments: &str) -> String {
    match receiver {
        Some(receiver) => format!("({receiver}).{}({arguments})", function.title),
        None => format!("{}({arguments})", function.callable.name),
    }
}

pub const SCOPING: Scoping = Scoping {
    has_main: false,
    declares_ahead: false,
    assignment_creates: false,
    functions_hide_variables: false,
    members_are_visible: false,
    heads_run_at_once: false,
    overloads: false,
    functions_stand_apart: false,
    passes_by_reference: false,
    passes_copies: false,
    stars_override: false,
    reads_unset: |_| false,
};

pub const KINDS: Kinds = Kinds { closed: "", see_through: "", prefixes: "", is_indented: false };

pub const WORDS: Words = Words {
    builtins: "",
    defining: "",
    constructors: "",
    reading: "",
    lending: "",
    changing: "",
    changing_functions: "",
    iterators: "",
    acting: "",
    unnamed: "",
    globals: "",
    supplied: "",
    namespaces: "",
};
