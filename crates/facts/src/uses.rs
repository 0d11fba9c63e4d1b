//! Where the target's public names are used, among the files that can see them.

use std::collections::{HashMap, HashSet};

use crate::gather::Target;
use crate::index::{Deadline, Index};
use crate::scan::lexer::{self, Kind};
use crate::{Facts, Location, NameUse, Request, imports, scan};

/// How much source is read for a quick answer, and for a thorough one.
const QUICK_BYTES: usize = 96 << 10;
const THOROUGH_BYTES: usize = 8 << 20;
/// What opening a file costs, in bytes scanned.
const OPEN_COST: usize = 1 << 10;
const FEW_NAMES: usize = 8;

/// Also says whether files were left unread. Names that were asked for are listed even if nothing uses them.
pub fn find(index: &Index, target: &Target, facts: &Facts, request: &Request) -> (Vec<NameUse>, bool) {
    let names = if request.names.is_empty() {
        target.summary.public_names().collect()
    } else {
        request.names.iter().map(String::as_str).collect::<Vec<_>>()
    };
    if names.is_empty() {
        return (Vec::new(), false);
    }
    let neighbours = imports::neighbours(index, target.path, &target.summary);
    let importers = facts
        .importers
        .iter()
        .chain(&facts.indirect_importers)
        .map(|importer| (&*importer.path, importer.line));
    let mut seen = HashSet::from([target.path]);
    let mut files = importers
        .chain(neighbours.iter().map(|path| (&**path, 0)))
        .filter(|(path, _)| seen.insert(*path))
        .peekable();

    let mut used: HashMap<&str, Vec<Location>> = names.iter().map(|&name| (name, Vec::new())).collect();
    let mut budget = if request.deadline.is_some() { QUICK_BYTES } else { THOROUGH_BYTES };
    while let Some((path, import_line)) =
        files.next_if(|_| budget > 0 && !Deadline(request.deadline).has_passed())
    {
        let text = scan::read(&index.root.join(path)).unwrap_or_default();
        let relevant = up_to_last_mention(&text, &names);
        budget = budget.saturating_sub(OPEN_COST + text.len() / 16 + relevant.len());
        for (name, line) in first_uses(path, relevant, import_line, &used) {
            used.get_mut(name)
                .into_iter()
                .for_each(|list| list.push(Location { path: path.to_owned(), line, via: None }));
        }
    }
    let with_uses = |name: &str| Some(NameUse { name: name.to_owned(), used_in: used.remove(name)? });
    let mut uses: Vec<NameUse> = names.into_iter().filter_map(with_uses).collect();
    uses.sort_by_key(|name| name.used_in.is_empty());
    (uses, files.peek().is_some())
}

/// Searching is far cheaper than tokenizing, as long as the names are few.
fn up_to_last_mention<'t>(text: &'t str, names: &[&str]) -> &'t str {
    if names.len() > FEW_NAMES {
        return text;
    }
    let mentions = names.iter().filter_map(|name| memchr::memmem::find_iter(text.as_bytes(), name).last());
    mentions
        .max()
        .map_or("", |last| &text[..text[last..].find('\n').map_or(text.len(), |end| last + end + 1)])
}

/// For each name its first line outside the import, which says more than the import does.
fn first_uses<'t>(
    path: &str,
    text: &'t str,
    import_line: u32,
    names: &HashMap<&str, Vec<Location>>,
) -> HashMap<&'t str, u32> {
    let mut lines = HashMap::new();
    let Some(language) = scan::lexed_as(path, text) else { return lines };
    let tokens = lexer::tokens(language, text);
    // An import's list of names runs on while its lines are indented.
    let after_import = tokens
        .iter()
        .find(|token| token.line > import_line && token.flush)
        .map_or(u32::MAX, |token| token.line);
    let initials: u128 =
        names.keys().filter_map(|name| name.bytes().next()).fold(0, |bits, byte| bits | 1 << (byte & 127));
    let may_match = |word: &str| word.bytes().next().is_some_and(|byte| initials >> (byte & 127) & 1 == 1);
    for token in tokens
        .iter()
        .filter(|token| token.kind == Kind::Word && may_match(token.text) && names.contains_key(token.text))
    {
        let line = lines.entry(token.text).or_insert(token.line);
        if *line < after_import && token.line >= after_import {
            *line = token.line;
        }
    }
    lines
}
