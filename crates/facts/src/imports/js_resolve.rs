//! Resolves JavaScript and TypeScript specifiers among the project's own files.
//!
//! It works on the index rather than the disk, so it finds a file that doesn't exist yet, and a workspace
//! package that is neither installed nor built.

use std::rc::Rc;

use super::js_manifest::ALIAS;
use crate::index::{Index, Topic};
use crate::path;
use crate::scan::{Link, LinkKind, Summary};

const EXTENSIONS: [&str; 11] =
    ["ts", "tsx", "d.ts", "js", "jsx", "mts", "cts", "mjs", "cjs", "vue", "svelte"];
/// The sources that a specifier with the extension of their output stands for.
const SOURCES: [(&str, &[&str]); 4] = [
    ("js", &["ts", "tsx", "d.ts", "jsx"]),
    ("jsx", &["tsx"]),
    ("mjs", &["mts", "d.mts"]),
    ("cjs", &["cts", "d.cts"]),
];
const BUILD_DIRS: [&str; 7] = ["dist", "build", "lib", "out", "esm", "cjs", "types"];
/// What frameworks mean by these prefixes, inside the package, when no config that we can read says so.
const CONVENTIONS: [(&str, &str); 5] =
    [("@/", "src"), ("@/", ""), ("~/", "src"), ("~/", ""), ("$lib/", "src/lib")];
const MAX_CONFIGS: usize = 16;

fn is_relative(spec: &str) -> bool {
    matches!(spec.split('/').next(), Some("." | ".."))
}

/// A path or specifier without its query, its extension and a final `index`.
fn module_of(spec: &str) -> &str {
    let spec = spec.split('?').next().unwrap_or(spec).trim_end_matches('/');
    let module =
        if EXTENSIONS.contains(&path::extension(spec)) { path::without_extension(spec) } else { spec };
    let module = module.strip_suffix(".d").unwrap_or(module);
    path::above(module, "index").unwrap_or(module)
}

/// The last word of a specifier, without the sign of an alias such as `~utils` or `#db`.
fn last_word(spec: &str) -> &str {
    path::file_name(module_of(spec)).trim_start_matches(['@', '~', '#', '$'])
}

pub fn index_words(file: &str, link: &Link, add: &mut dyn FnMut(&str)) {
    let in_place = |relative| path::join(path::parent(file), relative).unwrap_or_default();
    match link.kind {
        LinkKind::Setting => add(last_word(&link.detail)),
        _ if is_relative(&link.spec) => add(&["/", module_of(&in_place(&link.spec))].concat()),
        _ => add(last_word(&link.spec)),
    }
}

pub fn search_words(index: &Index, target: &str) -> Vec<String> {
    let module = module_of(target);
    let mut words = vec![["/", module].concat(), last_word(target).to_owned()];
    if module == path::parent(target) {
        // An alias may have its star further up, as in `packages/*/src`, or be `@/index`.
        words.extend(
            path::ancestors(module)
                .skip(1)
                .take(2)
                .map(|dir| last_word(dir).to_owned())
                .chain([String::new()]),
        );
    }
    let package = index.enclosing(path::parent(target), "package.json");
    words.extend(
        package
            .map(|dir| ["/", dir].concat())
            .filter(|word| file_at(index, &word[1..]).contains(&target.to_owned())),
    );
    let configs =
        index.candidates(Topic::Imports, &words).into_iter().filter(|file| file.name().contains("sconfig"));
    let nearest =
        nearest_config(index, target).into_iter().chain(package.map(|dir| path::child(dir, "package.json")));
    for manifest in configs.map(|file| file.path()).chain(nearest) {
        let chain = config_chain(index, manifest.clone());
        let exact = chain
            .iter()
            .flat_map(|(_, config)| &config.links)
            .filter_map(|link| link.spec.strip_prefix(ALIAS))
            .filter(|alias| !alias.contains('*'));
        let leading_here =
            exact.filter(|alias| resolve(index, &manifest, alias).iter().any(|file| file == target));
        words.extend(leading_here.map(|alias| last_word(alias).to_owned()));
    }
    words
}

pub fn resolve(index: &Index, from: &str, spec: &str) -> Vec<String> {
    let (dir, spec) = (path::parent(from), spec.split('?').next().unwrap_or(spec));
    if is_relative(spec) {
        let is_dir = spec.ends_with('/') || matches!(path::file_name(spec), "." | "..");
        let find = |place: String| if is_dir { in_directory(index, &place) } else { file_at(index, &place) };
        return path::join(dir, spec).map(find).unwrap_or_default();
    }
    let package = index.enclosing(dir, "package.json");
    let by_convention = || {
        let places = CONVENTIONS.iter().filter_map(|(prefix, base)| {
            path::join(package?, &[base, "/", spec.strip_prefix(prefix)?].concat())
        });
        first_found(places, |place| file_at(index, place))
    };
    by_compiler_config(index, from, spec)
        .or_else(|| in_package(index, package?, spec))
        .or_else(|| in_workspace(index, dir, spec))
        .or_else(by_convention)
        .unwrap_or_default()
}

fn first_found(
    places: impl IntoIterator<Item = String>,
    find: impl Fn(&str) -> Vec<String>,
) -> Option<Vec<String>> {
    places.into_iter().map(|place| find(&place)).find(|files| !files.is_empty())
}

