//! What an edit changes, judged by comparing syntax trees.
//!
//! Each side is cut into units (a declaration, a member, a statement), and units into tokens. Only units
//! near the change are looked at, so the cost beyond one parse follows the size of the edit.

mod abridge;
mod data_use;
mod directives;
mod grammar;
mod names;
mod outline;
mod prose;
mod tokens;
mod visibility;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use tree_sitter::{InputEdit, ParseOptions, ParseState, Parser, Point, Tree};

use crate::MAX_SOURCE_BYTES;
use crate::language::Language;
use grammar::Grammar;
use outline::Unit;

/// Error recovery can take quadratic time on text that isn't the language at all.
const PARSE_TIME: Duration = Duration::from_millis(500);
/// A parse error this many lines from the change, or in the same declaration, makes the profile unknown.
const NEAR_LINES: usize = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Profile {
    /// Only comments and whitespace change.
    pub trivial: bool,
    /// The change lies in a declaration that other files can use, or adds or removes one.
    pub public: bool,
    /// May be empty though `public` is set: `export * from` has no name.
    pub public_names: Vec<String>,
    /// The changed statements read or write files, a serialised format, SQL or dates.
    pub data: bool,
    pub language: &'static str,
}

/// One side of the edit.
struct Source<'a> {
    path: &'a str,
    text: &'a str,
    language: Language,
    grammar: &'static Grammar,
}

/// `None` is "unknown". For a new file `before` is empty. Prose has a profile only if the edit is trivial.
pub fn profile(path: &Path, before: &str, after: &str) -> Option<Profile> {
    if before.len().max(after.len()) > MAX_SOURCE_BYTES {
        return None;
    }
    let [before, after] = [before, after].map(|text| text.trim_start_matches('\u{feff}'));
    let path = &*path.to_string_lossy();
    let Some(language) = Language::of(path, after) else {
        let trivial = prose::differs_only_in_layout(path, before, after);
        return trivial.then(|| Profile { trivial, language: "prose", ..Profile::default() });
    };
    let quick = abridged(language, before, after).and_then(|[old, new]| of_code(path, language, &old, &new));
    quick.filter(|profile| !profile.trivial).or_else(|| of_code(path, language, before, after))
}

/// Both sides without the blocks that are far from the change, if there are any.
fn abridged(language: Language, before: &str, after: &str) -> Option<[String; 2]> {
    let edit = edit_between(before, after);
    let window = near(before, edit.start_byte..edit.old_end_byte);
    let (head, tail) = (&before[..window.start], &before[window.end..]);
    let [short_head, short_tail] = [head, tail].map(|text| abridge::without_blocks(language, text));
    let shorten =
        |text: &str| [&short_head, &text[head.len()..text.len() - tail.len()], &short_tail].concat();
    (short_head.len() + short_tail.len() < head.len() + tail.len()).then(|| [before, after].map(shorten))
}

fn of_code(path: &str, language: Language, before: &str, after: &str) -> Option<Profile> {
    let grammar = Grammar::of(language);
    let [old, new] = [before, after].map(|text| Source { path, text, language, grammar });
    let edit = edit_between(before, after);
    let (old_tree, new_tree) = parse_both(&old, &new, &edit)?;
    let old_units = outline::units(&old, &old_tree, near(before, edit.start_byte..edit.old_end_byte));
    let new_units = outline::units(&new, &new_tree, near(after, edit.start_byte..edit.new_end_byte));
    if old_units.iter().chain(&new_units).any(Unit::has_error_near_change) {
        return None;
    }
    Some(Profile { language: language.name(), ..compare(&old_units, &new_units) })
}

fn compare<'a>(old: &[Unit<'a>], new: &[Unit<'a>]) -> Profile {
    let head = old.iter().zip(new).take_while(|(a, b)| a.is_same(b)).count();
    let (old, new) = (&old[head..], &new[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a.is_same(b)).count();
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    if old.is_empty() && new.is_empty() {
        return Profile { trivial: true, ..Profile::default() };
    }
    let (removed, added) = unmatched(old.iter().collect(), new.iter().collect(), |unit| unit.spelling());
    let (mut removed, mut added) = unmatched(removed, added, |unit| unit.meaning());
    if removed.is_empty() && added.is_empty() {
        // Only the order changed, which matters to fields and enumerators.
        (removed, added) = old.iter().zip(new).filter(|(a, b)| !a.is_same(b)).unzip();
    }
    let public: Vec<_> = added.iter().chain(&removed).filter(|unit| unit.owner.public).collect();
    let mut seen = HashSet::new();
    let names = public.iter().flat_map(|unit| &unit.owner.names).filter(|name| seen.insert(**name));
    let public_names = names.map(|name| (*name).to_owned()).collect();
    Profile {
        public: !public.is_empty(),
        public_names,
        data: data_use::in_changed_statements(&removed, &added),
        ..Profile::default()
    }
}

/// What is left of each side once items with equal keys have cancelled out, one for one.
fn unmatched<T: Copy, K: Hash + Eq>(old: Vec<T>, new: Vec<T>, key: impl Fn(T) -> K) -> (Vec<T>, Vec<T>) {
    let mut surplus: HashMap<K, isize> = HashMap::new();
    for (side, sign) in [(&old, 1), (&new, -1)] {
        side.iter().for_each(|&item| *surplus.entry(key(item)).or_default() += sign);
    }
    let keep =
        |side: Vec<T>, sign| side.into_iter().filter(|&item| surplus[&key(item)].signum() == sign).collect();
    (keep(old, 1), keep(new, -1))
}

/// The changed bytes with the lines around them.
fn near(text: &str, change: Range<usize>) -> Range<usize> {
    let (before, after) = (&text.as_bytes()[..change.start], &text.as_bytes()[change.end..]);
    let start = memchr::memrchr_iter(b'\n', before).nth(NEAR_LINES).map_or(0, |newline| newline + 1);
    start..change.end + memchr::memchr_iter(b'\n', after).nth(NEAR_LINES).unwrap_or(after.len())
}

/// The one replacement that turns `before` into `after`.
fn edit_between(before: &str, after: &str) -> InputEdit {
    let (old, new) = (before.as_bytes(), after.as_bytes());
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let kept = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let point = |text: &[u8]| Point {
        row: memchr::memchr_iter(b'\n', text).count(),
        column: text.len() - memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1),
    };
    InputEdit {
        start_byte: start,
        old_end_byte: old.len() - kept,
        new_end_byte: new.len() - kept,
        start_position: point(&old[..start]),
        old_end_position: point(&old[..old.len() - kept]),
        new_end_position: point(&new[..new.len() - kept]),
    }
}

fn parse_both(old: &Source, new: &Source, edit: &InputEdit) -> Option<(Tree, Tree)> {
    let mut parser = Parser::new();
    parser.set_language(&old.grammar.parser.into()).ok()?;
    let deadline = Instant::now() + PARSE_TIME;
    let mut parse = |text: &str, earlier: Option<&Tree>| {
        let mut in_time = |_: &ParseState| {
            if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        parser.parse_with_options(
            &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
            earlier,
            Some(options),
        )
    };
    let old_tree = parse(old.text, None)?;
    let mut edited = old_tree.clone();
    edited.edit(edit);
    let new_tree = parse(new.text, Some(&edited))?;
    Some((old_tree, new_tree))
}
