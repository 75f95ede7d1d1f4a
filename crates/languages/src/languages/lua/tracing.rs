//! Where Lua's probes go. `runcode_tracer.lua` has what they call, and numbers them from 1.
//!
//! Each works without `__rc` too, as a function that is sent to another thread loses its upvalues.

use runcode_source::lex::listed;
use tree_sitter::Node;

use crate::probes::{Probes, Rules, children, end_of, field};

pub static RULES: Rules = Rules { add, marks: ["", ""] };

const SIMPLE: &str = "variable_declaration assignment_statement function_call return_statement \
    break_statement goto_statement";
const COMPOUND: &str = "if_statement for_statement while_statement repeat_statement do_statement";
/// How `shape.rs` begins the statement that gives the last expression's value.
const VALUED: &str = "return (function(...) return ... end)(";

fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

fn add(probes: &mut Probes, root: Node) {
    probes.insert(0, "local __rc=package.loaded.runcode_probes;");
    probes.descend(root, statement);
}

fn is_counted(probes: &Probes, node: Node) -> bool {
    let is_sessions_own = probes.text(node).starts_with("__runcode_keep(");
    (listed(SIMPLE, node.kind()) || listed(COMPOUND, node.kind())) && !is_sessions_own
}

/// Code that counts a hit, and runs `then` if the tracer is due. It leaves a `do` open.
///
/// A session has no JIT compiler, so each test costs. The tracer is due at each of a probe's first
/// hits, and what is reported here needs no test of its own afterwards.
fn countdown(probe: usize, then: &str) -> String {
    let n = probe + 1;
    format!(
        " do local __rt=__rc if __rt then local __rn=__rt[{n}]-1 __rt[{n}]=__rn \
         if __rn==0 then {then} end end "
    )
}

fn count(probe: usize, reports: &str) -> String {
    countdown(probe, &format!("__rt.h({}){reports}", probe + 1)) + "end "
}

/// A statement that reports variables, or nothing if there are none.
fn report(probe: usize, names: &[&str], are_labelled: bool) -> String {
    let (n, values) = (probe + 1, names.join(","));
    let labels = if are_labelled { format!("'{}'", names.join("','")) } else { String::new() };
    match names {
        [] => String::new(),
        _ => format!(" if __rc and __rc.w[{n}] then __rc.n({n},{{{labels}}},{values}) end "),
    }
}

fn names_in<'a>(probes: &Probes<'a>, list: Node) -> Vec<&'a str> {
    let names = children(list).into_iter().filter(|node| node.kind() == "identifier");
    names.map(|name| probes.text(name)).collect()
}

/// Looks for statements in any node.
fn search(probes: &mut Probes, node: Node) {
    match node.kind() {
        "block" => probes.descend(node, statement),
        "function_declaration" | "function_definition" => {
            if let Some(parameters) = field(node, "parameters") {
                let mut names = names_in(probes, parameters);
                names.retain(|name| *name != "self");
                header(probes, node, parameters.end_byte(), &names, true);
            }
        }
        _ => probes.descend(node, search),
    }
}

/// Reports the names that a function or a loop binds, at the start of its body.
fn header(probes: &mut Probes, node: Node, at: usize, names: &[&str], are_labelled: bool) {
    let (probe, body) = (probes.on_line(node), field(node, "body"));
    let reports = report(probe, names, are_labelled);
    let first = body.and_then(|body| children(body).first().copied());
    if first.is_some_and(|first| is_counted(probes, first)) {
        probes.share_next_count();
        probes.handed_on = reports;
    } else {
        probes.insert(at, count(probe, &reports));
    }
    body.into_iter().for_each(|body| search(probes, body));
    // It is still there if the body is nested too deeply for probes.
    probes.handed_on.clear();
}

/// Passes the values of some expressions through a function of the tracer's.
fn pass_through(probes: &mut Probes, probe: usize, list: &[Node], method: Option<char>) {
    let (Some(first), Some(last), n) = (list.first(), list.last(), probe + 1) else { return };
    let opener = match method {
        None => format!("(__rc and __rc.v[{n}] or select)(1,"),
        // `select(2, 0, ...)` gives the same as the method does.
        Some(name) => format!("(__rc and __rc.{name} or select)(__rc and {n} or 2,0,"),
    };
    probes.insert(first.start_byte(), opener);
    list.iter().for_each(|node| search(probes, *node));
    probes.insert(end_of(*last), ")");
}

/// Reports an expression's values, or what it prints.
fn expressions(probes: &mut Probes, probe: usize, list: &[Node]) {
    let call = list.first().filter(|first| list.len() == 1 && first.kind() == "function_call");
    let callee = call.and_then(|call| field(*call, "name")).map(|name| probes.text(name));
    let arguments = call.and_then(|call| field(*call, "arguments"));
    match (callee, arguments.filter(|arguments| probes.text(*arguments).starts_with('('))) {
        (Some("print" | "vim.print"), _) => pass_through(probes, probe, list, Some('p')),
        (Some("io.write" | "io.stdout:write" | "io.stderr:write"), Some(arguments)) => {
            pass_through(probes, probe, &children(arguments), Some('o'));
        }
        _ => pass_through(probes, probe, list, None),
    }
}

