//! A request for each fence of a document that is to be run.

use std::collections::BTreeMap;
use std::path::Path;

use runcode_engine::documents::{self, Fence};
use runcode_engine::{
    Language, Origin, Protocol, Request, Table, can_keep_session, kernel_language,
};

use crate::failure::Failure;

/// The extensions of documents, and whether Quarto or knitr runs them.
const EXTENSIONS: [(&str, bool); 5] =
    [("md", false), ("markdown", false), ("mdx", false), ("qmd", true), ("rmd", true)];

/// One fence.
pub struct Cell {
    pub request: Request,
    /// Such as `notes.md:12`.
    pub place: String,
    /// The lines of the `result` fence after it.
    pub recorded: Option<Vec<String>>,
}

/// The cells of a text, or none if that is no document. `flags` has what all of them share.
pub fn cells(
    origin: &Origin,
    text: &str,
    flags: &Request,
    table: &Table,
    root: &Path,
) -> Result<Option<Vec<Cell>>, Failure> {
    let path = Path::new(&origin.name);
    let extension = path.extension().unwrap_or_default();
    let kind = EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known));
    let Some((_, is_knitted)) = kind.filter(|_| table.for_file(path, text).is_none()) else {
        return Ok(None);
    };
    let lines: Vec<&str> = text.split('\n').collect();
    let fences = documents::fences(&lines);
    if fences.is_empty() && flags.language.is_some() {
        return Ok(None);
    }
    let known = |name: &str| table.resolve(Some(name), "");
    let only = flags.language.as_deref().map(known).transpose().map_err(Failure::invalid)?;
    let chosen: Vec<(&Fence, &Language, String)> = documents::evaluated(&fences, *is_knitted)
        .filter_map(|fence| {
            let language = known(fence.language.as_deref()?).ok()?;
            let code = documents::code(fence, Some(language), &lines);
            let is_wanted = only.is_none_or(|only| only.name() == language.name());
            (is_wanted && !code.trim().is_empty()).then_some((fence, language, code))
        })
        .collect();
    if chosen.is_empty() {
        let problem = "has no fence to run: each needs a known language, and no `eval: false`";
        return Err(Failure::invalid(problem).about(&origin.name));
    }

    // For each language, the document with nothing but its code, to take definitions from.
    let mut contexts: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (fence, language, code) in &chosen {
        let context = contexts.entry(language.name()).or_default();
        context.resize(fence.open, "");
        context.extend(code.split('\n'));
    }
    let env = std::env::vars_os().collect();
    let spoken = flags.kernel.as_deref().and_then(|kernel| kernel_language(kernel, &env, root));
    let spoken = spoken.as_deref().map(|name| known(name).map_or(name, Language::name));
    let cell = |(fence, language, code): &(&Fence, &Language, String)| {
        let mut request = flags.clone();
        if spoken.is_some_and(|spoken| spoken != language.name()) {
            request.kernel = None;
        }
        let session = request.session.take().unwrap_or_else(|| "default".to_owned());
        request.session = can_have_session(&request, language).then_some(session);
        request.language = Some(language.name().to_owned());
        request.code = Some(format!("{code}\n"));
        request.origin = Some(Origin {
            line: u32::try_from(fence.open + 1).unwrap_or(u32::MAX),
            column: u32::try_from(fence.prefix.len()).unwrap_or_default(),
            context: Some(contexts[language.name()].join("\n")),
            ..origin.clone()
        });
        let place = format!("{}:{}", origin.name, fence.open + 1);
        Cell { request, place, recorded: recorded(fence, &fences, &lines) }
    };
    Ok(Some(chosen.iter().map(cell).collect()))
}

fn can_have_session(request: &Request, language: &Language) -> bool {
    let runs_on_targets = Protocol::of(language).is_some_and(|protocol| protocol.runs_on_targets);
    cfg!(unix)
        && request.kernel.is_none()
        && request.args.is_empty()
        && can_keep_session(language)
        && (request.target.is_none() || runs_on_targets)
}

/// The lines of the `result` fence that follows a fence with nothing between them.
fn recorded(fence: &Fence, fences: &[Fence], lines: &[&str]) -> Option<Vec<String>> {
    let next = fences.get(fences.partition_point(|other| other.open <= fence.open))?;
    let between = lines.get(fence.close..next.open - 1)?;
    let is_blank = |line: &&str| line.chars().all(|it| it.is_whitespace() || it == '>');
    (next.language.as_deref() == Some("result") && between.iter().all(is_blank))
        .then(|| next.lines(lines).into_iter().map(str::to_owned).collect())
}
