//! Matches a `query.scm` against a tree.
//!
//! tree-sitter's own matcher first analyses a query against the whole grammar, which for C++ or
//! Ruby takes several times as long as a plan may. This one needs no analysis, and a test holds
//! its captures to tree-sitter's. It knows nodes, wildcards, fields, `!field`, alternatives, anchors,
//! `?`, and the predicates `eq?`, `any-of?` and `match?`, the first and last also with `not-`.

mod read;

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::Regex;
use rustc_hash::FxHashMap;
use tree_sitter::{Language, Node};

use super::parse::MAX_DEPTH;

/// An index into [`Query::capture_names`].
pub type Capture = usize;

#[derive(Debug)]
pub struct Query {
    pub capture_names: Vec<&'static str>,
    rules: Vec<Rule>,
    /// The indices of the rules that may match a node of a kind, and of those that may match any.
    by_kind: FxHashMap<u16, Vec<usize>>,
    for_any_kind: Vec<usize>,
}

/// One of a query's outermost patterns.
#[derive(Debug)]
struct Rule {
    pattern: Pattern,
    predicates: Vec<Predicate>,
}

#[derive(Debug)]
struct Pattern {
    shape: Shape,
    is_optional: bool,
    captures: Vec<Capture>,
}

#[derive(Debug)]
enum Shape {
    Any,
    OneOf(Vec<Pattern>),
    Node {
        /// None stands for any named node.
        kind: Option<u16>,
        children: Vec<Child>,
        /// The fields that it must not have.
        lacks: Vec<u16>,
        /// No named child follows the last of `children`.
        ends_there: bool,
    },
}

#[derive(Debug)]
struct Child {
    field: Option<u16>,
    /// No named node stands between it and the previous child, or the start of its parent.
    is_next: bool,
    pattern: Pattern,
}

#[derive(Debug)]
struct Predicate {
    capture: Capture,
    check: Check,
    is_negated: bool,
}

#[derive(Debug)]
enum Check {
    IsOneOf(Vec<String>),
    /// A regular expression, which is compiled when it is first needed.
    Matches(String, OnceLock<Option<Regex>>),
}

/// A child in a tree, with the field that it fills.
type Placed<'t> = (Node<'t>, Option<u16>);
/// The captures of a match so far.
type Found<'t> = Vec<(Capture, Node<'t>)>;
/// The rest of a match. It is called once for each way in which a part matches.
type Then<'a, 't> = &'a mut dyn FnMut(&mut Found<'t>);

impl Query {
    pub fn new(language: Language, source: &'static str) -> Result<Self, read::Unexpected> {
        let mut reader = read::Reader::new(language, source);
        let rules = reader.rules()?;
        let (mut by_kind, mut for_any_kind) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for (index, rule) in rules.iter().enumerate() {
            match rule.pattern.kinds() {
                Some(kinds) => {
                    kinds.iter().for_each(|&kind| by_kind.entry(kind).or_default().push(index));
                }
                None => for_any_kind.push(index),
            }
        }
        Ok(Self { capture_names: reader.captures, rules, by_kind, for_any_kind })
    }

    /// Gives each capture of the matches that begin at `top` or below it, on a node that touches `range`.
    pub fn run<'t>(
        &self,
        top: Node<'t>,
        range: &Range<usize>,
        text: &[u8],
        mut each: impl FnMut(Capture, Node<'t>),
    ) {
        let (mut waiting, mut found, mut children) = (vec![(top, 0)], Vec::new(), Vec::new());
        while let Some((node, depth)) = waiting.pop() {
            list_children(node, &mut children);
            let of_its_kind = self.by_kind.get(&node.kind_id()).into_iter().flatten();
            for rule in of_its_kind.chain(&self.for_any_kind).map(|&index| &self.rules[index]) {
                rule.pattern.matches(node, Some(&children), &mut found, &mut |found| {
                    if rule.predicates.iter().all(|predicate| predicate.holds(found, text)) {
                        found.iter().for_each(|&(capture, node)| each(capture, node));
                    }
                });
            }
            let is_wanted = |child: &Node| {
                depth < MAX_DEPTH
                    && child.start_byte() < range.end
                    && range.start < child.end_byte()
            };
            let wanted = children.iter().map(|(child, _)| *child).filter(is_wanted);
            waiting.extend(wanted.map(|child| (child, depth + 1)));
        }
    }
}

