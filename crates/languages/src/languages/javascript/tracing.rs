//! Where the probes of JavaScript and TypeScript go. `runcode_tracer.cjs` has what they call.

use runcode_source::lex::listed;
use tree_sitter::Node;

use crate::probes::{Probes, Rules, children, end_of, field};

pub static RULES: Rules =
    Rules { add: |probes, root| probes.descend(root, statement), marks: [" /*rc{*/", "/*}rc*/"] };

const FUNCTIONS: &str = "arrow_function function_expression generator_function method_definition \
    function_declaration generator_function_declaration";
const CLASSES: &str = "class class_declaration abstract_class_declaration";
/// These declare types, or are rewritten by code that expects them as they were written.
const UNTOUCHED: &str = "ambient_declaration enum_declaration interface_declaration internal_module \
    module type_alias_declaration type_annotation import_statement";
const SIMPLE: &str = "expression_statement lexical_declaration variable_declaration return_statement \
    throw_statement break_statement continue_statement";
const COMPOUND: &str = "if_statement for_statement for_in_statement while_statement do_statement \
    switch_statement try_statement labeled_statement";
/// How the statements begin that `shape.rs` puts around the code.
const WRAPPERS: [&str; 2] = ["(await (async () => {", "(await __runcode_yielded("];

fn is(node: Node, kinds: &str) -> bool {
    listed(kinds, node.kind())
}

fn is_function_or_class(node: Node) -> bool {
    is(node, FUNCTIONS) || is(node, CLASSES)
}

/// The statement itself, or the variables that it exports.
fn unexported(node: Node) -> Node {
    field(node, "declaration").unwrap_or(node)
}

fn is_counted(probes: &Probes, node: Node) -> bool {
    let text = probes.text(node);
    let is_wrapper =
        WRAPPERS.iter().any(|start| text.trim_start_matches("__runcode_value").starts_with(start));
    let is_namespace = node.named_child(0).is_some_and(|first| is(first, UNTOUCHED));
    (is(unexported(node), SIMPLE) || is(node, COMPOUND)) && !is_wrapper && !is_namespace
}

/// The names that a pattern or a parameter binds.
fn add_names<'a>(probes: &Probes<'a>, node: Node, names: &mut Vec<&'a str>) {
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        match node.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => names.push(probes.text(node)),
            "formal_parameters" | "array_pattern" | "object_pattern" | "rest_pattern" => {
                pending.extend(children(node).into_iter().rev());
            }
            "pair_pattern" => pending.extend(field(node, "value")),
            "assignment_pattern" | "object_assignment_pattern" => {
                pending.extend(field(node, "left"))
            }
            _ => pending.extend(field(node, "pattern")),
        }
    }
}

/// A statement that reports variables, or nothing if there are none.
fn report(probes: &Probes, probe: usize, names: &[&str], are_labelled: bool) -> String {
    let (t, values) = (probes.handle, names.join(","));
    let labels = if are_labelled { names.join(" ") } else { String::new() };
    match names {
        [] => String::new(),
        _ => format!(";{t}.w[{probe}]&&{t}.n({probe},\"{labels}\",{values});"),
    }
}

/// Looks for statements in any node.
fn search(probes: &mut Probes, node: Node) {
    match node.kind() {
        _ if is(node, UNTOUCHED) => {}
        _ if is(node, FUNCTIONS) => function(probes, node),
        "statement_block" => probes.descend(node, statement),
        _ => probes.descend(node, search),
    }
}

/// Where a body's first statement may go: after the brace and any `"use strict"`.
fn after_directives(body: Node) -> (usize, Option<Node>) {
    let statements = children(body);
    let count = statements.iter().take_while(|node| is_directive(**node)).count();
    let at = statements[..count].last().map_or(body.start_byte() + 1, |last| end_of(*last));
    (at, statements.get(count).copied())
}

fn is_directive(node: Node) -> bool {
    let is_text = |node: Node| {
        node.kind() == "expression_statement"
            && node.named_child(0).is_some_and(|it| is(it, "string"))
    };
    let before = std::iter::successors(Some(node), Node::prev_named_sibling);
    before.filter(|it| !it.is_extra() && it.kind() != "hash_bang_line").all(is_text)
}

/// Reports the names that a header binds, at the start of its body.
fn header(probes: &mut Probes, head: Node, at: usize, first: Option<Node>, are_labelled: bool) {
    let (probe, mut names) = (probes.on_line(head), Vec::new());
    add_names(probes, head, &mut names);
    let mut text = report(probes, probe, &names, are_labelled || names.len() > 1);
    if first.is_some_and(|first| is_counted(probes, first)) {
        probes.share_next_count();
    } else {
        text += &format!(";{}.h({probe});", probes.handle);
    }
    probes.insert(at, text);
}

fn function(probes: &mut Probes, node: Node) {
    let head = field(node, "parameters").or(field(node, "parameter"));
    let Some((head, body)) = head.zip(field(node, "body")) else { return };
    if body.kind() == "statement_block" {
        let (at, first) = after_directives(body);
        header(probes, head, at, first, true);
        return probes.descend(body, statement);
    }
    // On the line of a call that takes it, the call's own value says more.
    let is_named = node.parent().is_some_and(|parent| parent.kind() != "arguments");
    let around = std::iter::successors(node.parent(), Node::parent).find(|it| is(*it, SIMPLE));
    let has_own_line = around.is_none_or(|it| it.start_position().row < body.start_position().row);
    if is_function_or_class(body) || !(is_named || has_own_line) {
        return search(probes, body);
    }
    let (probe, t) = (probes.on_line(body), probes.handle);
    probes.insert(body.start_byte(), format!("({t}.h({probe}),{t}.r({probe},("));
    search(probes, body);
    probes.insert(end_of(body), ")))");
}

