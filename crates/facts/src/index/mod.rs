//! The project's files and their summaries, kept between calls and checked against the disk on each.

mod keys;
mod refresh;
mod store;
mod walk;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::Metadata;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use gateguard_host::{clock, os};

use crate::imports::Family;
use crate::path;
use crate::scan::{self, Summary};
pub use keys::Topic;
use keys::Wanted;
use refresh::Refresh;
pub use store::Store;
use store::{Dir, Entry, Sweeps};

/// A quick call compares every file with the disk if there are at most this many,
const ALWAYS_SWEPT: usize = 1000;
/// or if that was last done longer ago than this.
const SWEEP_INTERVAL_MS: u64 = 5000;
/// The stamp of something that must be looked at again.
const UNSETTLED: os::Stamp = 0;

/// A second write within one tick of the file system's clock would leave the stamp as it is.
fn settled_stamp(metadata: &Metadata) -> os::Stamp {
    let written = metadata.modified().map_or(0, clock::to_ms);
    let tick_ms = if written.is_multiple_of(1000) { 2000 } else { 20 };
    if clock::now_ms().abs_diff(written) <= tick_ms { UNSETTLED } else { os::stamp(metadata) }
}

#[derive(Clone, Copy)]
pub struct Deadline(pub Option<Instant>);

impl Deadline {
    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The moment when `percent` of the time that is left will be used up.
    fn share(self, percent: u32) -> Self {
        let now = Instant::now();
        Self(self.0.map(|deadline| now + deadline.saturating_duration_since(now) / 100 * percent))
    }
}

pub struct Index<'a> {
    pub root: &'a Path,
    /// Counts as a file of the project even if it is ignored or doesn't exist yet.
    target: &'a str,
    store: &'a Store,
    dirs: Vec<Dir<'a>>,
    /// Set if the store is behind.
    unsaved: Option<Sweeps>,
    /// Only their summaries are up to date.
    families: &'a [Family],
    deadline: Deadline,
    complete: Cell<bool>,
    pub stale_ms: u64,
    manifests: RefCell<HashMap<String, Option<Rc<Summary>>>>,
    namesakes: RefCell<HashMap<String, Rc<[String]>>>,
}

/// A file of the index.
#[derive(Clone, Copy)]
pub struct File<'i> {
    dir: &'i Dir<'i>,
    entry: &'i Entry<'i>,
}

impl<'i> File<'i> {
    pub fn dir(self) -> &'i str {
        &self.dir.path
    }

    pub fn name(self) -> &'i str {
        &self.entry.name
    }

    pub fn path(self) -> String {
        path::child(self.dir(), self.name())
    }

    pub fn family(self) -> Family {
        self.entry.family
    }
}

impl<'a> Index<'a> {
    /// Lists the project and summarises the files of `families`, leaving time to answer and to save.
    pub fn refreshed(
        store: &'a Store,
        root: &'a Path,
        target: &'a str,
        families: &'a [Family],
        deadline: Deadline,
    ) -> Self {
        let (stored, mut sweeps) = store.load();
        let (near, now) = (path::parent(target), clock::now_ms());
        let (mut dirs, listed) = walk::directories(root, stored, near, deadline.share(40));
        let file_count =
            dirs.iter().flat_map(|dir| &dir.files).filter(|entry| families.contains(&entry.family)).count();
        let age = families.iter().map(|&family| now.abs_diff(sweeps[family as usize])).max().unwrap_or(0);
        let overdue = file_count > ALWAYS_SWEPT && age > SWEEP_INTERVAL_MS;
        let sweep = overdue || file_count <= ALWAYS_SWEPT || deadline.0.is_none();
        let refresh = Refresh { root, families, near, sweep, deadline: deadline.share(60) };
        // Files never read come first: sweeping the others on each call would starve them.
        if overdue && deadline.0.is_some() {
            Refresh { sweep: false, ..refresh }.run(&mut dirs);
        }
        let scanned = refresh.run(&mut dirs);
        // Whoever imports an ignored file is likely ignored with it.
        let home = dirs
            .iter()
            .find(|dir| dir.path == near)
            .filter(|dir| !dir.files.is_empty() || !dir.subdirs.is_empty());
        let is_in_view = home.is_some() || !root.join(target).exists();
        let swept = sweep && listed && scanned;
        if swept {
            families.iter().for_each(|&family| sweeps[family as usize] = now);
        }
        let unsaved = ((swept && overdue) || dirs.iter().any(|dir| dir.changed)).then_some(sweeps);
        Self {
            root,
            target,
            store,
            dirs,
            unsaved,
            families,
            deadline,
            complete: Cell::new(listed && scanned && is_in_view),
            stale_ms: if sweep { 0 } else { age.max(1) },
            manifests: RefCell::default(),
            namesakes: RefCell::default(),
        }
    }

