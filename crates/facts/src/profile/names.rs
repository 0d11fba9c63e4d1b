//! The names that a declaration introduces.

use tree_sitter::Node;

use super::Source;
use super::outline::children;
use crate::words::listed;

/// The first of these fields that a node has leads to its names.
const FIELDS: [&str; 7] = ["alias", "name", "declarator", "left", "property", "list", "argument"];
/// Without such a field, the names are in children of these kinds.
const HOLDERS: &str = "variable_declarator variable_declaration multi_variable_declaration variable_assignment \
    export_clause export_specifier namespace_export pattern_list tuple_pattern array_pattern object_pattern \
    use_list use_as_clause scoped_use_list scoped_identifier function_declarator";
const NAMES: &str = "word variable_name function_name simple_name operator_name destructor_name dotted_name";
const MAX_DEPTH: usize = 16;

pub fn declared_by<'a>(source: &Source<'a>, node: Node<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    let named = if node.kind() == "impl_item" { node.child_by_field_name("type") } else { Some(node) };
    if let Some(named) =
        named.filter(|named| !matches!(named.kind(), "if_statement" | "expression_statement"))
    {
        collect(source, named, 0, &mut names);
    }
    if names == ["exports"] {
        let value = node.child_by_field_name("right");
        names = value.map(|value| exported_values(source, value)).unwrap_or_default();
    }
    names
}

/// Members that callers reach by the name of their class.
pub fn is_constructor(name: &str) -> bool {
    matches!(name, "constructor" | "__init__" | "__new__" | "__post_init__")
}

fn is_name(node: Node) -> bool {
    let kind = node.kind();
    (kind.contains("identifier") && node.child_count() == 0) || listed(NAMES, kind)
}

fn collect<'a>(source: &Source<'a>, node: Node<'a>, depth: usize, names: &mut Vec<&'a str>) {
    if is_name(node) {
        return names.push(source.slice(node));
    }
    if depth == MAX_DEPTH {
        return;
    }
    let field = FIELDS.into_iter().find(|field| node.child_by_field_name(field).is_some());
    let holders = match field {
        Some(field) => node.children_by_field_name(field, &mut node.walk()).collect(),
        None => children(node)
            .into_iter()
            .filter(|&child| is_name(child) || listed(HOLDERS, child.kind()))
            .collect::<Vec<_>>(),
    };
    for holder in holders {
        collect(source, holder, depth + 1, names);
    }
}

/// The keys of `module.exports = { a, b: c }`, or the name in `module.exports = a`.
fn exported_values<'a>(source: &Source<'a>, value: Node<'a>) -> Vec<&'a str> {
    let entries = if value.kind() == "object" { children(value) } else { vec![value] };
    let name = |entry: Node<'a>| {
        entry.child_by_field_name("key").or_else(|| entry.child_by_field_name("name")).unwrap_or(entry)
    };
    entries.into_iter().map(name).filter(|&name| is_name(name)).map(|name| source.slice(name)).collect()
}