/// The stream that a call such as `console.log(x)` prints to.
fn stream_of(probes: &Probes, call: Node) -> Option<&'static str> {
    match probes.text(field(call, "function")?).rsplit_once('.')? {
        ("console", "warn" | "error") | ("process.stderr", "write") => Some("stderr"),
        ("console", "log" | "info" | "debug" | "dir" | "table") | ("process.stdout", "write") => {
            Some("stdout")
        }
        _ => None,
    }
}

/// Reports an expression's value through the tracer's function of this name, or else what it prints.
fn value(probes: &mut Probes, probe: usize, mut node: Node, method: char) {
    if probes.text(node).starts_with("__runcode_value((") {
        let inside = field(node, "arguments").and_then(|it| it.named_child(0));
        let expression = inside.and_then(|it| children(it).pop());
        return match expression {
            Some(expression) => value(probes, probe, expression, 'e'),
            None => search(probes, node),
        };
    }
    let (whole, t) = (node, probes.handle);
    while node.kind() == "assignment_expression" {
        node = field(node, "right").unwrap_or(whole);
    }
    // V8 would give such a function another name in stack traces, and `super()` must stand alone.
    if is_function_or_class(node) || field(node, "function").is_some_and(|it| is(it, "super")) {
        return search(probes, whole);
    }
    let opener = match stream_of(probes, whole) {
        Some(stream) => format!("{t}.p({probe},({t}.s({probe},\"{stream}\"),"),
        None => format!("{t}.{method}({probe},("),
    };
    probes.insert(whole.start_byte(), opener);
    search(probes, whole);
    probes.insert(end_of(whole), "))");
}

fn declaration(probes: &mut Probes, probe: usize, node: Node, end: usize) {
    let (mut names, mut is_plain) = (Vec::new(), true);
    for declarator in children(node) {
        let given = field(declarator, "value").filter(|value| !is_function_or_class(*value));
        if let Some(name) = given.and(field(declarator, "name")) {
            is_plain &= name.kind() == "identifier";
            add_names(probes, name, &mut names);
        }
    }
    search(probes, node);
    probes.insert(end, report(probes, probe, &names, !is_plain || names.len() > 1));
}

/// The statement that an `if` or a loop controls. It gets braces if it has none.
fn controlled(probes: &mut Probes, node: Node, variable: Option<Node>) {
    let is_block = node.kind() == "statement_block";
    if !is_block && !is_counted(probes, node) {
        return search(probes, node);
    }
    let (at, first) = match is_block {
        true => (node.start_byte() + 1, children(node).first().copied()),
        false => (node.start_byte(), Some(node)),
    };
    probes.insert(at, if is_block { "" } else { "{" });
    if let Some(variable) = variable {
        header(probes, variable, at, first.filter(|first| !is_directive(*first)), false);
    }
    statement(probes, node);
    probes.insert(end_of(node), if is_block { "" } else { "}" });
}

/// The variable that a `for` declares.
fn loop_variable(node: Node) -> Option<Node> {
    let declared = || field(field(node, "initializer")?.named_child(0)?, "name");
    field(node, "kind").and(field(node, "left")).or_else(declared)
}

/// One child of a compound statement.
fn part(probes: &mut Probes, node: Node) {
    let Some(parent) = node.parent() else { return };
    let is_body = ["body", "consequence"].iter().any(|name| field(parent, name) == Some(node));
    match (parent.kind(), node.kind()) {
        ("switch_case" | "switch_default", _) if field(parent, "value") != Some(node) => {
            statement(probes, node);
        }
        (_, "else_clause" | "switch_body" | "switch_case" | "switch_default") => {
            probes.descend(node, part);
        }
        // A label must stay right before its loop.
        ("labeled_statement", _) if is(node, COMPOUND) => probes.descend(node, part),
        ("labeled_statement", _) => search(probes, node),
        ("else_clause", _) => controlled(probes, node, None),
        _ if is_body => controlled(probes, node, loop_variable(parent)),
        _ => search(probes, node),
    }
}

fn statement(probes: &mut Probes, node: Node) {
    if !is_counted(probes, node) || is_directive(node) {
        return search(probes, node);
    }
    let probe = if is(node, COMPOUND) { probes.on_line(node) } else { probes.on_lines(node) };
    probes.insert(node.start_byte(), format!(";{}.h({probe});", probes.handle));
    match (unexported(node).kind(), children(node).first()) {
        ("expression_statement", Some(&expression)) => value(probes, probe, expression, 'e'),
        ("return_statement", Some(&expression)) => value(probes, probe, expression, 'r'),
        ("lexical_declaration" | "variable_declaration", _) => {
            declaration(probes, probe, unexported(node), end_of(node));
        }
        _ if is(node, COMPOUND) => probes.descend(node, part),
        _ => search(probes, node),
    }
}
