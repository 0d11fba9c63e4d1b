//! Follows a Rust path through Cargo's layout of crates and modules, to the last file that it reaches.

use crate::index::Index;
use crate::path;
use crate::scan::Link;

/// Each file directly in one of these is a crate of its own.
const TARGET_DIRS: [&str; 4] = ["tests", "examples", "benches", "src/bin"];
const ROOT_FILES: [&str; 2] = ["lib.rs", "main.rs"];

pub fn settings(cargo_toml: &str) -> Vec<Link> {
    let Ok(manifest) = toml::from_str::<serde_json::Value>(cargo_toml) else { return Vec::new() };
    let name = manifest["lib"]["name"].as_str().or(manifest["package"]["name"].as_str());
    let library = manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs");
    let settings =
        |name: &str| vec![Link::setting("name", name.replace('-', "_")), Link::setting("library", library)];
    name.map(settings).unwrap_or_default()
}

/// Any segment may be the last module of the path.
pub fn index_words(link: &Link, add: &mut dyn FnMut(&str)) {
    match link.spec.strip_suffix(".rs") {
        Some(file) => add(module_name(file)),
        None => link.spec.split("::").take_while(|part| !part.starts_with(char::is_uppercase)).for_each(add),
    }
}

fn module_name(file: &str) -> &str {
    if path::stem(file) == "mod" { path::file_name(path::parent(file)) } else { path::stem(file) }
}

pub fn search_words(index: &Index, target: &str) -> Vec<String> {
    let package = index.enclosing(path::parent(target), "Cargo.toml");
    let library = package.and_then(|dir| library(index, dir)).filter(|(_, root)| root == target);
    [module_name(target).to_owned()].into_iter().chain(library.map(|(name, _)| name)).collect()
}

/// The words by which only the target's own descendants can mean it, and the directory that they are in.
pub fn relative_words(index: &Index, target: &str) -> (Vec<String>, String) {
    let words = ["super"].into_iter().chain(is_root(index, target).then_some("crate"));
    (words.map(str::to_owned).collect(), children_dir(index, target))
}

/// The name and root file of the library of the package in `dir`.
fn library(index: &Index, dir: &str) -> Option<(String, String)> {
    let manifest = index.manifest(&path::child(dir, "Cargo.toml"))?;
    Some((manifest.setting("name")?.to_owned(), path::join(dir, manifest.setting("library")?)?))
}

fn is_root(index: &Index, file: &str) -> bool {
    let package = index.enclosing(path::parent(file), "Cargo.toml").unwrap_or_default();
    let inside = path::below(package, file).unwrap_or(file);
    ROOT_FILES.contains(&path::file_name(file))
        || inside == "build.rs"
        || TARGET_DIRS.contains(&path::parent(inside))
        || library(index, package).is_some_and(|(_, root)| root == file)
}

fn crate_root(index: &Index, file: &str) -> Option<String> {
    std::iter::successors(Some(file.to_owned()), |file| parent_module(index, file))
        .take(64)
        .find(|file| is_root(index, file))
}

/// Where the files of the module's children are.
fn children_dir(index: &Index, file: &str) -> String {
    let owns_dir = path::file_name(file) == "mod.rs" || is_root(index, file);
    if owns_dir { path::parent(file) } else { path::without_extension(file) }.to_owned()
}

fn module_file(index: &Index, dir: &str) -> Option<String> {
    [format!("{dir}.rs"), path::child(dir, "mod.rs")].into_iter().find(|file| index.has(file))
}

fn parent_module(index: &Index, file: &str) -> Option<String> {
    let own_dir = path::parent(file);
    let dir = if path::file_name(file) == "mod.rs" { path::parent(own_dir) } else { own_dir };
    let roots: Vec<String> =
        ROOT_FILES.iter().map(|name| path::child(dir, name)).filter(|root| index.has(root)).collect();
    // A package with a library and a program in one directory: the module is of the one that declares it.
    let declared = format!("self::{}", module_name(file));
    let declares = |root: &&String| {
        index.manifest(root).is_some_and(|root| root.imports().any(|link| link.spec == declared))
    };
    let library_here = || {
        library(index, index.enclosing(dir, "Cargo.toml")?)
            .map(|(_, root)| root)
            .filter(|root| path::parent(root) == dir)
    };
    module_file(index, dir)
        .or_else(|| roots.iter().find(declares).or(roots.first()).cloned())
        .or_else(library_here)
        .filter(|parent| parent != file)
}

fn library_named(index: &Index, from: &str, name: &str) -> Option<String> {
    let manifests = index.named("Cargo.toml");
    let libraries = manifests.iter().filter_map(|manifest| library(index, path::parent(manifest)));
    let roots = libraries.filter(|(known, _)| known == name).map(|(_, root)| root);
    roots.min_by_key(|root| path::distance(path::parent(from), path::parent(root)))
}

pub fn resolve(index: &Index, from: &str, link: &Link) -> Vec<String> {
    let file = if link.spec.ends_with(".rs") {
        path::join(path::parent(from), &link.spec)
    } else {
        follow(index, from, &link.spec)
    };
    file.into_iter().filter(|file| index.has(file)).collect()
}

fn follow(index: &Index, from: &str, spec: &str) -> Option<String> {
    let mut parts = spec.split("::").peekable();
    let first = *parts.peek()?;
    let mut file = match first {
        "self" | "super" => from.to_owned(),
        "crate" => crate_root(index, from)?,
        _ => module_file(index, &path::child(&children_dir(index, from), first))
            .filter(|child| child != from)
            .or_else(|| library_named(index, from, first))?,
    };
    parts.next_if(|_| first != "super");
    while parts.next_if_eq(&"super").is_some() {
        file = parent_module(index, &file)?;
    }
    // An inline module has no file, but its children may.
    let mut dir = children_dir(index, &file);
    for part in parts.take_while(|part| !part.starts_with(char::is_uppercase)) {
        dir = path::child(&dir, part);
        file = module_file(index, &dir).unwrap_or(file);
    }
    Some(file)
}
