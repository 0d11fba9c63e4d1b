//! Keeps the store within its age, count and size.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::store::is_id;

const LONGEST_KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MOST_SNAPSHOTS: usize = 5_000;
const TOTAL_SIZE: u64 = 4 * crate::SIZE_LIMIT;
/// A half-written file that has been idle this long belongs to a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);

struct Stored {
    path: PathBuf,
    age: Duration,
    size: u64,
}

/// Best effort: whatever is left over goes the next time.
pub fn prune(dir: &Path) {
    let mut snapshots = Vec::new();
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        let age = metadata.modified().ok().and_then(|at| at.elapsed().ok()).unwrap_or_default();
        if entry.file_name().to_str().is_some_and(is_id) {
            snapshots.push(Stored { path: entry.path(), age, size: metadata.len() });
        } else if age > ABANDONED_AFTER {
            fs::remove_file(entry.path()).ok();
        }
    }
    for stored in surplus(snapshots) {
        fs::remove_file(stored.path).ok();
    }
}

/// Size counts against a snapshot as much as age, so one huge loss doesn't push out many small, precious ones.
fn surplus(mut kept: Vec<Stored>) -> Vec<Stored> {
    kept.sort_by_key(|stored| stored.age);
    let recent = kept.partition_point(|stored| stored.age <= LONGEST_KEPT);
    let mut surplus = kept.split_off(recent.min(MOST_SNAPSHOTS));
    let mut total: u64 = kept.iter().map(|stored| stored.size).sum();
    let mut older = kept.split_off(kept.len().min(1));
    older.sort_by_key(|stored| Reverse(stored.age.as_millis() * u128::from(stored.size)));
    for stored in older {
        if total > TOTAL_SIZE {
            total -= stored.size;
            surplus.push(stored);
        }
    }
    surplus
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dropped(hours_and_sizes: impl IntoIterator<Item = (u64, u64)>) -> Vec<u64> {
        let stored =
            |(hours, size)| Stored { path: PathBuf::new(), age: Duration::from_secs(hours * 3600), size };
        let surplus = surplus(hours_and_sizes.into_iter().map(stored).collect());
        surplus.iter().map(|stored| stored.age.as_secs() / 3600).collect()
    }

    #[test]
    fn the_expired_go_and_then_the_large_and_old() {
        let huge = (1..=5).map(|hours| (hours, crate::SIZE_LIMIT));
        assert_eq!(dropped(huge.chain([(700, 100), (721, 100)])), [721, 5, 4]);
    }

    #[test]
    fn the_oldest_go_when_there_are_too_many() {
        assert_eq!(dropped(std::iter::repeat_n((1, 1), MOST_SNAPSHOTS).chain([(2, 1)])), [2]);
    }
}