    /// Keeps whatever progress was made. The cache only saves time, so a failure is no error.
    pub fn save(&self) {
        if let Some(sweeps) = &self.unsaved {
            self.store.save(&self.dirs, sweeps).ok();
        }
    }

    /// Whether everything asked of the index so far was answered in full.
    pub fn is_complete(&self) -> bool {
        self.complete.get()
    }

    pub fn files(&self) -> impl Iterator<Item = File<'_>> {
        self.dirs.iter().flat_map(|dir| dir.files.iter().map(move |entry| File { dir, entry }))
    }

    fn dir(&self, path: &str) -> Option<&Dir<'_>> {
        self.dirs.binary_search_by(|dir| (*dir.path).cmp(path)).ok().map(|at| &self.dirs[at])
    }

    pub fn files_in(&self, dir: &str) -> impl Iterator<Item = File<'_>> {
        self.dir(dir).into_iter().flat_map(|dir| dir.files.iter().map(move |entry| File { dir, entry }))
    }

    pub fn dirs_named<'i>(&'i self, name: &'i str) -> impl Iterator<Item = &'i str> {
        self.dirs.iter().map(|dir| &*dir.path).filter(move |dir| path::above(dir, name).is_some())
    }

    fn file(&self, path: &str) -> Option<File<'_>> {
        let (dir, name) = (self.dir(path::parent(path))?, path::file_name(path));
        dir.files
            .binary_search_by(|entry| (*entry.name).cmp(name))
            .ok()
            .map(|at| File { dir, entry: &dir.files[at] })
    }

    pub fn has(&self, path: &str) -> bool {
        path == self.target || self.file(path).is_some()
    }

    /// The paths of all files called `name`.
    pub fn named(&self, name: &str) -> Rc<[String]> {
        if let Some(known) = self.namesakes.borrow().get(name) {
            return known.clone();
        }
        let others = self
            .files()
            .filter(|file| file.name() == name)
            .map(File::path)
            .filter(|path| path != self.target);
        let paths: Rc<[String]> =
            others.chain((path::file_name(self.target) == name).then(|| self.target.to_owned())).collect();
        self.namesakes.borrow_mut().insert(name.to_owned(), paths.clone());
        paths
    }

    /// The files that may have one of `words` under `topic`.
    pub fn candidates(
        &self,
        topic: Topic,
        words: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Vec<File<'_>> {
        let wanted = Wanted::new(topic, words);
        self.files()
            .filter(|file| wanted.is_among(&file.entry.keys) && self.families.contains(&file.family()))
            .collect()
    }

    /// The paths and summaries of those `files` that are of `family` and not the target, until time runs out.
    pub fn summaries<'i>(
        &'i self,
        files: Vec<File<'i>>,
        family: Option<Family>,
    ) -> impl Iterator<Item = (String, Summary)> {
        let may_belong =
            move |file: &File| family.is_none_or(|family| family.to_scan().contains(&file.family()));
        let in_time = |_: &File| {
            self.complete.set(self.complete.get() && !self.deadline.has_passed());
            !self.deadline.has_passed()
        };
        let summaries = files
            .into_iter()
            .filter(may_belong)
            .take_while(in_time)
            .map(|file| (file.path(), self.summary(file)));
        summaries.filter(move |(path, summary)| {
            path != self.target && family.is_none_or(|family| family == summary.family)
        })
    }

    fn summary(&self, file: File) -> Summary {
        let is_current = self.families.contains(&file.family());
        let stored = is_current.then(|| self.store.read(file.dir.layer, &file.entry.summary)).flatten();
        stored.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_else(|| {
            let path = file.path();
            Summary::of(&path, &scan::read(&self.root.join(&path)).unwrap_or_default())
        })
    }

    /// The summary of a file that is asked for again and again.
    pub fn manifest(&self, path: &str) -> Option<Rc<Summary>> {
        if let Some(known) = self.manifests.borrow().get(path) {
            return known.clone();
        }
        let summary = self
            .file(path)
            .filter(|file| file.family() != Family::Other)
            .map(|file| Rc::new(self.summary(file)));
        self.manifests.borrow_mut().insert(path.to_owned(), summary.clone());
        summary
    }

    /// The nearest of `dir` and its ancestors that holds a file called `name`.
    pub fn enclosing<'d>(&self, dir: &'d str, name: &str) -> Option<&'d str> {
        path::ancestors(dir).find(|dir| self.has(&path::child(dir, name)))
    }
}
