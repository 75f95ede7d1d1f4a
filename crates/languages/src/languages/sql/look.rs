//! Answers a [`Query`] with SQL. A session's variables are its tables and views.
//!
//! The statements print nothing, so the person's output mode does not matter. They write files with
//! the shell's `writefile`: first more SQL, as a statement can't choose its columns, and then the answer.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use runcode_source::program::VALUE_FILE;

use super::session::argument;
use crate::look::{MAX_COLUMNS, Mode, Query};

const GENERATED_FILE: &str = "runcode_look.sql";
/// A later page of a sorted table comes from a sorted copy, as sorting for it takes ever longer.
const MAX_SORTED_AFRESH: u64 = 2000;
/// The schema, name and type of each table and view.
const TABLES: &str = "(SELECT * FROM pragma_table_list \
    WHERE name NOT LIKE 'sqlite^_%' ESCAPE '^' AND name NOT LIKE 'runcode^_%' ESCAPE '^' \
    AND type != 'shadow' ORDER BY name)";

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A statement that writes the value of `expression` to a file, and gives no row.
fn write(path: &str, expression: &str) -> String {
    format!("SELECT 1 WHERE writefile({}, {expression}) IS NULL;", literal(path))
}

/// An expression for the fields as one record.
fn record(fields: &[&str]) -> String {
    format!("{} || char(30)", fields.join(" || char(31) || "))
}

/// The code that writes the answer to [`VALUE_FILE`] in `dir`. An expression is a query, or the name
/// of a table. `encoded` is the same query.
pub fn code(expression: &str, query: &Query, encoded: &str, dir: &str) -> String {
    let kept = format!("runcode_kept_{}", query.slot);
    let mut code = String::new();
    if !expression.is_empty() {
        let expression = expression.trim().trim_end_matches(';');
        let is_name = !expression.contains(char::is_whitespace);
        let select = if is_name { "SELECT * FROM " } else { "" };
        code += &format!("DROP TABLE IF EXISTS temp.{kept};\n");
        code += &format!("CREATE TEMP TABLE {kept} AS {select}{expression}\n;\n");
    }
    let (answer, generated) = (format!("{dir}/{VALUE_FILE}"), format!("{dir}/{GENERATED_FILE}"));
    let table = if query.slot.is_empty() { query.path.first() } else { Some(&kept) };
    let is_far_into_order = !query.sort.is_empty() && query.offset > MAX_SORTED_AFRESH;
    let text = match table {
        None => tables(query),
        Some(table) if query.mode == Mode::Auto && is_far_into_order => {
            let copy = format!("runcode_sorted_{:x}", digest(Query::token_in(encoded)));
            code += &keep_sorted(table, query, &copy, &generated);
            checked(table, query, &rows(&copy, query, ""))
        }
        Some(table) if query.mode == Mode::Auto => {
            checked(table, query, &rows(table, query, &order(query)))
        }
        Some(table) => checked(table, query, &literal(&columns(table, query))),
    };
    let before = literal(&format!("SELECT 1 WHERE writefile({}, ", literal(&answer)));
    let after = literal(") IS NULL;");
    code += &write(&generated, &format!("{before} || {text} || {after}"));
    code + &format!("\n.read {}\n", argument(&generated))
}

