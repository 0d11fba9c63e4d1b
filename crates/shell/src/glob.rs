//! Shell globs over absolute paths: `*` skips dot files, `**` crosses directories, `\` quotes.
//!
//! `***` is for what `find` reaches: it is `**` in a glob where a leading dot is nothing special.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use gix_glob::wildmatch::Mode;

use crate::Operand;

/// Directory entries that one expansion may look at.
const MAX_ENTRIES: usize = 500_000;
const MAX_CHOICE_BYTES: usize = 16 << 10;
const MAX_BRACED_BYTES: usize = 1024;

pub(crate) const EVERYWHERE: &str = "/***/";

impl Operand {
    /// A path stands for itself, whether or not it exists; a glob for its matches on disk, sorted.
    ///
    /// A glob that would take too long gives the directory that holds all its matches.
    pub fn expand(&self) -> Vec<PathBuf> {
        let Self::Glob(glob) = self else { return self.expand_except(&|_| false) };
        let mut expansion = Expansion::new(glob, &|_| false);
        let found = expansion.run(glob);
        let fixed = glob.split_inclusive('/').take_while(|segment| !has_wildcard(segment));
        if expansion.entries_left > 0 { found } else { vec![fixed.map(unescape).collect::<String>().into()] }
    }

    pub fn matches(&self, path: &Path) -> bool {
        match self {
            Self::Path(own) => own == path,
            Self::Glob(glob) => matches_path(glob, &slashed(path)),
        }
    }

    /// The matches found in time, where `**` stays out of the directories that `prune` names.
    pub(crate) fn expand_except(&self, prune: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        match self {
            Self::Path(path) => vec![path.clone()],
            Self::Glob(glob) => Expansion::new(glob, prune).run(glob),
        }
    }
}

struct Expansion<'a> {
    entries_left: usize,
    sees_hidden: bool,
    prune: &'a dyn Fn(&Path) -> bool,
}

impl<'a> Expansion<'a> {
    fn new(glob: &str, prune: &'a dyn Fn(&Path) -> bool) -> Self {
        Self { entries_left: MAX_ENTRIES, sees_hidden: glob.contains(EVERYWHERE), prune }
    }

    fn run(&mut self, glob: &str) -> Vec<PathBuf> {
        let (root, rest) = glob.split_once('/').unwrap_or((glob, ""));
        let mut found = vec![PathBuf::from(format!("{}/", unescape(root)))];
        let mut segments = rest.split('/').filter(|segment| !segment.is_empty()).peekable();
        while let Some(segment) = segments.next() {
            found = match segment {
                "**" | "***" => self.descendants(found, segments.peek().is_none()),
                _ if has_wildcard(segment) => {
                    let entries = found.iter().flat_map(|dir| self.entries(dir, segment));
                    entries.map(|(path, _)| path).collect()
                }
                _ => found.into_iter().map(|dir| dir.join(unescape(segment))).collect(),
            };
            found.sort();
            found.dedup();
        }
        found
            .retain(|path| if glob.ends_with('/') { path.is_dir() } else { path.symlink_metadata().is_ok() });
        found
    }

    /// In the middle of a glob, the directories at and below `pending`; at its end, everything below them.
    fn descendants(&mut self, mut pending: Vec<PathBuf>, at_end: bool) -> Vec<PathBuf> {
        let mut found = if at_end { Vec::new() } else { pending.clone() };
        while let Some(dir) = pending.pop() {
            for (path, is_dir) in self.entries(&dir, "*") {
                if is_dir && !(self.prune)(&path) {
                    pending.push(path.clone());
                }
                if is_dir || at_end {
                    found.push(path);
                }
            }
        }
        found
    }

    fn entries(&mut self, dir: &Path, segment: &str) -> Vec<(PathBuf, bool)> {
        let entries = fs::read_dir(dir).into_iter().flatten().flatten().take(self.entries_left);
        entries
            .inspect(|_| self.entries_left -= 1)
            .filter(|entry| matches_name(segment, &entry.file_name().to_string_lossy(), self.sees_hidden))
            .map(|entry| (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir())))
            .collect()
    }
}

