//! Picks from a buffer the imports that a selection needs.

mod finding;
mod uses;

use std::collections::BTreeSet;

pub(crate) use self::finding::{chain_end, each, ended, owned, words};
pub(crate) use self::uses::Uses;
use crate::lex::{Token, Tokens};
use crate::project::Project;
use crate::report::Role;
use crate::snippet::Snippet;
use crate::source::Source;

/// How a language imports, and how its code refers to what it imported.
#[derive(Debug)]
pub(crate) struct Rules {
    pub find: fn(&Snippet, &Project) -> Vec<Import>,
    /// The tokens after which a word is a member, and no name of its own.
    pub members: &'static str,
    /// Whether `{ word: ` names a key.
    pub keys: bool,
    /// Whether a variable is declared by putting its type before it.
    pub typed: bool,
    /// Whether `find` looks at the project's files.
    pub reads_project: bool,
    /// The words that need no import.
    pub known: &'static str,
}

impl Rules {
    pub const fn new(
        find: fn(&Snippet, &Project) -> Vec<Import>,
        members: &'static str,
        known: &'static str,
    ) -> Self {
        Self { find, members, keys: false, typed: false, reads_project: false, known }
    }
}

/// A part of an import that can be taken or left.
#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    pub text: String,
    /// The names that it gives.
    pub names: Vec<String>,
    /// Words that call for it wherever they stand, such as a trait's methods.
    pub hints: Vec<String>,
    /// It may give other names too, so it is taken if the selection has one that nothing explains.
    pub open: bool,
    /// Other items may give its names too, as Python's `a.b` and `a.c` both give `a`.
    /// This is then the part that sets it apart.
    pub shared: Option<String>,
    /// It changes how the code is read, so it is always taken.
    pub always: bool,
    /// It says where modules are, so it is taken if an import below it is.
    pub leads: bool,
}

impl Item {
    pub fn named(text: impl Into<String>, name: &str) -> Self {
        Self { text: text.into(), names: vec![name.to_owned()], ..Self::default() }
    }

    pub fn open(text: impl Into<String>) -> Self {
        Self { text: text.into(), open: true, ..Self::default() }
    }

    pub fn always(text: impl Into<String>) -> Self {
        Self { text: text.into(), always: true, ..Self::default() }
    }
}

/// An import statement: `head`, then those `items` that are needed with commas between, then `tail`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Import {
    /// Of its first token, in the text that it was found in.
    pub line: u32,
    pub start: usize,
    pub head: String,
    pub items: Vec<Item>,
    pub tail: String,
    /// Names that it takes from other imports.
    pub needs: Vec<String>,
}

impl Import {
    pub fn new(first: &Token, head: impl Into<String>, items: Vec<Item>, tail: &str) -> Self {
        let (head, tail) = (head.into(), tail.to_owned());
        Self { line: first.line, start: first.start, head, items, tail, needs: vec![] }
    }

    /// An import that is taken whole or not at all.
    pub fn whole(first: &Token, item: Item) -> Self {
        Self::new(first, "", vec![item], "")
    }

    /// Below the selection, only an import that is asked for by name can be meant.
    pub fn keep_only_named(&mut self) {
        self.items.retain(|item| !item.always && !item.leads);
        self.items.iter_mut().for_each(|item| item.open = false);
    }

    pub fn needing(self, tokens: &[Token]) -> Self {
        let is_root = |&index: &usize| tokens[index].is_word() && tokens.before(index) != ".";
        let roots = (0..tokens.len()).filter(is_root).map(|index| tokens[index].text.to_owned());
        Self { needs: roots.collect(), ..self }
    }
}

/// The imports of `context` that `snippet` needs, each at its true line.
pub(crate) fn needed(
    rules: &Rules,
    snippet: &Snippet,
    context: &Snippet,
    project: &Project,
) -> Source {
    let own = (rules.find)(snippet, project);
    let mut imports = visible((rules.find)(context, project), snippet, context);
    let (mut source, mut last_line) = (Source::default(), None);
    for Chosen { index, text, .. } in choose(&mut imports, Uses::guess(rules, snippet, &own), &own)
    {
        let line = imports[index].line + 1;
        if last_line.replace(line) == Some(line) {
            source.join_import(&text);
        } else if line < snippet.line {
            source.taken(text, line, Role::Import);
        } else {
            source.unplaced_import(text);
        }
    }
    source
}