fn digest(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

/// The query's `ORDER BY` clause, or nothing.
fn order(query: &Query) -> String {
    let direction = if query.descending { "DESC" } else { "" };
    match query.sort.as_str() {
        "" => String::new(),
        sort => format!(" ORDER BY {} {direction} NULLS LAST", identifier(sort)),
    }
}

/// Code that makes a sorted copy of a table unless there is one, and drops every other such copy.
fn keep_sorted(table: &str, query: &Query, copy: &str, generated: &str) -> String {
    let drops = format!(
        "(SELECT ifnull(group_concat(printf('DROP TABLE temp.\"%w\";', name), ''), ';') \
         FROM sqlite_temp_master WHERE name GLOB 'runcode_sorted_*' AND name != '{copy}')"
    );
    format!(
        "{}\n.read {}\nCREATE TEMP TABLE IF NOT EXISTS {copy} AS SELECT * FROM {}{};\n",
        write(generated, &drops),
        argument(generated),
        identifier(table),
        order(query)
    )
}

/// In this and the next two, the result is an expression whose value is an expression for the answer.
fn tables(query: &Query) -> String {
    let Query { offset, limit, .. } = query;
    let names = "(SELECT group_concat(name, ', ') FROM pragma_table_info(t.name, t.schema))";
    // Counting the rows of a view would run its query.
    let size = "iif(type = 'table', \
        printf('(SELECT count(*) FROM \"%w\".\"%w\") || ''×%d''', schema, name, ncol), '''''')";
    let fields = format!("quote(name), quote(type), {size}, quote(substr({names}, 1, 200))");
    let one = literal(&record(&["%s", "%s", "%s", "%s", "'table'"]));
    let head = record(&["'parts'", &format!("(SELECT count(*) FROM {TABLES})"), "0"]);
    // A compound expression can only be so deep, so each record is a row.
    format!(
        "{} || ifnull((SELECT ' || (SELECT group_concat(column1, '''') FROM (VALUES ' \
         || group_concat('(' || printf({one}, {fields}) || ')') || '))' \
         FROM (SELECT * FROM {TABLES} LIMIT {limit} OFFSET {offset}) t), '')",
        literal(&head)
    )
}

/// Gives an error in place of `text` if the table or a column that the query names is missing.
fn checked(table: &str, query: &Query, text: &str) -> String {
    let info = format!("SELECT 1 FROM pragma_table_info({})", literal(table));
    let error = |message: String| literal(&record(&["'error'", &literal(&message)]));
    let mut cases =
        format!("WHEN NOT EXISTS ({info}) THEN {}", error(format!("there is no `{table}`")));
    for column in [&query.sort, query.filter_parts()[0]].into_iter().filter(|it| !it.is_empty()) {
        let missing = error(format!("there is no column `{column}`"));
        cases +=
            &format!(" WHEN NOT EXISTS ({info} WHERE name = {}) THEN {missing}", literal(column));
    }
    format!("CASE {cases} ELSE {text} END")
}

fn rows(table: &str, query: &Query, order: &str) -> String {
    let Query { offset, limit, first_column, .. } = query;
    let info = format!("pragma_table_info({})", literal(table));
    let shown = format!("(SELECT * FROM {info} LIMIT {MAX_COLUMNS} OFFSET {first_column})");
    // An expression that joins `template` for each column, in which `%w` stands for its name.
    let for_each = |columns: &str, template: &str, joint: &str| {
        let filled = format!("replace({}, '%w', printf('%w', name))", literal(template));
        format!(
            "(SELECT ifnull(group_concat({filled}, {}), 'NULL') FROM {columns})",
            literal(joint)
        )
    };

    let [column, comparison, operand] = query.filter_parts();
    // A `%w` in the operand must not be replaced.
    let text = format!("CAST(X'{}' AS TEXT)", operand.bytes().map(hex).collect::<String>());
    let number = operand.parse::<f64>().ok().filter(|number| number.is_finite());
    let sign = if comparison == "!=" { "IS NOT" } else { comparison };
    let as_text = format!("CAST(\"%w\" AS TEXT) {sign} {text}");
    let passes = match number {
        _ if comparison == "~" => format!("instr(lower(\"%w\"), lower({text}))"),
        Some(_) => format!(
            "iif(typeof(\"%w\") IN ('integer', 'real'), \"%w\" {sign} {operand}, {as_text})"
        ),
        None => as_text,
    };
    let searched = match column {
        "" => info.clone(),
        column => format!("{info} WHERE name = {}", literal(column)),
    };
    let condition =
        if comparison.is_empty() { "'1'".into() } else { for_each(&searched, &passes, " OR ") };

    let cell = "CASE typeof(\"%w\") WHEN 'null' THEN 'NULL' WHEN 'blob' THEN quote(substr(\"%w\", 1, 90)) \
        ELSE replace(replace(substr(\"%w\", 1, 200), char(30), '?'), char(31), '?') END";
    let cells = for_each(&shown, cell, " || char(31) || ");
    let listed = |field| {
        format!("(SELECT ifnull(group_concat({field}, char(31)), '') || char(30) FROM {shown})")
    };
    let from = format!(" FROM {} WHERE ", identifier(table));
    let pieces = [
        literal(&format!("'table' || char(31) || (SELECT count(*){from}")),
        condition.clone(),
        literal(&format!(
            ") || char(31) || (SELECT count(*) FROM {info}) || char(31) || 'table' || char(30) || {} || {} \
             || (SELECT ifnull(group_concat(record, ''), '') FROM (\
             SELECT ({offset} + row_number() OVER ()) || char(31) || ",
            listed("name"),
            listed("type")
        )),
        cells,
        literal(&format!(" || char(30) AS record FROM (SELECT *{from}")),
        condition,
        literal(&format!("{order} LIMIT {limit} OFFSET {offset})))")),
    ];
    pieces.join(" || ")
}

/// An expression for the answer that has a table's columns as its parts.
fn columns(table: &str, query: &Query) -> String {
    let Query { offset, limit, .. } = query;
    let info = format!("pragma_table_info({})", literal(table));
    let names = format!("(SELECT substr(group_concat(name, ', '), 1, 200) FROM {info})");
    let count = format!("(SELECT count(*) FROM {info})");
    format!(
        "{} || (SELECT ifnull(group_concat({}, ''), '') FROM (SELECT * FROM {info} LIMIT {limit} OFFSET {offset}))",
        record(&["'parts'", &count, "0", "'table'", "''", &names]),
        record(&["name", "type"])
    )
}

fn hex(byte: u8) -> String {
    format!("{byte:02x}")
}
