//! Finds the names of documents, settings and data files in strings and in running text.

use std::collections::HashSet;

use super::lexer::{Kind, Token, Tokens};
use super::{Link, LinkKind};
use crate::imports::Family;
use crate::path::{extension, file_name};

const MAX_MENTIONS: usize = 2000;
const ASSET_EXTENSIONS: [&str; 12] =
    ["csv", "tsv", "jsonl", "ndjson", "sql", "xml", "css", "scss", "svg", "proto", "graphql", "env"];

/// Whether mentions of a file of this name are kept.
pub fn is_notable(path: &str) -> bool {
    let (name, extension) = (file_name(path), extension(path));
    name.starts_with(".env")
        || (!extension.is_empty() && extension.len() <= 10)
            && (ASSET_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
                || Family::is_document(extension))
}

/// The fixed end of a path that starts with a placeholder, as in `{base}/orders.csv`, keeps its leading slash.
fn fixed_end(path: &str) -> &str {
    let placeholder = path.rfind(['}', ')', '$', '*', '{']).max(path.rfind("%s"));
    let Some(placeholder) = placeholder else { return path };
    path[placeholder..].find(['/', '\\']).map_or("", |slash| &path[placeholder + slash..])
}

pub fn in_strings(tokens: &[Token]) -> Vec<Link> {
    let is_path = |token: &Token| {
        token.kind == Kind::Text
            && token.text.len() < 300
            && is_notable(token.text)
            && !token.text.contains("://")
            && !token.text.contains('\n')
    };
    let paths = tokens.iter().enumerate().filter(|(_, token)| is_path(token));
    let links = paths.map(|(at, token)| {
        Link::new(LinkKind::Path, fixed_end(token.text), joined_to(tokens, at), token.line)
    });
    links.filter(|link| !link.spec.is_empty()).take(MAX_MENTIONS).collect()
}

/// The directories in `join("a", "b", "c.csv")` or `Path("a") / "b" / "c.csv"`, for the string at `at`.
fn joined_to(tokens: &[Token], mut at: usize) -> String {
    let mut dirs = Vec::new();
    while dirs.len() < 4 && matches!(tokens.before(at, 1), "," | "/") {
        let back = if tokens.before(at, 2) == ")" { 3 } else { 2 };
        let is_dir = |dir: &&str| dir.len() < 80 && extension(dir).is_empty() && !dir.contains(' ');
        let Some(dir) = at.checked_sub(back).and_then(|at| tokens.string(at)).filter(is_dir) else { break };
        dirs.insert(0, dir);
        at -= back;
    }
    dirs.join("/")
}

pub fn in_document(path: &str, text: &str) -> Vec<Link> {
    let (mut links, mut seen) = (Vec::new(), HashSet::new());
    let mut in_toctree = false;
    let is_rst = extension(path) == "rst";
    for (line, number) in text.lines().zip(1..) {
        let in_body = line.trim().is_empty() || line.starts_with([' ', '\t']);
        in_toctree = is_rst && (line.contains(".. toctree::") || (in_toctree && in_body));
        let is_separator = |c: char| c.is_whitespace() || "\"'`()[]<>,;=|".contains(c);
        let words = line.split(is_separator).filter(|word| word.contains('.')).map(without_trimmings);
        let pages =
            page_links(line, in_toctree).map(without_trimmings).filter(|page| extension(page).is_empty());
        let found = words
            .filter(|word| is_notable(word))
            .map(|word| (fixed_end(word), ""))
            .chain(pages.map(|page| (page, "page")));
        for (spec, detail) in found.filter(|(spec, _)| !spec.is_empty() && spec.len() < 300) {
            if links.len() < MAX_MENTIONS && seen.insert(spec) {
                links.push(Link::new(LinkKind::Path, spec.replace("%20", " "), detail, number));
            }
        }
    }
    links
}

/// Without an anchor, a macro's name or the sentence's punctuation. An address on the web gives nothing.
fn without_trimmings(word: &str) -> &str {
    let word = word.split(['#', '?']).next().unwrap_or(word).trim_end_matches(['.', ':', '!', '*', '_']);
    if word.contains("://") {
        ""
    } else {
        word.rsplit(':').next().unwrap_or(word).trim_start_matches(['*', '@'])
    }
}

/// Link targets that site generators let go without an extension.
fn page_links(line: &str, in_toctree: bool) -> impl Iterator<Item = &str> {
    let between = move |open, close: &'static [char]| {
        line.split(open).skip(1).filter_map(move |rest| rest.split(close).next())
    };
    let entry = Some(line.trim()).filter(|entry| in_toctree && !entry.starts_with([':', '.']));
    let titled = between(":doc:`", &['`'])
        .chain(entry)
        .map(|target| target.rsplit('<').next().unwrap_or(target).trim_end_matches('>'));
    between("](", &[')', ' ']).chain(between("[[", &[']', '|'])).chain(titled)
}
