//! The ledger under damage, torn writes and concurrent writers.

use std::fs;
use std::time::{Duration, SystemTime};

use gateguard_git::{ObjectFormat, RepoPath};
use gateguard_ledger::{Error, Fact, Kept, Key, Ledger};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

fn path(number: usize) -> RepoPath {
    RepoPath::new([format!("dir/{number}\n").as_bytes(), b"\xff\\x41"].concat())
}

fn fact(number: usize) -> Fact {
    Fact::Sighted { path: path(number), state: None }
}

fn ledger_of(numbers: &[usize]) -> (TempDir, Ledger) {
    let dir = TempDir::new().unwrap();
    let ledger = Ledger::in_dir(dir.path());
    ledger.create(numbers.iter().copied().map(fact)).unwrap();
    (dir, ledger)
}

fn seqs_of(ledger: &Ledger, number: usize) -> Vec<u64> {
    let records = ledger.view().unwrap().newest_first(Key::Path(&path(number))).unwrap().map(Result::unwrap);
    records.inspect(|record| assert_eq!(record.fact, fact(number))).map(|record| record.seq).collect()
}

fn flip(file: &std::path::Path, place: prop::sample::Index, keep_last: usize) {
    let mut bytes = fs::read(file).unwrap();
    let place = place.index(bytes.len() - keep_last);
    bytes[place] ^= 1;
    fs::write(file, bytes).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn lookups_find_every_record_whatever_became_of_the_index(
        batches in prop::collection::vec(prop::collection::vec(0..6usize, 0..150), 1..4),
        place: prop::sample::Index,
    ) {
        let (dir, ledger) = ledger_of(&[]);
        let mut written = Vec::new();
        for batch in batches {
            ledger.append(batch.iter().copied().map(fact)).unwrap();
            written.extend(batch);
            for number in 0..6 {
                let expected: Vec<u64> = (1..).zip(&written).filter(|(_, n)| **n == number).map(|(seq, _)| seq).collect();
                prop_assert_eq!(seqs_of(&ledger, number), expected.into_iter().rev().collect::<Vec<_>>());
            }
            let index = dir.path().join("ledger.index");
            if index.exists() {
                flip(&index, place, 0);
            }
        }
    }

    #[test]
    fn any_changed_byte_is_found(place: prop::sample::Index) {
        let (_dir, ledger) = ledger_of(&[1, 2, 3]);
        flip(ledger.path(), place, 1);
        prop_assert!(matches!(ledger.verify(), Err(Error::Damaged { .. })), "the damage went unseen");
        prop_assert!(ledger.view().is_err());
    }

    #[test]
    fn a_torn_write_costs_only_its_own_record(lost in 1..150u64) {
        let (_dir, ledger) = ledger_of(&[1, 2]);
        let file = fs::OpenOptions::new().write(true).open(ledger.path()).unwrap();
        file.set_len(file.metadata().unwrap().len() - lost).unwrap();
        prop_assert_eq!(ledger.verify().unwrap(), 2);
        ledger.append([fact(3)]).unwrap();
        prop_assert_eq!((seqs_of(&ledger, 1), seqs_of(&ledger, 2), seqs_of(&ledger, 3)), (vec![1], vec![], vec![2]));
    }
}

#[test]
fn a_removed_record_breaks_the_chain() {
    let (_dir, ledger) = ledger_of(&[1; 200]);
    ledger.view().unwrap();
    let text = fs::read_to_string(ledger.path()).unwrap();
    let rest = text.split_inclusive('\n').enumerate().filter(|(line, _)| *line != 50).map(|(_, line)| line);
    fs::write(ledger.path(), rest.collect::<String>()).unwrap();
    assert!(matches!(ledger.view(), Err(Error::Damaged { .. })));
}

#[test]
fn concurrent_writers_lose_nothing() {
    let (_dir, ledger) = ledger_of(&[]);
    std::thread::scope(|scope| {
        for number in 0..8 {
            let ledger = &ledger;
            scope.spawn(move || {
                (0..50).for_each(|_| ledger.view().unwrap().record(vec![fact(number)]).unwrap())
            });
        }
    });
    assert_eq!(ledger.verify().unwrap(), 401);
    assert_eq!(ledger.view().unwrap().backwards().count(), 401);
    assert!((0..8).all(|number| seqs_of(&ledger, number).len() == 50));
}

#[test]
fn appending_never_starts_a_ledger() {
    let dir = TempDir::new().unwrap();
    assert!(matches!(Ledger::in_dir(dir.path()).append([fact(1)]), Err(Error::Missing(_))));
}

#[test]
fn keeping_a_large_file_lets_go_of_old_content_past_the_limit() {
    let (dir, format) = (TempDir::new().unwrap(), ObjectFormat::Sha1);
    let kept = Kept::in_dir(dir.path(), format);
    let keep =
        |bytes: &[u8]| Some(format.id("blob", bytes)).filter(|id| kept.keep(id, bytes).unwrap()).unwrap();
    let (old, recent) = (keep(b"old"), keep(b"recent"));
    let sparse = fs::File::options().write(true).open(dir.path().join("content").join(old.as_str())).unwrap();
    sparse.set_len(3 << 30).unwrap();
    sparse.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    let large = keep(&vec![0; 4 << 20]);
    assert_eq!(
        [old, recent, large].map(|id| dir.path().join("content").join(id.as_str()).exists()),
        [false, true, true]
    );
}

#[test]
fn content_that_a_killed_writer_left_short_is_kept_again() {
    let (dir, id) = (TempDir::new().unwrap(), ObjectFormat::Sha1.id("blob", b"whole"));
    let kept = Kept::in_dir(dir.path(), ObjectFormat::Sha1);
    kept.keep(&id, b"wh").unwrap();
    assert_eq!(kept.get(&id), None);
    assert_eq!([0, 1].map(|_| kept.keep(&id, b"whole").unwrap()), [true, false]);
    assert_eq!(kept.get(&id).unwrap(), b"whole");
}
