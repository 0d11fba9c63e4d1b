//! Real commands destroy real files in a throwaway world; the snapshot must bring them back.
#![cfg(unix)]

mod files;
mod git;
mod measuring;
mod store;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gateguard_git::Repo;
use gateguard_host::{StateDir, os};
use gateguard_shell::{Destruction, Family, GitLoss, Loss, Operand};
use gateguard_snapshot::{Assessment, Request, Snapshot, Store, Undone, measure};
use gateguard_testkit::{Setup, World};

fn world() -> World {
    Setup::without_binary().build()
}

fn store(world: &World) -> Store {
    Store::new(&StateDir::at(&world.state), &world.root)
}

fn removal(world: &World, operands: &[&str]) -> Loss {
    let operand = |name: &&str| match world.path(name) {
        glob if name.contains('*') => Operand::Glob(glob.to_string_lossy().into()),
        path => Operand::Path(path),
    };
    Loss::Paths { targets: operands.iter().map(operand).collect(), partly: false }
}

fn in_git(world: &World, what: GitLoss) -> Loss {
    Loss::Git { dir: world.root.clone(), what }
}

fn assess_command(world: &World, command: &str, losses: impl IntoIterator<Item = Loss>) -> Assessment {
    let destruction =
        |loss| Destruction { family: Family::Files, summary: String::new(), command: command.into(), loss };
    let destructions: Vec<_> = losses.into_iter().map(destruction).collect();
    measure(
        &destructions,
        Repo::at(&world.root).as_ref(),
        &world.root,
        Some(&world.home),
        &StateDir::at(&world.state),
    )
}

fn assess(world: &World, loss: Loss) -> Assessment {
    assess_command(world, "", [loss])
}

/// Saves the loss, then really runs the command.
fn destroy(world: &World, command: &str, loss: Loss) -> Snapshot {
    let assessment = assess_command(world, command, [loss]);
    assert_eq!((&assessment.wipe, &assessment.uninsured), (&None, &None));
    let snapshot = store(world).save(&assessment, command).unwrap().expect("something to save");
    world.sh(command);
    snapshot
}

fn undo(world: &World, snapshot: &Snapshot) -> Undone {
    let undone = store(world).undo(&snapshot.id, &Request::default()).unwrap();
    assert!(undone.problems.is_empty(), "{:?}", undone.problems);
    undone
}

/// Every path below `top`, `.git` aside, with its mode and its content or link text.
fn picture(top: &Path) -> BTreeMap<PathBuf, (u32, String)> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(top).into_iter().flatten().flatten().filter(|entry| entry.file_name() != ".git")
    {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        let content = match fs::read_link(&path) {
            Ok(to) => format!("-> {to:?}"),
            Err(_) if metadata.is_dir() => {
                found.extend(picture(&path));
                "directory".into()
            }
            Err(_) => blake3::hash(&fs::read(&path).unwrap()).to_string(),
        };
        found.insert(path, (os::mode(&metadata), content));
    }
    found
}

/// Asserts that `command` changes the files or git's view of them, and that `undo` reverses all of it.
#[track_caller]
fn assert_round_trip(world: &World, command: &str, loss: Loss) {
    let git = "git for-each-ref; git stash list --format='%H %gs'; git ls-files --stage; git rev-parse HEAD";
    let state = || (picture(&world.root), world.try_sh(git).stdout);
    let before = state();
    let snapshot = destroy(world, command, loss);
    assert_ne!(state(), before, "`{command}` destroyed nothing");
    undo(world, &snapshot);
    assert_eq!(state(), before);
}
