//! `#include`, resolved without the build's include path: beside the file first, then the nearest match.

use super::{importers, nearest_ending_in, tail_of};
use crate::index::{Index, Topic};
use crate::language::is_c_header;
use crate::path;
use crate::scan::lexer::{Token, Tokens};
use crate::scan::{Link, LinkKind, Summary};
use crate::words::listed;

/// A project's file of one of these names is seldom the one meant by `<name.h>`.
const SYSTEM_HEADERS: &str = "assert ctype dirent endian err errno error fcntl features float getopt glob inttypes \
    io limits link locale malloc math memory poll process pthread regex sched search semaphore setjmp signal \
    stdarg stdatomic stdbool stddef stdint stdio stdlib string strings syslog termios threads time unistd wchar \
    windows sys/types sys/stat sys/time sys/socket sys/wait sys/mman sys/ioctl sys/param";

pub fn links(tokens: &[Token]) -> Vec<Link> {
    let mut links = Vec::new();
    // How many conditionals deep we are inside an `#if 0`.
    let mut disabled = 0usize;
    for at in (0..tokens.len()).filter(|&at| tokens[at].first && tokens[at].is("#")) {
        match tokens.code(at + 1) {
            "if" | "ifdef" | "ifndef" if disabled > 0 => disabled += 1,
            "if" if tokens.code(at + 2) == "0" && tokens.get(at + 3).is_none_or(|next| next.first) => {
                disabled = 1
            }
            "else" | "elif" if disabled == 1 => disabled = 0,
            "endif" => disabled = disabled.saturating_sub(1),
            "include" | "include_next" | "import" if disabled == 0 => links.extend(included(tokens, at + 2)),
            _ => {}
        }
    }
    links
}

fn included(tokens: &[Token], at: usize) -> Option<Link> {
    let line = tokens.get(at)?.line;
    if let Some(spec) = tokens.string(at) {
        return Some(Link::new(LinkKind::Import, spec, "", line));
    }
    let inside = tokens[at + 1..].iter().take_while(|token| !token.first && !token.is(">"));
    tokens[at]
        .is("<")
        .then(|| Link::new(LinkKind::Global, inside.map(|token| token.text).collect::<String>(), "", line))
}

pub fn resolve(index: &Index, from: &str, link: &Link) -> Vec<String> {
    let is_quoted = link.kind == LinkKind::Import;
    if is_quoted
        && let Some(beside) = path::join(path::parent(from), &link.spec).filter(|file| index.has(file))
    {
        return vec![beside];
    }
    let tail = tail_of(&link.spec);
    let is_system = !is_quoted
        && (path::extension(&tail).is_empty() && !tail.contains('/')
            || listed(SYSTEM_HEADERS, path::without_extension(&tail)));
    let is_include_dir = |base: &str| matches!(path::file_name(base), "include" | "inc" | "includes");
    let serves_importer =
        |base: &str| is_include_dir(base) && path::below(path::parent(base), from).is_some();
    let found = nearest_ending_in(index, from, &tail, serves_importer);
    if is_system || (!is_quoted && !found.is_empty()) {
        return found;
    }
    nearest_ending_in(index, from, &tail, |_| true)
}

/// A source file's functions are used through the headers that declare them.
pub fn users_of_own_headers(index: &Index, target: &str, summary: &Summary) -> Vec<String> {
    if is_c_header(target) {
        return Vec::new();
    }
    let declares =
        |header: &Summary| header.public_names().any(|name| summary.public_names().any(|own| own == name));
    let declaring =
        index.summaries(index.candidates(Topic::Defines, summary.public_names()), Some(summary.family));
    let headers = declaring.filter(|(file, header)| is_c_header(file) && declares(header));
    let users = |(file, header): (String, Summary)| {
        importers(index, &file, &header).into_iter().map(|user| user.path).chain([file])
    };
    headers.take(4).flat_map(users).collect()
}
