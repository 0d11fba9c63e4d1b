//! Java, Kotlin and C#, where an import names a namespace or a type and never a file.
//!
//! A file imports the target if it imports one of the target's names, or uses one that it can see.

use std::collections::HashSet;

use super::{Family, Importer};
use crate::index::{Index, Topic};
use crate::path;
use crate::scan::lexer::{Kind, Token, Tokens};
use crate::scan::{Link, LinkKind, Summary};

/// The qualifier of a name that is called on a value.
const RECEIVER: &str = ".";
/// The key of a setting that lists one of a C# file's extension methods.
const EXTENSION: &str = "extension";
const GLOBAL_USING: &str = "global using";

pub fn links(file: &str, tokens: &[Token]) -> Vec<Link> {
    let (is_csharp, is_kotlin) =
        (Family::by_name(file) == Family::CSharp, path::extension(file).starts_with("kt"));
    let (mut links, mut seen) = (Vec::new(), HashSet::new());
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        let starts_statement = token.first || matches!(tokens.before(at, 1), ";" | "{" | "}" | "global");
        let declared = match (tokens.code(at), is_csharp) {
            ("package", false) | ("namespace", true) if starts_statement => Some(package(tokens, at, &links)),
            ("import", false) if starts_statement => Some(import(tokens, at)),
            ("using", true) if starts_statement => using(tokens, at),
            _ => None,
        };
        if let Some((link, end)) = declared {
            links.push(link);
            at = end.max(at + 1);
            continue;
        }
        if token.kind == Kind::Word && may_be_foreign(tokens, at, is_kotlin) {
            let qualifier = qualifier(tokens, at);
            if seen.insert((token.text, qualifier.clone())) {
                links.push(Link::new(LinkKind::Name, token.text, qualifier, token.line));
            }
        }
        links.extend(
            extension_method(tokens, at).filter(|_| is_csharp).map(|name| Link::setting(EXTENSION, name)),
        );
        at += 1;
    }
    links
}

fn package(tokens: &[Token], at: usize, earlier: &[Link]) -> (Link, usize) {
    let (name, end) = tokens.dotted(at + 1);
    let outer = earlier
        .iter()
        .rfind(|link| link.kind == LinkKind::Package)
        .filter(|outer| tokens.before(at, 1) == "{" && outer.spec.len() < 500);
    let name = outer.map_or(name.clone(), |outer| format!("{}.{name}", outer.spec));
    (Link::new(LinkKind::Package, name, "", tokens[at].line), end)
}

/// An import of everything in a namespace has the detail `*`.
fn import(tokens: &[Token], at: usize) -> (Link, usize) {
    let (name, end) = tokens.dotted(at + 1 + usize::from(tokens.code(at + 1) == "static"));
    let is_wildcard = tokens.code(end) == "." && tokens.code(end + 1) == "*";
    (Link::new(LinkKind::Import, name, if is_wildcard { "*" } else { "" }, tokens[at].line), end)
}

fn using(tokens: &[Token], at: usize) -> Option<(Link, usize)> {
    let is_alias = tokens.code(at + 2) == "=";
    let start = at + if is_alias { 3 } else { 1 + usize::from(tokens.code(at + 1) == "static") };
    let (name, end) = tokens.dotted(start + if tokens.code(start) == "global" { 3 } else { 0 });
    let kind = if tokens.before(at, 1) == "global" { LinkKind::Global } else { LinkKind::Import };
    (tokens.code(end) == ";")
        .then(|| (Link::new(kind, name, if is_alias { "" } else { "*" }, tokens[at].line), end))
}

/// Types are capitalised; Kotlin also has functions outside any type.
fn may_be_foreign(tokens: &[Token], at: usize, is_kotlin: bool) -> bool {
    let next = tokens.code(at + 1);
    let is_member_name = matches!(next, "=" | "{")
        && tokens.code(at + 2) != "="
        && matches!(tokens.code(at + 2), "get" | "set" | ">");
    match tokens[at].text.starts_with(char::is_uppercase) {
        true => !is_member_name,
        false => is_kotlin && matches!(next, "(" | "{" | "<") && tokens.before(at, 1) != "fun",
    }
}

fn qualifier(tokens: &[Token], at: usize) -> String {
    let mut start = at;
    while tokens.before(start, 1) == "." && at - start < 24 {
        match start.checked_sub(2).and_then(|before| tokens.word(before)) {
            Some(_) => start -= 2,
            None => return RECEIVER.into(),
        }
    }
    tokens[start..at.saturating_sub(1).max(start)].iter().map(|token| token.text).collect()
}

/// The `Name` of `Name<T>(this T value`, for the `this` at `at`.
fn extension_method<'a>(tokens: &[Token<'a>], at: usize) -> Option<&'a str> {
    if tokens.code(at) != "this" || tokens.before(at, 1) != "(" || tokens.word(at + 1).is_none() {
        return None;
    }
    let generics =
        (2..16).find(|&back| tokens.before(at, back) == "<").filter(|_| tokens.before(at, 2) == ">");
    tokens.word(at.checked_sub(generics.map_or(2, |back| back + 1))?)
}

