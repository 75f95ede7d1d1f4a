//! Adds probes to code as text. No line moves. Each language's `tracing.rs` says where they go.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use runcode_source::outline::grammar::Grammar;
use runcode_source::outline::sound_tree;
use tree_sitter::Node;

/// Code that is nested deeper gets no probes.
const MAX_DEPTH: usize = 300;

/// Who adds a language's probes.
#[derive(Clone, Copy, Debug)]
pub enum Tracing {
    ByDriver,
    Text(&'static Rules),
}

#[derive(Debug)]
pub struct Rules {
    /// Adds the probes of a whole text, given its root.
    pub add: fn(&mut Probes, Node),
    /// What comes before and after each added text, so that the driver can tell it from the code.
    pub marks: [&'static str; 2],
}

/// The probes of one text, while they are being added in the order of their places.
pub struct Probes<'a> {
    /// A name that no other run of this process has.
    pub handle: &'a str,
    /// Code that a header leaves for the probe of its body's first statement.
    pub handed_on: String,
    text: &'a str,
    marks: [&'a str; 2],
    /// The new text, and how much of the old is in it.
    changed: String,
    copied: usize,
    places: &'a mut Vec<Place>,
    depth: usize,
}

struct Place {
    first: usize,
    last: usize,
    counter: Option<usize>,
}

pub struct Traced {
    /// The first record of the trace.
    pub header: String,
    pub text: String,
    pub valued: Option<String>,
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

/// A node's named children, without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// Its last token that is no comment, and no semicolon that the parser has imagined.
fn last_token(mut node: Node) -> Node {
    let is_code = |child: &Node| !child.is_extra() && !child.byte_range().is_empty();
    while let Some(last) = node.children(&mut node.walk()).filter(is_code).last() {
        node = last;
    }
    node
}

/// Where a node's code ends.
pub fn end_of(node: Node) -> usize {
    last_token(node).end_byte()
}

impl<'a> Probes<'a> {
    pub fn text(&self, node: Node) -> &'a str {
        self.text.get(node.start_byte()..end_of(node)).unwrap_or_default()
    }

    /// Gives the number of a new probe for a node's first line.
    pub fn on_line(&mut self, node: Node) -> usize {
        let first = node.start_position().row + 1;
        self.places.push(Place { first, last: first, counter: None });
        self.places.len() - 1
    }

    /// The same for all of its lines.
    pub fn on_lines(&mut self, node: Node) -> usize {
        let probe = self.on_line(node);
        self.places[probe].last = last_token(node).end_position().row + 1;
        probe
    }

    /// Lets the latest probe have the count of the next, which saves counting twice.
    pub fn share_next_count(&mut self) {
        let next = self.places.len();
        self.places[next - 1].counter = Some(next);
    }

    pub fn insert(&mut self, at: usize, added: impl std::fmt::Display) {
        self.replace(at..at, added);
    }

    pub fn replace(&mut self, range: std::ops::Range<usize>, added: impl std::fmt::Display) {
        let kept = self.text.get(self.copied..range.start).unwrap_or_default();
        _ = write!(self.changed, "{kept}{}{added}{}", self.marks[0], self.marks[1]);
        self.copied = self.copied.max(range.end);
    }

    /// Calls `visit` for each of the node's children.
    pub fn descend(&mut self, node: Node, visit: fn(&mut Self, Node)) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            children(node).into_iter().for_each(|child| visit(self, child));
            self.depth -= 1;
        }
    }
}

/// Gives nothing if the parser can't read the form of the code that will run.
pub fn add(grammar: &Grammar, rules: &Rules, text: &str, valued: Option<&str>) -> Option<Traced> {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let handle = format!("__runcode_t{}", RUNS.fetch_add(1, Ordering::Relaxed));
    let mut places = Vec::new();
    let mut with_probes = |text: &str| {
        let is_marked = rules.marks.iter().any(|mark| !mark.is_empty() && text.contains(mark));
        let tree = sound_tree(grammar, text).filter(|_| !is_marked)?;
        let (handle, marks, places) = (handle.as_str(), rules.marks, &mut places);
        let mut probes = Probes {
            handle,
            handed_on: String::new(),
            text,
            marks,
            changed: String::new(),
            copied: 0,
            places,
            depth: 0,
        };
        (rules.add)(&mut probes, tree.root_node());
        Some(probes.changed + &text[probes.copied..])
    };
    // The driver prefers the form with a value, and uses the other only if that doesn't compile.
    let (text, valued) = match valued {
        Some(valued) => (text.to_owned(), Some(with_probes(valued)?)),
        None => (with_probes(text)?, None),
    };
    let written = places.iter().map(|Place { first, last, counter }| match counter {
        Some(counter) => format!("{first}:{last}:{counter}"),
        None => format!("{first}:{last}"),
    });
    let header = format!("probes\x1f{}\x1f{handle}\x1e", written.collect::<Vec<_>>().join(" "));
    Some(Traced { header, text, valued })
}
