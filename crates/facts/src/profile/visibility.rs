//! Whether other files can use a declaration, by each language's rules.

use std::collections::HashSet;

use tree_sitter::Node;

use super::Source;
use super::outline::children;
use crate::language::{Language, is_c_header};
use crate::path::file_name;

/// A declaration and what stands around it.
pub struct Site<'a> {
    pub source: &'a Source<'a>,
    pub node: Node<'a>,
    pub wrapper: Option<Node<'a>>,
    pub container: Option<Node<'a>>,
    /// The text of the attributes and keywords just before the node.
    pub attributes: &'a str,
    pub access: Option<&'a str>,
    pub names: &'a [&'a str],
    pub exported: &'a HashSet<&'a str>,
}

const MODIFIER_KINDS: [&str; 5] =
    ["modifiers", "modifier", "visibility_modifier", "accessibility_modifier", "storage_class_specifier"];

impl Site<'_> {
    fn has_modifier(&self, wanted: &str) -> bool {
        let modifiers =
            children(self.node).into_iter().filter(|child| MODIFIER_KINDS.contains(&child.kind()));
        let words =
            modifiers.flat_map(|node| if node.kind() == "modifiers" { children(node) } else { vec![node] });
        words
            .map(|word| self.source.slice(word))
            .any(|word| word.split('(').next() == Some(wanted) && word != "pub(self)")
    }

    fn container_kind(&self) -> &str {
        self.container.map_or("", |container| container.kind())
    }

    fn any_name(&self, test: impl Fn(&str) -> bool) -> bool {
        self.names.iter().any(|name| test(name))
    }

    fn is_exported(&self) -> bool {
        self.any_name(|name| self.exported.contains(name))
    }

    fn text(&self) -> &str {
        self.source.slice(self.node)
    }
}

/// `reachable` says whether other files can use the container, if there is one.
pub fn is_public(site: &Site, reachable: bool) -> bool {
    match site.source.language {
        Language::Python => python(site, reachable),
        _ if !reachable => false,
        Language::JavaScript | Language::TypeScript | Language::Tsx => javascript(site),
        Language::Go => {
            site.node.kind() == "package_clause" || site.any_name(|name| name.starts_with(char::is_uppercase))
        }
        Language::Rust => rust(site),
        Language::Java | Language::Kotlin => !site.has_modifier("private"),
        Language::CSharp => csharp(site),
        Language::C | Language::Cpp => c(site),
        Language::Shell => shell(site),
        Language::PowerShell => powershell(site),
    }
}

/// The words of the statements that export names which are declared elsewhere in the file.
pub fn exported_names<'a>(source: &Source<'a>, root: Node<'a>) -> HashSet<&'a str> {
    let lists: Vec<&str> = match source.language {
        Language::JavaScript | Language::TypeScript | Language::Tsx => {
            let exports = children(root).into_iter().filter(|&node| exports_by_name(source, node));
            exports.flat_map(identifiers_outside_bodies).map(|name| source.slice(name)).collect()
        }
        Language::Python if source.text.contains("__all__") => children(root)
            .into_iter()
            .map(|node| source.slice(node))
            .filter(|text| text.starts_with("__all__"))
            .collect(),
        Language::PowerShell => source.text.lines().filter(|line| exports_members(line)).collect(),
        _ => Vec::new(),
    };
    let hyphens = source.language == Language::PowerShell;
    let is_part =
        |c: char| c.is_alphanumeric() || matches!(c, '_' | '$') || (hyphens && matches!(c, '-' | '*'));
    lists.into_iter().flat_map(|list| list.split(|c| !is_part(c))).filter(|word| !word.is_empty()).collect()
}

fn exports_by_name(source: &Source, statement: Node) -> bool {
    match statement.kind() {
        "export_statement" => {
            ["declaration", "source"].iter().all(|field| statement.child_by_field_name(field).is_none())
        }
        _ => is_commonjs_export(source.slice(statement)),
    }
}

/// What an exported function's body mentions isn't exported with it.
fn identifiers_outside_bodies(statement: Node) -> Vec<Node> {
    let (mut found, mut pending) = (Vec::new(), vec![statement]);
    while let Some(node) = pending.pop() {
        match node.kind() {
            "identifier" | "shorthand_property_identifier" => found.push(node),
            _ if node.child_by_field_name("body").is_some() => {}
            _ => pending.extend(children(node)),
        }
    }
    found
}