pub fn index_words(link: &Link, add: &mut dyn FnMut(&str)) {
    match link.kind {
        LinkKind::Name => add(&link.spec),
        LinkKind::Package => add(&package_word(&link.spec)),
        LinkKind::Global => [GLOBAL_USING, &link.spec].into_iter().for_each(add),
        LinkKind::Import if link.detail == "*" && !link.spec.contains('.') => add(&link.spec),
        LinkKind::Import => {
            add(&link.spec);
            link.spec.rsplit('.').take(3).for_each(add);
        }
        _ => {}
    }
}

fn package_word(name: &str) -> String {
    format!("package {name}")
}

/// What follows `outer` in the dotted name `name`.
fn inside<'n>(outer: &str, name: &'n str) -> Option<&'n str> {
    let rest = name.strip_prefix(outer)?;
    if outer.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

fn packages(summary: &Summary) -> Vec<&str> {
    let declared: Vec<_> = summary.of_kind(LinkKind::Package).map(|link| &*link.spec).collect();
    if declared.is_empty() { vec![""] } else { declared }
}

struct Target<'t> {
    is_csharp: bool,
    package: &'t str,
    names: Vec<&'t str>,
    /// The names that are called on a value.
    extensions: Vec<&'t str>,
    /// No other file is in the package, so importing all of it means the target.
    is_alone: bool,
    /// The C# projects in which a `global using` makes the package visible.
    open_in: Vec<String>,
}

pub fn importers(index: &Index, summary: &Summary) -> Vec<Importer> {
    let family = Some(summary.family);
    let targets: Vec<Target> =
        packages(summary).into_iter().map(|package| Target::new(index, summary, package)).collect();
    let words = targets.iter().flat_map(|target| {
        target.names.iter().chain(&target.extensions).chain(target.is_alone.then_some(&target.package))
    });
    let importer = |(path, user): (String, Summary)| {
        let link = targets.iter().find_map(|target| target.link_from(&path, &user))?;
        Some(Importer { path, links: vec![link.clone()] })
    };
    index.summaries(index.candidates(Topic::Imports, words), family).filter_map(importer).collect()
}

fn project_of<'p>(index: &Index, file: &'p str) -> &'p str {
    let holds_project = |dir: &&str| index.files_in(dir).any(|file| file.name().ends_with(".csproj"));
    path::ancestors(path::parent(file)).find(holds_project).unwrap_or_default()
}

impl<'t> Target<'t> {
    fn new(index: &Index, summary: &'t Summary, package: &'t str) -> Self {
        let having = |word: &str| {
            index.summaries(index.candidates(Topic::Imports, [word.to_owned()]), Some(summary.family))
        };
        let is_csharp = summary.family == Family::CSharp;
        let mut names: Vec<&str> = summary.public_names().collect();
        let mut extensions: Vec<&str> =
            summary.of_kind(LinkKind::Setting).map(|link| &*link.detail).collect();
        extensions.extend(names.iter().filter(|name| name.starts_with(char::is_lowercase)));
        if is_csharp {
            names.extend(summary.public_names().filter_map(|name| name.strip_suffix("Attribute")));
        }
        let opens =
            |(_, file): &(String, Summary)| file.of_kind(LinkKind::Global).any(|link| link.spec == package);
        let globals = is_csharp.then(|| having(GLOBAL_USING).filter(opens)).into_iter().flatten();
        Self {
            is_csharp,
            package,
            names,
            extensions,
            is_alone: !having(&package_word(package)).any(|(_, other)| {
                other.of_kind(LinkKind::Package).any(|link| inside(package, &link.spec).is_some())
            }),
            open_in: globals.map(|(file, _)| project_of(index, &file).to_owned()).collect(),
        }
    }

    fn link_from<'s>(&self, file: &str, user: &'s Summary) -> Option<&'s Link> {
        let names_ours = |link: &&Link| {
            inside(self.package, &link.spec)
                .is_some_and(|rest| self.names.contains(&rest.split('.').next().unwrap_or(rest)))
        };
        if let Some(explicit) = user.imports().find(names_ours) {
            return Some(explicit);
        }
        let own = packages(user);
        // C# looks a name up in each enclosing namespace as well.
        let is_ours = |name: &str| {
            let from_enclosing = |outer: &str| {
                outer.ends_with('.')
                    && own.iter().any(|own| inside(outer.trim_end_matches('.'), own).is_some())
            };
            name == self.package
                || (self.is_csharp && self.package.strip_suffix(name).is_some_and(from_enclosing))
        };
        let wildcard = user.imports().find(|link| link.detail == "*" && is_ours(&link.spec));
        let is_visible = wildcard.is_some()
            || own
                .iter()
                .any(|own| *own == self.package || (self.is_csharp && inside(self.package, own).is_some()))
            || self.open_in.iter().any(|project| path::below(project, file).is_some());
        let is_hidden = |name: &str| {
            user.defined_names().any(|own| own == name)
                || user
                    .imports()
                    .any(|link| link.detail.is_empty() && link.spec.rsplit('.').next() == Some(name))
        };
        let used = user.of_kind(LinkKind::Name).find(|link| match (&*link.spec, &*link.detail) {
            (name, "") => is_visible && self.names.contains(&name) && !is_hidden(name),
            (name, qualifier) => {
                self.names.contains(&name) && is_ours(qualifier)
                    || is_visible && self.extensions.contains(&name)
            }
        });
        wildcard.filter(|_| used.is_some() || self.is_alone).or(used)
    }
}
