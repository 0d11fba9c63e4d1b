//! Answers a request: decides which facts suit the target, and collects them.

use std::collections::HashSet;
use std::path::PathBuf;

use gateguard_git::Repo;
use gateguard_host::paths;

use crate::imports::{self, Family, Importer};
use crate::index::{Deadline, Index, Store};
use crate::language::Language;
use crate::scan::{self, LinkKind, Summary};
use crate::{Coverage, Facts, Location, Request, data, look_alikes, path, references, uses};

/// How many files that re-export the target's names are followed.
const MAX_REEXPORTERS: usize = 8;
const MAX_SUBJECTS: usize = 4;

/// The file that facts are wanted about.
pub struct Target<'a> {
    pub path: &'a str,
    pub summary: Summary,
}

/// Never fails: what can't be read is left out, and [`Facts::coverage`] says so.
pub fn gather(request: &Request) -> Facts {
    let Some((root, prefix, path)) = locate(request) else { return Facts::default() };
    let absolute = root.join(&path);
    let on_disk = request.content.is_none().then(|| scan::read(&absolute).unwrap_or_default());
    let text = request.content.or(on_disk.as_deref()).unwrap_or_default().trim_start_matches('\u{feff}');
    let target = Target { path: &path, summary: Summary::of(&path, text) };
    let is_code = scan::lexed_as(&path, text).is_some();
    let families = match is_code {
        true => target.summary.family.to_scan(),
        false if Family::is_prose(path::extension(&path)) => &[Family::Document],
        false => Family::Other.to_scan(),
    };
    let store = Store::open(request.cache_dir, &root);
    let index = Index::refreshed(&store, &root, &path, families, Deadline(request.deadline));

    let mut facts = Facts {
        language: Language::of(&path, text).map(Language::name),
        stale_ms: index.stale_ms,
        ..Facts::default()
    };
    if is_code {
        about_code(&index, &target, request, &mut facts);
    } else {
        facts.references = nearest_first(&path, references::to(&index, &path));
    }
    if !absolute.exists() {
        facts.look_alikes = look_alikes::of(&index, &target);
    }
    facts.data = data::shapes(&index, &target, is_code, request);
    facts.coverage = match index.is_complete() {
        _ if !is_code && !scan::mentions::is_notable(&path) => Coverage::Unresolved,
        true => Coverage::Complete,
        false => Coverage::Partial,
    };
    facts.uses_partial |= facts.coverage != Coverage::Complete;
    index.save();
    facts.paths_mut().for_each(|path| *path = path::child(&prefix, path));
    facts
}

/// The directory to search, its path in the project, and the target's path in it.
///
/// That directory is the root, unless the target is in a linked worktree below it, which is a world of its own.
fn locate(request: &Request) -> Option<(PathBuf, String, String)> {
    let root = paths::real(request.root).ok()?;
    let target =
        paths::real(request.target).ok().filter(|target| target.starts_with(&root) && *target != root)?;
    let is_worktree = |dir: &&std::path::Path| Repo::at(dir).is_some_and(|repo| repo.is_linked_worktree());
    let top = target.ancestors().skip(1).take_while(|dir| *dir != root).find(is_worktree).unwrap_or(&root);
    Some((top.to_owned(), paths::relative(&root, top)?, paths::relative(top, &target)?))
}

fn about_code(index: &Index, target: &Target, request: &Request, facts: &mut Facts) {
    let importers = imports::importers(index, target.path, &target.summary);
    facts.importers = nearest_first(target.path, locations(&importers));
    facts.indirect_importers = nearest_first(target.path, through_reexports(index, target, importers));
    (facts.uses, facts.uses_partial) = uses::find(index, target, facts, request);
    let users = facts.uses.iter().flat_map(|name| &name.used_in);
    let mut tests: Vec<Location> = facts
        .importers
        .iter()
        .chain(&facts.indirect_importers)
        .chain(users)
        .filter(|user| path::is_test(&user.path))
        .cloned()
        .collect();
    if path::is_test(target.path) {
        facts.subjects = subjects(index, target);
        for subject in facts.subjects.iter().take(MAX_SUBJECTS) {
            let importers =
                index.manifest(subject).map(|summary| imports::importers(index, subject, &summary));
            tests.extend(
                locations(&importers.unwrap_or_default())
                    .into_iter()
                    .filter(|user| path::is_test(&user.path)),
            );
        }
    }
    let mut seen = HashSet::new();
    tests.retain(|test| seen.insert(test.path.clone()));
    facts.tests = tests;
}

