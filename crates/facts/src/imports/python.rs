//! Python imports. `from a import b` leads to the module `a.b` if there is one, and otherwise to `a`.

use crate::index::Index;
use crate::path;
use crate::scan::lexer::{MAX_PARTS, Token, Tokens};
use crate::scan::{Link, LinkKind};

const SUFFIXES: [&str; 4] = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];
const SOURCE_DIRS: [&str; 3] = ["", "src", "lib"];

pub fn links(file: &str, tokens: &[Token]) -> Vec<Link> {
    let from_kind = if path::stem(file) == "__init__" { LinkKind::Reexport } else { LinkKind::Import };
    let mut links = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let starts_statement = || token.first || matches!(tokens.before(at, 1), ";" | ":");
        match tokens.code(at) {
            "import" if starts_statement() => {
                let modules = imported_names(tokens, at + 1).into_iter();
                links.extend(modules.map(|(module, _)| Link::new(LinkKind::Import, module, "*", token.line)));
            }
            "from" if starts_statement() => {
                links.extend(from_import(tokens, at, from_kind).unwrap_or_default())
            }
            "import_module" | "__import__"
                if tokens.code(at + 1) == "(" && matches!(tokens.code(at + 3), ")" | ",") =>
            {
                links.extend(
                    tokens.string(at + 2).map(|module| Link::new(LinkKind::Import, module, "*", token.line)),
                );
            }
            _ => {}
        }
    }
    links
}

/// One link for each name, since each may be a module of its own.
fn from_import(tokens: &[Token], from: usize, kind: LinkKind) -> Option<Vec<Link>> {
    let dots = tokens[from + 1..].iter().take(MAX_PARTS).take_while(|token| token.is(".")).count();
    let start = from + 1 + dots;
    let (module, keyword) =
        if tokens.code(start) == "import" { (String::new(), start) } else { tokens.dotted(start) };
    let link = |name: String| Link::new(kind, ".".repeat(dots) + &module, name, tokens[from].line);
    let with_alias =
        |(name, alias): (String, Option<&str>)| alias.map_or(name.clone(), |alias| format!("{name}={alias}"));
    (tokens.code(keyword) == "import").then(|| match tokens.code(keyword + 1) {
        "*" => vec![link("*".into())],
        next => imported_names(tokens, keyword + 1 + usize::from(next == "("))
            .into_iter()
            .map(with_alias)
            .map(link)
            .collect(),
    })
}

fn imported_names<'a>(tokens: &[Token<'a>], mut at: usize) -> Vec<(String, Option<&'a str>)> {
    let mut names = Vec::new();
    while tokens.word(at).is_some() {
        let (name, end) = tokens.dotted(at);
        let alias = tokens.word(end + 1).filter(|_| tokens.code(end) == "as");
        names.push((name, alias));
        at = end + if alias.is_some() { 3 } else { 1 };
        if tokens.before(at, 1) != "," {
            break;
        }
    }
    names
}

fn taken_name(link: &Link) -> &str {
    link.detail.split('=').next().unwrap_or_default()
}

/// The path, less its suffix, that a relative import names.
fn relative_module(from: &str, spec: &str) -> Option<String> {
    let module = spec.trim_start_matches('.');
    let package = path::ancestors(path::parent(from)).nth((spec.len() - module.len()).checked_sub(1)?)?;
    path::join(package, &module.replace('.', "/"))
}

/// The last two parts of a module's name, which tell namesakes in different packages apart.
fn last_two(module: &str, separator: char) -> String {
    let mut parts: Vec<_> = module.rsplit(separator).take(2).collect();
    parts.reverse();
    parts.join(".")
}

pub fn index_words(file: &str, link: &Link, add: &mut dyn FnMut(&str)) {
    let module = relative_module(file, &link.spec)
        .map_or_else(|| last_two(&link.spec, '.'), |module| last_two(&module, '/'));
    add(&module);
    add(&last_two(&path::child(module.rsplit('.').next().unwrap_or_default(), taken_name(link)), '/'));
}

pub fn search_words(index: &Index, target: &str) -> Vec<String> {
    let module =
        if path::stem(target) == "__init__" { path::parent(target) } else { path::without_extension(target) };
    let under_root = path::join(&root_name(index), module).unwrap_or_default();
    vec![path::file_name(module).to_owned(), last_two(module, '/'), last_two(&under_root, '/')]
}

fn root_name(index: &Index) -> String {
    index.root.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_package(index: &Index, dir: &str) -> bool {
    index.has(&path::child(dir, "__init__.py"))
}

/// The module's file, and its stub if it has both.
fn files_of(index: &Index, module: &str) -> Vec<String> {
    let files = SUFFIXES.iter().map(|suffix| [module, suffix].concat().trim_start_matches('/').to_owned());
    let mut found: Vec<String> = files.filter(|file| index.has(file)).collect();
    found.dedup_by_key(|file| file.ends_with(".pyi"));
    found
}

pub fn resolve(index: &Index, from: &str, link: &Link) -> Vec<String> {
    let found_at = |module: String| {
        let submodule = files_of(index, &path::child(&module, taken_name(link)));
        Some(if submodule.is_empty() { files_of(index, &module) } else { submodule })
            .filter(|files| !files.is_empty())
    };
    if link.spec.starts_with('.') {
        return relative_module(from, &link.spec).and_then(found_at).unwrap_or_default();
    }
    let module = link.spec.replace('.', "/");
    let top = link.spec.split('.').next().unwrap_or_default();
    let outside_packages =
        path::ancestors(path::parent(from)).filter(|dir| !is_package(index, dir) || dir.is_empty());
    for base in outside_packages.flat_map(|dir| SOURCE_DIRS.map(|source| path::join(dir, source))).flatten() {
        let found = found_at(path::child(&base, &module));
        // A module or a regular package hides all later ones of its name; a bare directory doesn't.
        if found.is_some() || !files_of(index, &path::child(&base, top)).is_empty() {
            return found.unwrap_or_default();
        }
    }
    if is_package(index, "") && top == root_name(index) {
        return path::below(top, &module).and_then(|rest| found_at(rest.to_owned())).unwrap_or_default();
    }
    let is_installable = |dir: &&str| {
        let base = path::parent(dir);
        !is_package(index, base) && (is_package(index, dir) || path::file_name(base) == "src")
    };
    let mut elsewhere: Vec<&str> = index.dirs_named(top).filter(is_installable).map(path::parent).collect();
    elsewhere.sort_by_key(|base| path::distance(path::parent(from), base));
    elsewhere.into_iter().find_map(|base| found_at(path::child(base, &module))).unwrap_or_default()
}
