//! Go imports name a package, so whoever imports the package imports each of its files.

use super::{Family, Importer, with_links};
use crate::index::{Index, Topic};
use crate::path;
use crate::scan::lexer::{Kind, Token, Tokens};
use crate::scan::{Link, LinkKind};

pub fn links(tokens: &[Token]) -> Vec<Link> {
    let declaration = |at: usize| {
        let rest = &tokens[at + 1..];
        let is_group = tokens.code(at + 1) == "(";
        let inside =
            rest.iter().take_while(move |token| if is_group { !token.is(")") } else { !token.first });
        inside.filter(|token| token.kind == Kind::Text).take(if is_group { usize::MAX } else { 1 })
    };
    let header = tokens
        .iter()
        .take_while(|token| !["func", "type", "var", "const"].iter().any(|word| token.is(word)))
        .count();
    let specs = (0..header).filter(|&at| tokens[at].is("import")).take(1000).flat_map(declaration);
    specs.map(|spec| Link::new(LinkKind::Import, spec.text, "", spec.line)).collect()
}

pub fn settings(go_mod: &str) -> Vec<Link> {
    let module =
        go_mod.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next());
    module.map(|module| Link::setting("module", module.trim_matches('"'))).into_iter().collect()
}

/// The directory of the module that `dir` belongs to, and the module's path.
fn module_of<'d>(index: &Index, dir: &'d str) -> Option<(&'d str, String)> {
    let top = index.enclosing(dir, "go.mod")?;
    Some((top, index.manifest(&path::child(top, "go.mod"))?.setting("module")?.to_owned()))
}

fn import_path(index: &Index, dir: &str) -> Option<String> {
    let (top, module) = module_of(index, dir)?;
    let inside = path::below(top, dir)?;
    match inside.strip_prefix("vendor/") {
        Some(vendored) => Some(vendored.to_owned()),
        None => path::join(if module == "std" { "" } else { &module }, inside),
    }
}

pub fn importers(index: &Index, target: &str) -> Vec<Importer> {
    let dir = path::parent(target);
    if target.ends_with("_test.go") {
        return Vec::new();
    }
    let (own_module, package) = (module_of(index, dir), import_path(index, dir));
    let names_package = |from: &str, link: &Link| match &package {
        // A second copy of the module, as in a template or test data, imports its own packages.
        Some(package) if link.spec == *package => module_of(index, path::parent(from))
            .zip(own_module.as_ref())
            .is_none_or(|(theirs, ours)| theirs.0 == ours.0 || theirs.1 != ours.1),
        _ if link.spec.starts_with('.') => {
            path::join(path::parent(from), &link.spec).is_some_and(|found| found == dir)
        }
        Some(_) => false,
        None => path::above(&link.spec, dir).is_some_and(|host| host.contains('.')),
    };
    let candidates = index.candidates(Topic::Imports, [path::file_name(package.as_deref().unwrap_or(dir))]);
    with_links(index, Family::Go, candidates, names_package)
}