fn locations(importers: &[Importer]) -> Vec<Location> {
    importers
        .iter()
        .map(|importer| Location { path: importer.path.clone(), line: importer.line(), via: None })
        .collect()
}

fn nearest_first(target: &str, mut locations: Vec<Location>) -> Vec<Location> {
    locations.sort_unstable();
    locations
        .sort_by_cached_key(|location| path::distance(path::parent(target), path::parent(&location.path)).0);
    locations
}

/// The files that import one of the target's names from a file that passes it on.
fn through_reexports(index: &Index, target: &Target, direct: Vec<Importer>) -> Vec<Location> {
    let reexports = |importer: &Importer| importer.links.iter().any(|link| link.kind == LinkKind::Reexport);
    if !direct.iter().any(reexports) {
        return Vec::new();
    }
    let mut seen: HashSet<String> = direct.iter().map(|importer| importer.path.clone()).collect();
    let mut pending: Vec<(Importer, Option<HashSet<String>>)> =
        direct.into_iter().filter(reexports).map(|importer| (importer, None)).collect();
    let mut found = Vec::new();
    for _ in 0..MAX_REEXPORTERS {
        let Some((relay, arriving)) = pending.pop() else { break };
        let offered = passed_on(&relay, arriving, target);
        for user in imports::importers(index, &relay.path, &target.summary) {
            let passes_all = user.names(Some(LinkKind::Reexport)).any(|(name, _)| name == "*");
            let takes_ours = passes_all || user.names(None).any(|(name, _)| offered.contains(name));
            if takes_ours && seen.insert(user.path.clone()) {
                found.push(Location {
                    path: user.path.clone(),
                    line: user.line(),
                    via: Some(relay.path.clone()),
                });
                pending.extend(reexports(&user).then(|| (user, Some(offered.clone()))));
            }
        }
    }
    found
}

/// The names under which `relay` offers what it gets of the target: `arriving`, or anything if it imports it directly.
fn passed_on(relay: &Importer, arriving: Option<HashSet<String>>, target: &Target) -> HashSet<String> {
    let mut offered = HashSet::new();
    for (name, alias) in relay.names(Some(LinkKind::Reexport)) {
        match &arriving {
            Some(arriving) if alias == "*" => offered.extend(arriving.iter().cloned()),
            None if alias == "*" => offered.extend(target.summary.public_names().map(str::to_owned)),
            Some(arriving) if name != "*" && !arriving.contains(name) => {}
            _ => offered.extend([alias.to_owned()]),
        }
    }
    offered
}

/// The module that a test is named after, then the others that it imports.
fn subjects(index: &Index, test: &Target) -> Vec<String> {
    let family = test.summary.family;
    let mut subjects: Vec<String> =
        test.summary.imports().flat_map(|link| imports::resolve(index, family, test.path, link)).collect();
    let stem = path::tested_stem(test.path);
    if let Some(stem) = stem.filter(|stem| subjects.iter().all(|subject| path::stem(subject) != *stem)) {
        let name = format!("{stem}.{}", path::extension(test.path));
        subjects.extend(imports::nearest_ending_in(index, test.path, &name, |_| true).into_iter().take(1));
    }
    subjects.retain(|subject| !path::is_test(subject));
    subjects.sort_by_key(|subject| (Some(path::stem(subject)) != stem, subject.clone()));
    subjects.dedup();
    subjects
}
