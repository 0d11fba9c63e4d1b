//! The index between calls: what it notices, and what it survives.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use gateguard_facts::{Coverage, Facts};

use crate::{Project, paths};

const IMPORT: &str = "import money\n";

/// Files that were just written are never trusted to the cache, so the tests make theirs look old.
fn age(path: &Path) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| age(&entry.unwrap().path()));
    }
    let file = File::open(path);
    file.and_then(|file| file.set_modified(SystemTime::now() - Duration::from_secs(60))).ok();
}

fn cached_project(dirs: usize) -> Project {
    let filler = (0..dirs * 20).map(|n| (format!("d{}/f{n}.py", n / 20), "import os\n"));
    let project = Project::with(filler.chain([("money.py".into(), ""), ("d0/user.py".into(), IMPORT)]));
    age(&project.path(""));
    assert_eq!(paths(&project.facts("money.py").importers), ["d0/user.py"]);
    project
}

fn quickly(project: &Project) -> Facts {
    project.ask("money.py", None, Some(Instant::now() + Duration::from_secs(600)))
}

#[test]
fn random_changes_give_the_same_answer_as_no_cache() {
    let (project, mut random) = (cached_project(20), fastrand::Rng::with_seed(3));
    let mut importers = std::collections::BTreeSet::from(["d0/user.py".to_owned()]);
    for _ in 0..40 {
        let dir = format!("d{}", random.usize(..24));
        let file = format!("{dir}/f{}.py", random.usize(..3));
        match random.usize(..5) {
            0 if project.path(&dir).exists() => {
                fs::remove_dir_all(project.path(&dir)).unwrap();
                importers.retain(|file| !file.starts_with(&format!("{dir}/")));
            }
            0..3 => {
                project.put(&file, IMPORT);
                importers.insert(file);
            }
            _ => {
                project.put(&file, "import honey\n");
                importers.remove(&file);
            }
        }
        if project.path(&dir).exists() && random.bool() {
            age(&project.path(&dir));
        }
        let facts = quickly(&project);
        assert_eq!(paths(&facts.importers), importers.iter().collect::<Vec<_>>());
        assert_eq!((facts.coverage, facts.stale_ms), (Coverage::Complete, 0));
    }
}

#[test]
fn a_large_project_sees_new_files_at_once_and_owns_up_to_what_it_may_miss() {
    let project = cached_project(55);
    project.put("d7/new.py", IMPORT);
    project.put("d9/f180.py", IMPORT);
    let facts = quickly(&project);
    assert!(paths(&facts.importers).contains(&"d7/new.py"));
    assert!(paths(&facts.importers).contains(&"d9/f180.py") || facts.stale_ms > 0);
    assert_eq!(paths(&project.facts("money.py").importers), ["d0/user.py", "d7/new.py", "d9/f180.py"]);
}

#[test]
fn a_changed_ignore_file_applies_to_unchanged_directories() {
    let project = cached_project(2);
    for (rules, expected) in [("user.py\n", 0), ("other.py\n", 1)] {
        project.put(".gitignore", rules);
        assert_eq!(project.facts("money.py").importers.len(), expected);
    }
}

#[test]
fn an_ignored_target_is_not_said_to_have_no_importers() {
    let project = Project::with([(".gitignore", "out/\n"), ("out/money.py", ""), ("out/user.py", IMPORT)]);
    assert_eq!(project.facts("out/money.py").coverage, Coverage::Partial);
}

#[test]
fn running_out_of_time_is_reported_and_loses_no_progress() {
    let project = cached_project(2);
    assert_eq!(project.ask("money.py", None, Some(Instant::now())).coverage, Coverage::Partial);
    fs::remove_dir_all(project.cache()).unwrap();
    let attempts =
        (0..).map(|n| project.ask("money.py", None, Some(Instant::now() + Duration::from_micros(50 * n))));
    let finished = attempts.into_iter().find(|facts| facts.coverage == Coverage::Complete).unwrap();
    assert_eq!(paths(&finished.importers), ["d0/user.py"]);
}

#[test]
fn a_damaged_or_unusable_cache_changes_no_answer() {
    let project = cached_project(2);
    for kept in [0, 5, 500] {
        for file in fs::read_dir(project.cache()).unwrap() {
            File::options().write(true).open(file.unwrap().path()).unwrap().set_len(kept).unwrap();
        }
        assert_eq!(paths(&project.facts("money.py").importers), ["d0/user.py"]);
    }
    fs::remove_dir_all(project.cache()).unwrap();
    fs::write(project.cache(), "a file where the directory should be").unwrap();
    assert_eq!(paths(&project.facts("money.py").importers), ["d0/user.py"]);
}

#[test]
fn concurrent_callers_each_see_their_own_change() {
    let project = &cached_project(20);
    std::thread::scope(|scope| {
        for caller in 0..4 {
            scope.spawn(move || {
                for round in 0..5 {
                    let file = format!("d{caller}/new{round}.py");
                    project.put(&file, IMPORT);
                    assert!(paths(&quickly(project).importers).contains(&&*file));
                }
            });
        }
    });
    assert_eq!(project.facts("money.py").importers.len(), 21);
}

#[test]
fn the_cache_does_not_grow_without_bound() {
    let project = Project::with([("money.py", "")]);
    fs::create_dir(project.cache()).unwrap();
    (0..300).for_each(|n| fs::write(project.cache().join(format!("{n}.index")), "").unwrap());
    project.facts("money.py");
    assert_eq!(fs::read_dir(project.cache()).unwrap().count(), 200);
}
