//! Which kernel a request names, and whether that can run it.

use runcode_jupyter::connection::ConnectionInfo;
use runcode_jupyter::spec::{Search, SearchError, Spec};
use runcode_languages::{Language, Shell};

use crate::backend::resident::registry::Key;
use crate::base::error::Error;
use crate::model::caller::Caller;
use crate::model::checked::CheckedRequest;
use crate::model::request::Kind;
use crate::plan::environment;

pub struct KernelChoice {
    pub key: Key,
    pub source: KernelSource,
    /// Set if its language is a shell's.
    pub shell: Option<Shell>,
}

pub enum KernelSource {
    /// We start it.
    Spec(Spec),
    /// Someone else has, and we attach to it.
    Running(ConnectionInfo),
}

fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::invalid("kernel", problem)
}

impl KernelChoice {
    /// Finds the spec or the connection file of this name.
    pub fn find(name: &str, checked: &CheckedRequest) -> Result<Self, Error> {
        let search = Search { env: &environment::for_run(checked), root: &checked.root };
        let is_file = name.contains('/') || name.ends_with(".json");
        if is_file && checked.caller != Caller::User {
            return Err(invalid("only the person can attach to a running kernel"));
        }
        let found = if is_file { find_running(name, &search) } else { find_spec(name, &search) };
        let Found { name, source, language: declared } = found.map_err(invalid)?;

        let in_table = |name: &str| checked.settings.languages.resolve(Some(name), "").ok();
        let asked = checked.request.language.as_deref();
        let default = if checked.kind == Kind::Code { "python" } else { "bash" };
        let spoken = if declared.is_empty() { asked.unwrap_or(default) } else { &declared };
        let known = in_table(spoken);
        let language = known.map_or(spoken.to_lowercase(), |known| known.name().into());
        let shell = known.and_then(Language::shell);
        // One shell's kernel takes the code of its kin, and a language that we don't know takes any.
        let differs = |asked: &Language| match shell {
            Some(_) => asked.shell() != shell,
            None => known.is_some() && asked.name() != language,
        };
        match (checked.kind, asked.and_then(in_table)) {
            (Kind::Script, _) => Err(invalid("can't run a script; send it as one command")),
            (Kind::Command, _) if shell.is_none() => {
                Err(invalid(format!("{name} runs {language} code, and not commands")))
            }
            (_, Some(asked)) if differs(asked) => {
                Err(invalid(format!("{name} runs {language}, and this is {}", asked.name())))
            }
            _ => Ok(Self { key: Key { name, language, target: None }, source, shell }),
        }
    }
}

struct Found {
    /// The one name for all spellings of it.
    name: String,
    source: KernelSource,
    /// What its spec says. Empty if that is not known.
    language: String,
}

fn find_spec(name: &str, search: &Search) -> Result<Found, SearchError> {
    let spec = search.spec(name)?;
    let language = spec.language.clone();
    Ok(Found { name: name.to_lowercase(), source: KernelSource::Spec(spec), language })
}

fn find_running(file: &str, search: &Search) -> Result<Found, SearchError> {
    let (path, info) = search.connection(file)?;
    let spec = info.kernel_name.as_ref().and_then(|name| search.spec(name).ok());
    Ok(Found {
        name: path.to_string_lossy().into_owned(),
        source: KernelSource::Running(info),
        language: spec.map(|spec| spec.language).unwrap_or_default(),
    })
}