/// An import that is needed, cut down to the parts that are.
#[derive(Debug)]
pub(crate) struct Chosen {
    pub index: usize,
    pub text: String,
    /// The names that it gives, and that no other import may give as well.
    pub names: Vec<String>,
}

/// Those of `imports` that code with these `uses` needs, beside its `own`.
pub(crate) fn choose(imports: &mut [Import], mut uses: Uses, own: &[Import]) -> Vec<Chosen> {
    let own: BTreeSet<_> = own
        .iter()
        .flat_map(|import| import.items.iter().map(|item| (&import.head, &item.text)))
        .collect();
    for import in imports.iter_mut() {
        let head = import.head.clone();
        import.items.retain(|item| !own.contains(&(&head, &item.text)));
    }

    let items = imports.iter().flat_map(|import| &import.items);
    let given: BTreeSet<_> =
        items.filter(|item| uses.fits(item)).flat_map(|item| item.names.clone()).collect();
    for import in imports.iter_mut() {
        import
            .items
            .retain(|item| uses.fits(item) || !item.names.iter().any(|name| given.contains(name)));
    }

    // The nearest import of a name wins, and may call for earlier ones.
    let (mut taken, mut any) = (Vec::new(), !own.is_empty());
    for import in imports.iter().rev() {
        let wanted = import.items.iter().map(|item| uses.take(item) || item.leads && any);
        let wanted: Vec<bool> = wanted.collect();
        if wanted.contains(&true) {
            any = true;
            uses.want(&import.needs, import);
        }
        taken.push(wanted);
    }
    let unexplained = uses.has_unexplained();

    let chosen = imports.iter().zip(taken.iter().rev()).enumerate().filter_map(
        |(index, (import, wanted))| {
            let items = import.items.iter().zip(wanted);
            let items: Vec<_> = items
                .filter(|&(item, &wanted)| wanted || item.open && unexplained)
                .map(|(item, _)| item)
                .collect();
            let texts: Vec<_> = items.iter().map(|item| item.text.as_str()).collect();
            let names = items
                .iter()
                .filter(|item| item.shared.is_none())
                .flat_map(|item| item.names.clone())
                .collect();
            let text = format!("{}{}{}", import.head, texts.join(", "), import.tail);
            (!items.is_empty()).then_some(Chosen { index, text, names })
        },
    );
    chosen.collect()
}

/// Keeps the imports at the margin, and those in the blocks that the selection is in.
fn visible(mut imports: Vec<Import>, snippet: &Snippet, context: &Snippet) -> Vec<Import> {
    // For each line start up to the selection's, the least indentation from there on.
    let line_starts =
        context.tokens.iter().filter(|token| token.first && token.line < snippet.line);
    let mut margins: Vec<_> =
        line_starts.map(|token| (token.start, context.column_of(token))).collect();
    for index in (1..margins.len()).rev() {
        margins[index - 1].1 = margins[index - 1].1.min(margins[index].1);
    }
    let first = snippet.code.lines().next().unwrap_or("");
    let in_place = context
        .code
        .lines()
        .nth(snippet.line as usize - 1)
        .is_some_and(|line| line.contains(first));
    let after = snippet.line + snippet.code.lines().count() as u32;
    imports.retain_mut(|import| {
        if in_place && import.line + 1 >= snippet.line {
            import.items.retain(|_| import.line + 1 >= after);
            import.keep_only_named();
        }
        let left = context.left_of(import.start);
        let indent = left.len() - left.trim_start().len();
        let from = margins.partition_point(|&(start, _)| start <= import.start).saturating_sub(1);
        let in_scope = margins.get(from).is_some_and(|&(_, margin)| margin >= indent);
        indent == 0 || import.line + 1 < snippet.line && in_scope
    });
    imports
}