/// An assignment's targets and values, unless it only defines functions.
fn parts(assignment: Node<'_>) -> Option<(Node<'_>, Vec<Node<'_>>)> {
    let values = children(child_of_kind(assignment, "expression_list")?);
    let is_all_functions = values.iter().all(|value| value.kind() == "function_definition");
    Some((child_of_kind(assignment, "variable_list")?, values)).filter(|_| !is_all_functions)
}

/// The report that follows an assignment to variables. There is none for a field.
fn report_of(probes: &Probes, probe: usize, assignment: Node) -> Option<String> {
    let (targets, _) = parts(assignment)?;
    let has_fields = children(targets).iter().any(|target| target.kind().ends_with("expression"));
    let names = names_in(probes, targets);
    (!has_fields).then(|| report(probe, &names, names.len() > 1))
}

fn assignment(probes: &mut Probes, probe: usize, node: Node) {
    match (report_of(probes, probe, node), parts(node)) {
        (None, Some((_, values))) => pass_through(probes, probe, &values, None),
        (report, _) => {
            search(probes, node);
            probes.insert(end_of(node), report.unwrap_or_default());
        }
    }
}

/// Code that makes a tail call through the tracer's stand-in, while values are wanted. It is a second
/// copy of the call, so there is none unless that is short and its callee is only a chain of names.
fn traced_tail_call(probes: &Probes, probe: usize, call: Node) -> Option<String> {
    let text = probes.text(call);
    if text.contains('\n') || text.contains("function") || text.contains("--") {
        return None;
    }
    let (mut owner, mut keys) = (field(call, "name")?, String::new());
    let is_method = owner.kind() == "method_index_expression";
    while let Some(key) = field(owner, "method").or(field(owner, "field")) {
        let is_name = owner.kind() != "bracket_index_expression";
        keys = format!(",'{}'{keys}", is_name.then(|| probes.text(key))?);
        owner = field(owner, "table")?;
    }
    let is_text =
        owner.kind() == "parenthesized_expression" && child_of_kind(owner, "string").is_some();
    let root = (owner.kind() == "identifier" || is_text).then(|| probes.text(owner))?;
    let written = probes.text(field(call, "arguments")?);
    let inside = written.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(written);
    let arguments = [if is_method { "__ro" } else { "" }, inside.trim()];
    let arguments = arguments.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(",");
    let n = probe + 1;
    Some(format!(
        " if __rc and __rc.w[{n}] then local __rf,__ro=__rc.t({n},{root}{keys}) \
         if __rf then return __rf({arguments}) end end "
    ))
}

fn returned(probes: &mut Probes, probe: usize, node: Node) {
    let list = child_of_kind(node, "expression_list").map(children).unwrap_or_default();
    match list[..] {
        [call] if probes.text(node).starts_with(VALUED) => {
            expressions(probes, probe, &field(call, "arguments").map(children).unwrap_or_default());
        }
        [call] if call.kind() == "function_call" => {
            let traced = traced_tail_call(probes, probe, call);
            probes.insert(node.start_byte(), traced.unwrap_or_default());
            search(probes, call);
        }
        // A variable takes less of the stack than a call would, which counts in a deep recursion.
        [value] if value.kind() != "vararg_expression" => {
            probes.replace(node.start_byte()..node.start_byte() + "return".len(), "do local __rv=");
            search(probes, value);
            probes.insert(end_of(value), report(probe, &["__rv"], false) + "return __rv end");
        }
        _ => pass_through(probes, probe, &list, None),
    }
}

fn for_loop(probes: &mut Probes, node: Node) {
    let Some((clause, keyword)) = field(node, "clause").zip(child_of_kind(node, "do")) else {
        return;
    };
    search(probes, clause);
    let mut names = match child_of_kind(clause, "variable_list") {
        Some(list) => names_in(probes, list),
        None => field(clause, "name").map(|name| probes.text(name)).into_iter().collect(),
    };
    names.retain(|name| *name != "_");
    header(probes, node, keyword.end_byte(), &names, names.len() > 1);
}

fn statement(probes: &mut Probes, node: Node) {
    if probes.text(node).starts_with("__runcode_keep(") {
        return;
    } else if !is_counted(probes, node) {
        return search(probes, node);
    }
    let is_simple = listed(SIMPLE, node.kind());
    let probe = if is_simple { probes.on_lines(node) } else { probes.on_line(node) };
    let of_header = std::mem::take(&mut probes.handed_on);
    // A `local` can't have this quicker form, as the `do` would end its scope.
    if let Some(report) =
        report_of(probes, probe, node).filter(|_| node.kind() == "assignment_statement")
    {
        let due = format!("__rt.h({},true){of_header} __rt=true", probe + 1);
        probes.insert(node.start_byte(), countdown(probe, &due));
        search(probes, node);
        return probes.insert(end_of(node), format!(" if __rt==true then {report} end end "));
    }
    probes.insert(node.start_byte(), count(probe, &of_header));
    match node.kind() {
        "variable_declaration" => {
            children(node).into_iter().for_each(|inner| assignment(probes, probe, inner));
        }
        "assignment_statement" => assignment(probes, probe, node),
        "function_call" => expressions(probes, probe, &[node]),
        "return_statement" => returned(probes, probe, node),
        "for_statement" => for_loop(probes, node),
        _ => search(probes, node),
    }
}
