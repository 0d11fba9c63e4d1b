//! Who imports whom. Each family of languages has a module that reads its imports and resolves them.

mod c;
mod family;
mod go;
mod javascript;
mod js_manifest;
mod js_resolve;
mod namespaces;
mod python;
mod rust;
mod rust_resolve;
mod shell;

pub use family::Family;

use crate::index::{File, Index, Topic};
use crate::path;
use crate::scan::lexer::Token;
use crate::scan::{Link, LinkKind, Summary};

/// A file, with the links by which it reaches the target in the order of their lines.
pub struct Importer {
    pub path: String,
    pub links: Vec<Link>,
}

/// The imports of a source file.
pub fn links(family: Family, file: &str, text: &str, tokens: &[Token]) -> Vec<Link> {
    match family {
        Family::JavaScript => javascript::links(text, tokens),
        Family::Python => python::links(file, tokens),
        Family::Go => go::links(tokens),
        Family::Rust => rust::links(tokens),
        Family::Jvm | Family::CSharp => namespaces::links(file, tokens),
        Family::C => c::links(tokens),
        Family::Shell => shell::links(text),
        Family::Script | Family::Document | Family::Other => Vec::new(),
    }
}

/// What a manifest says about resolving imports; nothing for any other file.
pub fn settings(file: &str, text: &str) -> Vec<Link> {
    match Family::by_name(file) {
        Family::JavaScript => js_manifest::settings(file, text),
        // A config that is only extended may have any name.
        Family::Document if file.ends_with(".json") && text.contains("\"compilerOptions\"") => {
            js_manifest::settings(file, text)
        }
        Family::Go => go::settings(text),
        Family::Rust => rust_resolve::settings(text),
        _ => Vec::new(),
    }
}

/// The words under which a link is indexed. The family's search must ask for one of them.
pub fn index_words(family: Family, file: &str, link: &Link, add: &mut dyn FnMut(&str)) {
    match family {
        Family::JavaScript => js_resolve::index_words(file, link, add),
        Family::Python => python::index_words(file, link, add),
        Family::Rust => rust_resolve::index_words(link, add),
        Family::Jvm | Family::CSharp => namespaces::index_words(link, add),
        _ => add(path::file_name(&link.spec)),
    }
}

/// The files that one import of `from` leads to, where the import names files rather than a namespace.
pub fn resolve(index: &Index, family: Family, from: &str, link: &Link) -> Vec<String> {
    match family {
        Family::JavaScript => js_resolve::resolve(index, from, &link.spec),
        Family::Python => python::resolve(index, from, link),
        Family::Rust => rust_resolve::resolve(index, from, link),
        Family::C => c::resolve(index, from, link),
        Family::Shell => shell::resolve(index, from, &link.spec),
        _ => Vec::new(),
    }
}

/// The files that import `target` directly.
pub fn importers(index: &Index, target: &str, summary: &Summary) -> Vec<Importer> {
    let family = summary.family;
    let mut words = match family {
        Family::Go => return go::importers(index, target),
        Family::Jvm | Family::CSharp => return namespaces::importers(index, summary),
        Family::JavaScript => js_resolve::search_words(index, target),
        Family::Python => python::search_words(index, target),
        Family::Rust => rust_resolve::search_words(index, target),
        Family::C => vec![path::file_name(target).to_owned()],
        Family::Shell => vec![path::file_name(target).to_owned(), path::stem(target).to_owned()],
        Family::Script | Family::Document | Family::Other => return Vec::new(),
    };
    let mut candidates = index.candidates(Topic::Imports, &words);
    if family == Family::Rust {
        let (relative, dir) = rust_resolve::relative_words(index, target);
        candidates.retain(|file| path::below(&dir, file.dir()).is_none());
        words.extend(relative);
        let descendants = index.candidates(Topic::Imports, &words).into_iter();
        candidates.extend(descendants.filter(|file| path::below(&dir, file.dir()).is_some()));
    }
    let leads_to_target = |from: &str, link: &Link| {
        let mut is_indexed = false;
        index_words(family, from, link, &mut |word| is_indexed |= words.iter().any(|wanted| wanted == word));
        is_indexed && from != target && resolve(index, family, from, link).iter().any(|found| found == target)
    };
    with_links(index, family, candidates, leads_to_target)
}

/// Those of `files` that have imports which pass `test`.
fn with_links(
    index: &Index,
    family: Family,
    files: Vec<File>,
    test: impl Fn(&str, &Link) -> bool,
) -> Vec<Importer> {
    let importer = |(path, summary): (String, Summary)| {
        let mut links = summary.links;
        links.retain(|link| link.is_import() && test(&path, link));
        links.sort_by_key(|link| link.line);
        links.shrink_to_fit();
        (!links.is_empty()).then_some(Importer { path, links })
    };
    index.summaries(files, Some(family)).filter_map(importer).collect()
}

/// Files that can use the target's names without importing it.
pub fn neighbours(index: &Index, target: &str, summary: &Summary) -> Vec<String> {
    match summary.family {
        Family::Go => index
            .files_in(path::parent(target))
            .filter(|file| file.family() == Family::Go && file.name() != "go.mod")
            .map(|file| file.path())
            .collect(),
        Family::C => c::users_of_own_headers(index, target, summary),
        _ => Vec::new(),
    }
}

/// Of the files that end in `tail`, those whose remaining directory passes `fits` and is nearest to `from`.
pub fn nearest_ending_in(index: &Index, from: &str, tail: &str, fits: impl Fn(&str) -> bool) -> Vec<String> {
    let namesakes = index.named(path::file_name(tail));
    let ranked = namesakes.iter().filter_map(|file| {
        let base = path::above(file, tail).filter(|base| fits(base))?;
        Some((path::distance(path::parent(from), base), file))
    });
    let ranked: Vec<_> = ranked.collect();
    let best = ranked.iter().map(|(distance, _)| *distance).min();
    ranked.into_iter().filter(|(distance, _)| Some(*distance) == best).map(|(_, file)| file.clone()).collect()
}

/// `path` without its leading `/`, `./` and `../` parts.
pub fn tail_of(path: &str) -> String {
    let parts = path
        .split(['/', '\\'])
        .filter(|part| !part.is_empty())
        .skip_while(|part| matches!(*part, "." | ".."));
    parts.collect::<Vec<_>>().join("/")
}

impl Importer {
    pub fn line(&self) -> u32 {
        self.links.first().map_or(1, |link| link.line)
    }

    /// The names taken by its links of `kind`, or by all of them: each as it was, and as it is called here.
    pub fn names(&self, kind: Option<LinkKind>) -> impl Iterator<Item = (&str, &str)> {
        let links = self.links.iter().filter(move |link| kind.is_none_or(|kind| link.kind == kind));
        links
            .flat_map(|link| link.detail.split_whitespace())
            .map(|name| name.split_once('=').unwrap_or((name, name)))
    }
}
