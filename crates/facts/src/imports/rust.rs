//! Reads the paths by which Rust code reaches other modules: `mod`, `use`, and paths in expressions.
//!
//! A link's spec is its path as seen from the file's own module, or the file named by a `#[path]`.

use std::collections::{HashMap, HashSet};

use crate::scan::lexer::{MAX_PARTS, Token, Tokens};
use crate::scan::{Link, LinkKind};

const MAX_NESTING: usize = 16;
const NEVER_LOCAL: [&str; 3] = ["std", "core", "alloc"];

#[derive(Default)]
struct Reader<'a> {
    links: Vec<Link>,
    seen: HashSet<String>,
    /// The inline modules that are open, each with the brace depth outside it.
    inline: Vec<(&'a str, usize)>,
    /// What each name that a `use` brought in stands for.
    used: HashMap<&'a str, Vec<&'a str>>,
}

pub fn links(tokens: &[Token]) -> Vec<Link> {
    let mut reader = Reader::default();
    let (mut at, mut depth) = (0, 0usize);
    while at < tokens.len() {
        match tokens.code(at) {
            "{" => depth += 1,
            "}" => {
                depth = depth.saturating_sub(1);
                reader.inline.pop_if(|(_, outside)| *outside == depth);
            }
            "mod" => reader.module(tokens, at, depth),
            "use" if tokens.code(at + 1) != "<" => {
                let is_public = matches!(tokens.before(at, 1), "pub" | ")");
                let kind = if is_public { LinkKind::Reexport } else { LinkKind::Import };
                at = reader.use_tree(tokens, at + 1, Vec::new(), kind, 0);
            }
            word if word.starts_with(char::is_lowercase) && is_separator(tokens, at + 1) => {
                let (path, end) = segments(tokens, at);
                reader.add(LinkKind::Import, path, None, tokens[at].line);
                at = end - 1;
            }
            _ => {}
        }
        at += 1;
    }
    reader.links
}

fn is_separator(tokens: &[Token], at: usize) -> bool {
    tokens.code(at) == ":" && tokens.code(at + 1) == ":"
}

/// `a::b::c` or `a::b::` from `at` on, and the position after it.
fn segments<'a>(tokens: &[Token<'a>], mut at: usize) -> (Vec<&'a str>, usize) {
    let mut path = Vec::new();
    while let Some(word) = tokens.word(at).filter(|_| path.len() < MAX_PARTS) {
        path.push(word);
        at += 1;
        if !is_separator(tokens, at) {
            break;
        }
        at += 2;
    }
    (path, at)
}

impl<'a> Reader<'a> {
    fn module(&mut self, tokens: &[Token<'a>], at: usize, depth: usize) {
        let Some(name) = tokens.word(at + 1) else { return };
        let attributes =
            (at.saturating_sub(24)..at).rev().take_while(|&at| !matches!(tokens.code(at), ";" | "{" | "}"));
        let file = attributes.filter(|&at| tokens.code(at) == "path").find_map(|at| tokens.string(at + 2));
        match (tokens.code(at + 2), file) {
            ("{", _) if self.inline.len() < MAX_NESTING => self.inline.push((name, depth)),
            (";", Some(file)) => self.links.push(Link::new(LinkKind::Import, file, "", tokens[at].line)),
            (";", None) => self.add(LinkKind::Import, vec!["self", name], None, tokens[at].line),
            _ => {}
        }
    }

    /// Reads one tree of a `use`, and gives the position after it.
    fn use_tree(
        &mut self,
        tokens: &[Token<'a>],
        start: usize,
        mut path: Vec<&'a str>,
        kind: LinkKind,
        nesting: usize,
    ) -> usize {
        let (more, mut at) = segments(tokens, start + if is_separator(tokens, start) { 2 } else { 0 });
        let is_empty = more.is_empty();
        path.truncate(MAX_PARTS);
        path.extend(more);
        let line = tokens.get(start).map_or(0, |token| token.line);
        match tokens.code(at) {
            "{" if nesting < MAX_NESTING => {
                while matches!(tokens.code(at), "{" | ",") {
                    at = self.use_tree(tokens, at + 1, path.clone(), kind, nesting + 1);
                }
                return at + 1;
            }
            "*" => {
                path.push("*");
                self.add(kind, path, None, line);
                return at + 1;
            }
            _ if is_empty => return at,
            _ => {}
        }
        if path.len() > 1 {
            path.pop_if(|last| *last == "self");
        }
        let alias = tokens.word(at + 1).filter(|_| tokens.code(at) == "as");
        self.add(kind, path.clone(), alias, line);
        if let Some(name) = alias.or(path.last().copied()).filter(|_| self.inline.is_empty()) {
            self.used.insert(name, self.expanded(path));
        }
        at + if alias.is_some() { 2 } else { 0 }
    }

    fn expanded(&self, path: Vec<&'a str>) -> Vec<&'a str> {
        match path.first().and_then(|first| self.used.get(first)) {
            Some(start) if start.len() < MAX_NESTING && start.first() != path.first() => {
                [start, &path[1..]].concat()
            }
            _ => path,
        }
    }

    fn add(&mut self, kind: LinkKind, path: Vec<&'a str>, alias: Option<&str>, line: u32) {
        let mut inline: Vec<&str> = self.inline.iter().map(|(name, _)| *name).collect();
        let mut rest = path.as_slice();
        let path = if matches!(rest.first(), Some(&("self" | "super"))) && !inline.is_empty() {
            rest = rest.strip_prefix(&["self"]).unwrap_or(rest);
            while rest.first() == Some(&"super") && inline.pop().is_some() {
                rest = &rest[1..];
            }
            [&["self"], &inline[..], rest].concat()
        } else {
            self.expanded(path)
        };
        let (Some(first), Some(last)) = (path.first(), path.last()) else { return };
        let spec = path.join("::");
        if !NEVER_LOCAL.contains(first) && self.seen.insert(spec.clone()) {
            let name = path.iter().find(|part| part.starts_with(char::is_uppercase)).unwrap_or(last);
            let detail = alias.map_or_else(|| name.to_string(), |alias| format!("{name}={alias}"));
            self.links.push(Link::new(kind, spec, detail, line));
        }
    }
}