fn list_children<'t>(node: Node<'t>, list: &mut Vec<Placed<'t>>) {
    list.clear();
    if node.child_count() > 0 {
        let mut cursor = node.walk();
        let mut goes_on = cursor.goto_first_child();
        while goes_on {
            list.push((cursor.node(), cursor.field_id().map(u16::from)));
            goes_on = cursor.goto_next_sibling();
        }
    }
}

impl Shape {
    fn node(kind: Option<u16>) -> Self {
        Self::Node { kind, children: Vec::new(), lacks: Vec::new(), ends_there: false }
    }
}

impl Pattern {
    /// The kinds of node that it may match, unless that is any.
    fn kinds(&self) -> Option<Vec<u16>> {
        match &self.shape {
            Shape::Any => None,
            Shape::Node { kind, .. } => Some(vec![(*kind)?]),
            Shape::OneOf(choices) => {
                Some(choices.iter().map(Self::kinds).collect::<Option<Vec<_>>>()?.concat())
            }
        }
    }

    /// `listed` has the node's children, if they are known already.
    fn matches<'t>(
        &self,
        node: Node<'t>,
        listed: Option<&[Placed<'t>]>,
        found: &mut Found<'t>,
        then: Then<'_, 't>,
    ) {
        let fits = match self.shape {
            Shape::Any => !node.is_error(),
            Shape::OneOf(_) => true,
            Shape::Node { kind: Some(kind), .. } => node.kind_id() == kind,
            Shape::Node { kind: None, .. } => node.is_named() && !node.is_error(),
        };
        if !fits {
            return;
        }
        let before = found.len();
        found.extend(self.captures.iter().map(|&capture| (capture, node)));
        match &self.shape {
            Shape::Any => then(found),
            Shape::OneOf(choices) => {
                choices.iter().for_each(|choice| choice.matches(node, listed, found, then));
            }
            Shape::Node { lacks, .. }
                if lacks.iter().any(|&field| node.child_by_field_id(field).is_some()) => {}
            Shape::Node { children, ends_there, .. } => {
                let mut own = Vec::new();
                if listed.is_none() && !children.is_empty() {
                    list_children(node, &mut own);
                }
                match_in_order(children, *ends_there, listed.unwrap_or(&own), found, then);
            }
        }
        found.truncate(before);
    }
}

/// Matches each of `wanted` with one of `nodes`, which may have others between them.
fn match_in_order<'t>(
    wanted: &[Child],
    ends_there: bool,
    nodes: &[Placed<'t>],
    found: &mut Found<'t>,
    then: Then<'_, 't>,
) {
    let Some((first, others)) = wanted.split_first() else {
        if !ends_there || !nodes.iter().any(|(node, _)| node.is_named()) {
            then(found);
        }
        return;
    };
    if first.pattern.is_optional {
        match_in_order(others, ends_there, nodes, found, then);
    }
    for (index, &(node, field)) in nodes.iter().enumerate() {
        if first.field.is_none() || first.field == field {
            first.pattern.matches(node, None, found, &mut |found| {
                match_in_order(others, ends_there, &nodes[index + 1..], found, then);
            });
        }
        if first.is_next && node.is_named() {
            break;
        }
    }
}

impl Predicate {
    fn holds(&self, found: &Found, text: &[u8]) -> bool {
        let mut nodes = found.iter().filter(|(capture, _)| *capture == self.capture);
        nodes.all(|(_, node)| {
            let text = &text[node.start_byte().min(text.len())..node.end_byte().min(text.len())];
            let passes = match &self.check {
                Check::IsOneOf(words) => words.iter().any(|word| word.as_bytes() == text),
                Check::Matches(source, regex) => {
                    let regex = regex.get_or_init(|| Regex::new(source).ok());
                    regex.as_ref().is_some_and(|regex| regex.is_match(text))
                }
            };
            passes != self.is_negated
        })
    }
}