/// The file that `place` names; with a declaration file, also the script that it describes.
fn plain_file(index: &Index, place: &str) -> Vec<String> {
    let sources = SOURCES
        .iter()
        .filter(|(output, _)| *output == path::extension(place))
        .flat_map(|(_, sources)| *sources);
    let swapped = sources.map(|source| [path::without_extension(place), ".", source].concat());
    let extended = EXTENSIONS.iter().map(|extension| [place, ".", extension].concat());
    let mut existing = swapped.chain([place.to_owned()]).chain(extended).filter(|file| index.has(file));
    let first = existing.next();
    let described =
        first.as_ref().filter(|file| path::stem(file).ends_with(".d")).and_then(|_| existing.next());
    first.into_iter().chain(described).collect()
}

fn file_at(index: &Index, place: &str) -> Vec<String> {
    Some(plain_file(index, place))
        .filter(|files| !files.is_empty())
        .unwrap_or_else(|| in_directory(index, place))
}

fn in_directory(index: &Index, dir: &str) -> Vec<String> {
    let package = index.manifest(&path::child(dir, "package.json"));
    let entries = package.iter().flat_map(|package| &package.links).filter(|link| link.spec == "entry");
    let places =
        entries.map(|link| &*link.detail).chain(["index"]).filter_map(|entry| path::join(dir, entry));
    first_found(places, |place| plain_file(index, place)).unwrap_or_default()
}

/// Where the best-matching aliases send `spec`: an exact one, else those with the longest part before the star.
fn destinations(manifest: &Summary, spec: &str) -> Vec<String> {
    let matching = manifest.of_kind(LinkKind::Setting).filter_map(|link| {
        let pattern = link.spec.strip_prefix(ALIAS)?;
        let Some((head, tail)) = pattern.split_once('*') else {
            return (pattern == spec).then(|| (usize::MAX, link.detail.clone()));
        };
        Some((head.len(), link.detail.replace('*', spec.strip_prefix(head)?.strip_suffix(tail)?)))
    });
    let matching: Vec<_> = matching.collect();
    let best = matching.iter().map(|(rank, _)| *rank).max();
    matching.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, destination)| destination).collect()
}

/// `config` and the configs that it extends or refers to, the one that wins first.
fn config_chain(index: &Index, config: String) -> Vec<(String, Rc<Summary>)> {
    let (mut chain, mut pending) = (Vec::new(), vec![config]);
    while let Some(place) = pending.pop().filter(|_| chain.len() < MAX_CONFIGS) {
        let spellings = [format!("{place}.json"), path::child(&place, "tsconfig.json"), place];
        let Some((file, summary)) =
            spellings.into_iter().find_map(|file| index.manifest(&file).map(|summary| (file, summary)))
        else {
            continue;
        };
        let dir = path::parent(&file);
        let linked = |key| {
            summary
                .links
                .iter()
                .filter(move |link| link.spec == key)
                .filter_map(|link| path::join(dir, &link.detail))
        };
        // A reference to a config beside this one splits a project in parts; any other names another project.
        pending.extend(
            linked("references")
                .filter(|part| path::parent(part) == dir && part.ends_with(".json"))
                .chain(linked("extends")),
        );
        chain.push((dir.to_owned(), summary.clone()));
    }
    chain
}

fn nearest_config(index: &Index, file: &str) -> Option<String> {
    let in_dir =
        |dir| ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"].map(|name| path::child(dir, name));
    path::ancestors(path::parent(file)).flat_map(in_dir).find(|config| index.has(config))
}

fn by_compiler_config(index: &Index, from: &str, spec: &str) -> Option<Vec<String>> {
    let is_config = path::file_name(from).contains("sconfig") && from.ends_with(".json");
    let chain = config_chain(index, if is_config { from.to_owned() } else { nearest_config(index, from)? });
    let base = chain.iter().find_map(|(dir, config)| path::join(dir, config.setting("baseUrl")?));
    let with_paths =
        chain.iter().find(|(_, config)| config.links.iter().any(|link| link.spec.starts_with(ALIAS)));
    let aliased = with_paths.into_iter().flat_map(|(dir, config)| {
        let place = |destination: String| match destination.strip_prefix("${configDir}") {
            Some(rest) => path::join(&chain[0].0, rest),
            None => path::join(base.as_ref().unwrap_or(dir), &destination),
        };
        destinations(config, spec).into_iter().filter_map(place)
    });
    first_found(aliased.chain(base.as_ref().and_then(|base| path::join(base, spec))), |place| {
        file_at(index, place)
    })
}

fn in_package(index: &Index, dir: &str, spec: &str) -> Option<Vec<String>> {
    let destinations = destinations(&*index.manifest(&path::child(dir, "package.json"))?, spec);
    let unbuilt = destinations.iter().flat_map(|destination| {
        let parts =
            module_of(destination).split('/').skip_while(|part| *part == "." || BUILD_DIRS.contains(part));
        let inside = parts.collect::<Vec<_>>().join("/");
        ["src", "source"].map(|sources| [sources, "/", &inside].concat())
    });
    let places =
        destinations.iter().cloned().chain(unbuilt).filter_map(|destination| path::join(dir, &destination));
    first_found(places, |place| file_at(index, place))
}

fn in_workspace(index: &Index, from_dir: &str, spec: &str) -> Option<Vec<String>> {
    let name_length = spec
        .match_indices('/')
        .nth(usize::from(spec.starts_with('@')))
        .map_or(spec.len(), |(slash, _)| slash);
    let packages = index.named("package.json");
    let is_named = |file: &&String| {
        index.manifest(file).is_some_and(|package| package.setting("name") == Some(&spec[..name_length]))
    };
    let dirs = packages.iter().filter(is_named).map(|file| path::parent(file));
    in_package(index, dirs.min_by_key(|dir| path::distance(from_dir, dir))?, spec)
}