fn is_commonjs_export(text: &str) -> bool {
    ["module.exports", "exports.", "exports["].iter().any(|start| text.starts_with(start))
}

fn exports_members(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(|command| command.eq_ignore_ascii_case("Export-ModuleMember"))
}

fn javascript(site: &Site) -> bool {
    if site.container_kind().contains("class") {
        return !site.has_modifier("private") && !site.any_name(|name| name.starts_with('#'));
    }
    let outermost = site.wrapper.unwrap_or(site.node).kind();
    let assigns_to_export = || {
        site.node.kind() == "assignment_expression"
            && site.text().split_once('.').is_some_and(|(object, _)| site.exported.contains(object))
    };
    matches!(outermost, "export_statement" | "ambient_declaration")
        || site.source.path.ends_with(".d.ts")
        || is_commonjs_export(site.text())
        || site.is_exported()
        || assigns_to_export()
}

fn python(site: &Site, reachable: bool) -> bool {
    // An `if` is a container only so that what stands under `__main__` can be private.
    let in_script_part = site.container.is_some_and(|container| {
        container
            .child_by_field_name("condition")
            .is_some_and(|test| site.source.slice(test).contains("__main__"))
    });
    let reachable = !in_script_part && (reachable || site.container_kind() == "if_statement");
    let is_open = |name: &str| !name.starts_with('_') || (name.starts_with("__") && name.ends_with("__"));
    reachable
        && match site.node.kind() {
            "import_statement" => site.is_exported(),
            "import_from_statement" => {
                site.is_exported() || file_name(site.source.path).starts_with("__init__.")
            }
            "if_statement" | "expression_statement" => site.container_kind() == "class_definition",
            _ => site.any_name(is_open) || site.is_exported(),
        }
}

fn rust(site: &Site) -> bool {
    let in_trait = site.container.is_some_and(|container| {
        container.kind() == "trait_item" || container.child_by_field_name("trait").is_some()
    });
    let is_private_type = |name: &str| {
        ["struct", "enum"].iter().any(|keyword| {
            let start = format!("{keyword} {name}");
            let mut rests = site.source.text.lines().filter_map(|line| line.strip_prefix(&start));
            rests.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        })
    };
    match site.node.kind() {
        "impl_item" => !site.any_name(is_private_type),
        "macro_definition" => site.attributes.contains("macro_export"),
        _ => in_trait || site.has_modifier("pub"),
    }
}

fn csharp(site: &Site) -> bool {
    if site.node.kind() == "using_directive" {
        return site.text().starts_with("global");
    }
    let open_by_default =
        !matches!(site.container_kind(), "class_declaration" | "struct_declaration" | "record_declaration")
            || children(site.node).iter().any(|child| child.kind() == "explicit_interface_specifier");
    ["public", "protected", "internal"].iter().any(|modifier| site.has_modifier(modifier))
        || (open_by_default && !site.has_modifier("private") && !site.has_modifier("file"))
}

fn c(site: &Site) -> bool {
    match (site.container_kind(), site.node.kind()) {
        ("class_specifier", _) => site.access.is_some_and(|access| access != "private"),
        ("struct_specifier", _) => site.access != Some("private"),
        (_, "namespace_definition") => !site.names.is_empty(),
        _ if is_c_header(site.source.path) => true,
        (_, "function_definition") => !site.has_modifier("static"),
        (_, "declaration") => {
            let is_prototype = site
                .node
                .child_by_field_name("declarator")
                .is_some_and(|it| it.kind() == "function_declarator");
            !is_prototype && !site.has_modifier("static") && !site.has_modifier("extern")
        }
        (_, kind) => kind == "class_specifier",
    }
}

fn shell(site: &Site) -> bool {
    let is_open = |name: &str| {
        let is_constant = !name.contains(char::is_lowercase);
        !name.starts_with('_') && (is_constant || site.node.kind() == "function_definition")
    };
    site.text().starts_with("export ") || site.any_name(is_open)
}

fn powershell(site: &Site) -> bool {
    let matches_export = |name: &str| {
        let name = name.to_lowercase();
        site.exported.iter().any(|glob| gateguard_host::paths::glob_matches(glob.to_lowercase(), &name))
    };
    match site.node.kind() {
        "pipeline" => exports_members(site.text()),
        "function_statement" => {
            !site.any_name(|name| name.starts_with('_') || name.to_lowercase().starts_with("private:"))
                && (site.exported.is_empty() || site.any_name(matches_export))
        }
        _ => true,
    }
}
