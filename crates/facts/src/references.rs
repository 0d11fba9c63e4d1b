//! Which file a path in a string or a document means, and who names a given file.

use crate::imports::{nearest_ending_in, tail_of};
use crate::index::{Index, Topic};
use crate::scan::{Link, LinkKind, Summary};
use crate::{Location, path};

/// The pages that a link without an extension may mean.
const PAGE_SUFFIXES: [&str; 7] = [".md", ".mdx", ".rst", ".adoc", "/index.md", "/README.md", "/index.rst"];

pub fn to(index: &Index, target: &str) -> Vec<Location> {
    let is_front_page = matches!(path::stem(target), "index" | "README");
    let stems =
        [path::stem(target)].into_iter().chain(is_front_page.then(|| path::stem(path::parent(target))));
    let stems: Vec<&str> = stems.collect();
    let reference = |(path, summary): (String, Summary)| {
        let mut links = summary
            .of_kind(LinkKind::Path)
            .filter(|link| stems.contains(&path::stem(link.spec.trim_end_matches('/'))));
        let line = links
            .find(|link| {
                resolve(index, &path, link, |file| index.has(file)).is_some_and(|file| file == target)
            })?
            .line;
        Some(Location { path, line, via: None })
    };
    index.summaries(index.candidates(Topic::Mentions, &stems), None).filter_map(reference).collect()
}

/// Beside `from` or in a directory above it; failing that, the one nearest file whose path ends so.
pub fn resolve(index: &Index, from: &str, link: &Link, exists: impl Fn(&str) -> bool) -> Option<String> {
    let spec = link.spec.trim_end_matches('/');
    let spellings: Vec<String> = match path::extension(spec) {
        "" if link.detail == "page" => PAGE_SUFFIXES.iter().map(|suffix| [spec, suffix].concat()).collect(),
        "html" => [spec.to_owned()]
            .into_iter()
            .chain(PAGE_SUFFIXES.iter().map(|suffix| [path::without_extension(spec), suffix].concat()))
            .collect(),
        _ if link.detail.is_empty() => vec![spec.to_owned()],
        _ => vec![path::child(&link.detail, spec), spec.to_owned()],
    };
    let is_explicit = spec.starts_with("../");
    spellings.iter().find_map(|spelling| {
        let mut places = path::ancestors(path::parent(from)).filter_map(|dir| path::join(dir, spelling));
        places.find(|file| exists(file)).or_else(|| {
            let is_elsewhere =
                is_explicit || is_system_path(spelling) || link.detail == "page" && !spec.starts_with('/');
            let mut nearest = if is_elsewhere {
                Vec::new()
            } else {
                nearest_ending_in(index, from, &tail_of(spelling), |_| true)
            };
            nearest.pop().filter(|_| nearest.is_empty())
        })
    })
}

fn is_system_path(spec: &str) -> bool {
    spec.starts_with('~') || spec.contains(':')
}
