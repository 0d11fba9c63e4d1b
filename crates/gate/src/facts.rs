//! The facts that a denial hands over, as lists that can be cut to fit.

use std::time::Instant;

use gateguard_facts::{Coverage, DataShape, Facts, Location, NameUse, Request, gather};
use gateguard_host::{paths, text};

use crate::file_rules::Finding;
use crate::questions::Supplied;
use crate::{Class, Gate, is_sensitive};

const LONGEST_ITEM: usize = 120;
const LONGEST_SHAPE: usize = 500;
/// How many items of each list to show, from the most generous.
const LENGTHS: [usize; 6] = [8, 6, 4, 3, 2, 1];
const MOST_NAMES: usize = 4;

/// One line: a title and its items, already cleaned.
pub struct Fact {
    title: String,
    items: Vec<String>,
    incomplete: bool,
}

impl Fact {
    fn list(title: impl Into<String>, items: impl IntoIterator<Item = String>) -> Option<Self> {
        let items: Vec<_> = items.into_iter().map(|item| text::clean(&item, LONGEST_ITEM)).collect();
        (!items.is_empty()).then(|| Self { title: title.into(), items, incomplete: false })
    }

    fn places(title: impl Into<String>, places: &[Location], incomplete: bool) -> Option<Self> {
        Self::list(title, places.iter().map(ToString::to_string)).map(|fact| Self { incomplete, ..fact })
    }

    fn sentence(title: impl Into<String>, sentence: String) -> Self {
        Self { title: title.into(), items: vec![sentence], incomplete: false }
    }

    fn line(&self, most: usize) -> String {
        let caveat = if self.incomplete { " (may be incomplete)" } else { "" };
        format!("{}{caveat}: {}.", self.title, text::list(&self.items, most))
    }
}

/// As many lines as fit `room` characters, a line break each included. Counts stand for what is cut.
pub fn fit(facts: &[Fact], room: usize) -> Vec<String> {
    let length = |lines: &[String]| lines.iter().map(|line| line.chars().count() + 1).sum::<usize>();
    let attempts = LENGTHS
        .map(|most| (facts.len(), most))
        .into_iter()
        .chain((0..facts.len()).rev().map(|kept| (kept, 1)));
    let mut drafts = attempts.map(|(kept, most)| {
        let cut = (kept < facts.len()).then(|| {
            format!(
                "{} left out; `gateguard facts PATH` has them all.",
                text::count(facts.len() - kept, "fact")
            )
        });
        facts[..kept].iter().map(|fact| fact.line(most)).chain(cut).collect::<Vec<_>>()
    });
    drafts.find(|lines| length(lines) <= room).unwrap_or_default()
}

/// `whose` names the file where a denial has several.
pub fn about(gate: &Gate, finding: &Finding, whose: &str, deadline: Instant) -> (Vec<Fact>, Supplied) {
    let (target, names) = (finding.target, finding.change.public_names());
    let real_root = paths::real(gate.root).unwrap_or_else(|_| gate.root.to_owned());
    // An agent in a worktree of its own is told about that worktree.
    let worktree = gate
        .repo
        .map(|repo| &repo.root)
        .filter(|top| top.starts_with(&real_root) && target.real.starts_with(top));
    let root = worktree.unwrap_or(&real_root);
    let is_private =
        |path: &_| is_sensitive(root, path) || gate.guard.is_some_and(|guard| guard.is_protected(path));
    let facts = match target.real.starts_with(root) {
        true => gather(&Request {
            root,
            target: &target.real,
            content: finding.change.after.as_deref(),
            names,
            cache_dir: Some(&gate.state.join("facts")),
            deadline: Some(deadline),
            is_sensitive: &is_private,
        }),
        false => Facts::default(),
    };
    let (mut lines, mut supplied) = (Vec::new(), Supplied::default());
    let partial = facts.coverage != Coverage::Complete;
    if target.class() == Class::Code && !target.is_new() {
        // Among several files, room is better spent on what was found.
        let is_alone = whose.is_empty();
        lines.extend(importers(&facts, whose).filter(|_| is_alone || partial || !facts.importers.is_empty()));
        let relayed = format!("Through re-exports{whose}");
        lines.extend(Fact::places(relayed, &facts.indirect_importers, partial));
        lines.extend(public_names(&facts, names, whose));
        supplied.importers = !facts.importers.is_empty();
        supplied.no_importers = is_alone && !partial && facts.uses.iter().all(|name| name.used_in.is_empty());
        supplied.names = !names.is_empty();
    }
    let shape = |shape: &DataShape| Fact::sentence("Data shape", format!("{shape:.LONGEST_SHAPE$}"));
    // A config file's only shape is its own, which the agent has in front of it.
    lines.extend(facts.data.iter().filter(|_| target.class() != Class::Config).map(shape));
    let alike = facts.look_alikes.iter().map(|file| match file.defines.is_empty() {
        true => file.path.clone(),
        false => format!("{} (defines {})", file.path, text::list(&file.defines, 3)),
    });
    lines.extend(Fact::list(format!("Similar files{whose}"), alike));
    lines.extend(Fact::list(format!("Modules under test{whose}"), facts.subjects.iter().cloned()));
    let tests = if target.class() == Class::Test { "Other tests of them" } else { "Tests" };
    lines.extend(Fact::places(format!("{tests}{whose}"), &facts.tests, partial));
    lines.extend(Fact::places(format!("References{whose}"), &facts.references, partial));
    (lines, Supplied { data: !facts.data.is_empty(), look_alikes: !facts.look_alikes.is_empty(), ..supplied })
}

/// Tests are listed on their own line.
fn importers(facts: &Facts, whose: &str) -> Option<Fact> {
    let title =
        format!("Importers{}{whose}", if facts.language == Some("go") { " of its package" } else { "" });
    let others: Vec<_> =
        facts.importers.iter().filter(|place| !facts.tests.contains(place)).cloned().collect();
    let otherwise = match facts.coverage {
        Coverage::Complete if facts.importers.is_empty() => "none found in the project",
        Coverage::Complete => "only tests",
        Coverage::Partial => "the search stopped early, so this is partial; search for them yourself",
        Coverage::Unresolved if others.is_empty() => return None,
        Coverage::Unresolved => "",
    };
    Fact::places(&title, &others, facts.coverage != Coverage::Complete)
        .or(Some(Fact::sentence(title, otherwise.into())))
}

fn public_names(facts: &Facts, changed: &[String], whose: &str) -> Vec<Fact> {
    let mut lines =
        Vec::from_iter(Fact::list(format!("Public names changed{whose}"), changed.iter().cloned()));
    // In Go and C a file has users that don't import it.
    let tells_more =
        |name: &&NameUse| name.used_in.iter().any(|user| facts.importers.iter().all(|i| i.path != user.path));
    let used = facts
        .uses
        .iter()
        .filter(|name| tells_more(name) || (changed.contains(&name.name) && !name.used_in.is_empty()));
    lines.extend(used.take(MOST_NAMES).filter_map(|name| {
        Fact::places(format!("Uses of `{}`", text::clean(&name.name, 60)), &name.used_in, facts.uses_partial)
    }));
    lines
}