fn matches_path(glob: &str, path: &str) -> bool {
    let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
    // `reached[n]`: the segments so far can account for the first `n` names.
    let mut reached = vec![false; names.len() + 1];
    reached[0] = true;
    let sees_hidden = glob.contains(EVERYWHERE);
    for segment in glob.split('/').filter(|segment| !segment.is_empty()) {
        if matches!(segment, "**" | "***") {
            for (index, name) in names.iter().enumerate() {
                reached[index + 1] |= reached[index] && matches_name("*", name, sees_hidden);
            }
        } else {
            for (index, name) in names.iter().enumerate().rev() {
                reached[index + 1] = reached[index] && matches_name(segment, name, sees_hidden);
            }
            reached[0] = false;
        }
    }
    reached[names.len()]
}

fn matches_name(segment: &str, name: &str, sees_hidden: bool) -> bool {
    (sees_hidden || segment.starts_with('.') || !name.starts_with('.')) && matches_text(segment, name)
}

/// Matches plain text, in which `/` and a leading dot are nothing special.
pub(crate) fn matches_text(pattern: &str, text: &str) -> bool {
    gix_glob::wildmatch(pattern.into(), text.into(), Mode::empty())
}

pub(crate) fn has_wildcard(pattern: &str) -> bool {
    let (mut bytes, mut in_brackets) = (pattern.bytes(), false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'*' | b'?' => return true,
            b']' if in_brackets => return true,
            b'[' => in_brackets = true,
            _ => {}
        }
    }
    false
}

/// A pattern that matches only `text`.
pub(crate) fn escape(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for character in text.chars() {
        pattern.extend(matches!(character, '*' | '?' | '[' | ']' | '\\').then_some('\\'));
        pattern.push(character);
    }
    pattern
}

fn unescape(pattern: &str) -> String {
    let mut escaped = false;
    let kept = pattern.chars().filter(|&c| {
        escaped = c == '\\' && !escaped;
        !escaped
    });
    kept.collect()
}

/// A path as text, with `/` between its parts.
pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `a{b,c}` as `ab` and `ac`, `{1..3}` as three numbers. With too many choices, the braces become `*`.
pub(crate) fn expand_braces(text: &str) -> Vec<String> {
    let Some((first, last)) = text.find('{').zip(text.rfind('}')).filter(|_| text.len() <= MAX_BRACED_BYTES)
    else {
        return vec![text.to_owned()];
    };
    let (mut pending, mut done, mut made) = (vec![text.to_owned()], Vec::new(), 0);
    while let Some(next) = pending.pop() {
        let Some((range, choices)) = first_choice(&next) else {
            done.push(next);
            continue;
        };
        made += choices.len() * next.len();
        if made > MAX_CHOICE_BYTES {
            return vec![format!("{}*{}", &text[..first], &text[last + 1..])];
        }
        let (before, after) = (&next[..range.start], &next[range.end..]);
        pending.extend(choices.iter().rev().map(|choice| format!("{before}{choice}{after}")));
    }
    done
}

/// The innermost braces that hold a choice, and what they offer.
fn first_choice(text: &str) -> Option<(Range<usize>, Vec<String>)> {
    let mut open = None;
    text.bytes().enumerate().find_map(|(index, byte)| {
        open = if byte == b'{' { Some(index) } else { open };
        let start = open.take_if(|_| byte == b'}')?;
        let inside = &text[start + 1..index];
        let choices = match inside.split_once("..") {
            _ if inside.contains(',') => inside.split(',').map(str::to_owned).collect(),
            Some((first, last)) => {
                let width = if first.starts_with('0') { first.len() } else { 0 };
                let numbers = first.parse::<u32>().ok()?..=last.parse().ok()?;
                numbers
                    .take(MAX_CHOICE_BYTES / text.len() + 1)
                    .map(|number| format!("{number:0width$}"))
                    .collect()
            }
            None => return None,
        };
        Some((start..index + 1, choices))
    })
}
