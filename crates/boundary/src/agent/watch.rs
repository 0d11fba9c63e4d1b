//! Finds the files that a call touched by their stat data. It is a hint: no verdict rests on it.
//!
//! A directory whose own stamp hasn't changed has no new entries, so it isn't listed. That is what makes a scan
//! cheaper than `git status`.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use gateguard_git::RepoPath;
use gateguard_host::files;
use gateguard_host::os::{self, Stamp};

use crate::error::At;
use crate::{Boundary, Result, disk};

const MAX_TABLE: u64 = 1 << 30;
/// File times are this coarse, so something changed this recently could change again and look the same.
const CLOCK_TICK: Duration = Duration::from_millis(12);
/// The stamp of an entry that must be looked at next time.
const UNSETTLED: Stamp = 0;
const WORTH_THREADS: usize = 1500;

pub struct Scan {
    pub touched: Vec<RepoPath>,
    pub refs_moved: bool,
}

/// Stored as the stamp, a byte for the kind, and the name up to a NUL, after one stamp for all the refs.
#[derive(Clone, Copy)]
struct Row<'t> {
    stamp: Stamp,
    is_dir: bool,
    name: &'t [u8],
}

impl Boundary {
    /// Takes the tree as it is now for the one that later scans compare with.
    pub(crate) fn watch_afresh(&self) -> Result<()> {
        let table = self.worktree_file("watch");
        files::optional(fs::remove_file(&table)).at(&table)?;
        self.scan().map(drop)
    }

    /// What has changed since the last scan; at the first, everything.
    pub(super) fn scan(&self) -> Result<Scan> {
        let file = self.worktree_file("watch");
        let table = files::read(&file, MAX_TABLE).unwrap_or_default();
        let (old_refs, rows) =
            parse(&table).unwrap_or((UNSETTLED, vec![Row { stamp: UNSETTLED, is_dir: true, name: b"" }]));
        let (refs, settled_before) = (self.refs_stamp(), SystemTime::now() - CLOCK_TICK);
        let changed = self.changed_rows(&rows);
        let mut scan = Scan { touched: Vec::new(), refs_moved: refs != old_refs };
        if changed.is_empty() && !scan.refs_moved {
            return Ok(scan);
        }

        let mut new_table = Vec::with_capacity(table.len() + 4096);
        new_table.extend(refs.to_le_bytes());
        let mut add = |name: &[u8], found: &Metadata| {
            let stamp = if found.modified().is_ok_and(|at| at >= settled_before) {
                UNSETTLED
            } else {
                os::stamp(found)
            };
            Row { stamp, is_dir: found.is_dir(), name }.write(&mut new_table);
        };
        let mut dirs = Vec::new();
        for (place, found) in &changed {
            let (row, path) = (rows[*place], RepoPath::new(rows[*place].name));
            found.iter().for_each(|found| add(row.name, found));
            let is_dir = found.as_ref().map(Metadata::is_dir);
            dirs.extend((is_dir == Some(true)).then(|| path.clone()));
            scan.touched.extend((!row.is_dir || is_dir == Some(false)).then_some(path));
        }
        if !dirs.is_empty() {
            let listed: HashSet<&[u8]> = dirs.iter().map(RepoPath::as_ref).collect();
            let is_child =
                |name: &&[u8]| listed.contains(name.rsplit_once_str("/").map_or(&b""[..], |(dir, _)| dir));
            let known: HashSet<_> = rows.iter().map(|row| row.name).filter(is_child).collect();
            let ignores = self.ignores_on_disk();
            for dir in &dirs {
                disk::walk(&self.repo, dir, &mut |path, kind| {
                    let is_new = !known.contains(path.as_ref()) && !ignores.ignores(&path, kind.is_dir());
                    let is_ours = is_new && !(kind.is_dir() && self.holds_repository(&path));
                    let Some(found) =
                        is_ours.then(|| self.repo.absolute(&path).symlink_metadata().ok()).flatten()
                    else {
                        return Ok(false);
                    };
                    add(path.as_ref(), &found);
                    scan.touched.extend((!kind.is_dir()).then_some(path));
                    Ok(true)
                })?;
            }
        }
        let mut changed = changed.iter().map(|(place, _)| *place).peekable();
        for (_, row) in rows.iter().enumerate().filter(|(place, _)| changed.next_if_eq(place).is_none()) {
            row.write(&mut new_table);
        }
        files::write_private(&file, &new_table).at(&file)?;
        Ok(scan)
    }

    /// The place of each row whose stamp differs, in order, with what is there now.
    fn changed_rows(&self, rows: &[Row]) -> Vec<(usize, Option<Metadata>)> {
        let compare = |first: usize, rows: &[Row]| -> Vec<_> {
            let mut path = self.repo.root.clone().into_os_string().into_encoded_bytes();
            path.push(b'/');
            let top = path.len();
            let mut look = |row: &Row| {
                path.truncate(top);
                path.extend(row.name);
                fs::symlink_metadata(path.to_path_lossy()).ok()
            };
            let found = (first..).zip(rows).map(|(place, row)| (place, row.stamp, look(row)));
            found
                .filter(|(_, stamp, found)| found.as_ref().map(os::stamp) != Some(*stamp))
                .map(|(place, _, found)| (place, found))
                .collect()
        };
        if rows.len() < WORTH_THREADS {
            return compare(0, rows);
        }
        let share = rows.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from).min(8));
        std::thread::scope(|scope| {
            let others: Vec<_> = rows
                .chunks(share)
                .enumerate()
                .skip(1)
                .map(|(number, rows)| scope.spawn(move || compare(number * share, rows)))
                .collect();
            compare(0, &rows[..share])
                .into_iter()
                .chain(others.into_iter().flat_map(|other| other.join().unwrap_or_default()))
                .collect()
        })
    }

    /// Changes whenever a branch or a worktree's `HEAD` does.
    fn refs_stamp(&self) -> Stamp {
        fn below(path: &Path) -> Stamp {
            let Ok(found) = fs::symlink_metadata(path) else { return 0 };
            let entries =
                found.is_dir().then(|| fs::read_dir(path).ok()).flatten().into_iter().flatten().flatten();
            entries.fold(os::stamp(&found), |sum, entry| sum.wrapping_add(below(&entry.path())))
        }
        let common = &self.repo.common_dir;
        let linked =
            fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let heads = linked
            .chain([common.clone()])
            .flat_map(|dir| [dir.join("HEAD"), dir.join("reftable/tables.list")]);
        heads
            .chain([common.join("refs/heads"), common.join("packed-refs")])
            .fold(1, |sum, path| sum.wrapping_add(below(&path)))
    }
}

impl Row<'_> {
    fn write(self, table: &mut Vec<u8>) {
        table.extend(self.stamp.to_le_bytes());
        table.push(u8::from(self.is_dir));
        table.extend(self.name);
        table.push(0);
    }
}

fn parse(table: &[u8]) -> Option<(Stamp, Vec<Row<'_>>)> {
    let (refs, mut rest) = table.split_first_chunk()?;
    let mut rows = Vec::with_capacity(table.len() / 40);
    while !rest.is_empty() {
        let (stamp, tail) = rest.split_first_chunk()?;
        let (kind, tail) = tail.split_first()?;
        let end = memchr::memchr(0, tail)?;
        rows.push(Row { stamp: Stamp::from_le_bytes(*stamp), is_dir: *kind == 1, name: &tail[..end] });
        rest = &tail[end + 1..];
    }
    Some((Stamp::from_le_bytes(*refs), rows))
}
