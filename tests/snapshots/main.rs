//! `gateguard snapshots` and `gateguard undo`, alone and after the gate.
#![cfg(unix)]

mod gated;

use gateguard_host::StateDir;
use gateguard_snapshot::Store;
use gateguard_testkit::{Setup, World};

fn world() -> World {
    Setup::new(env!("CARGO_BIN_EXE_gateguard")).without_init().build()
}

/// Saves `path`, deletes it, and returns the snapshot's id.
fn lose(world: &World, path: &str) -> String {
    let command = format!("rm -r {path}");
    let store = Store::new(&StateDir::at(&world.state), &world.root);
    let snapshot = store.save_paths(&[world.path(path)], &command).unwrap().unwrap();
    world.sh(&command);
    snapshot.id
}

#[test]
fn the_listing_is_newest_first_and_of_this_project() {
    let world = world();
    assert!(world.sh("gateguard snapshots").contains("no snapshots"));
    let (first, second) = (lose(&world, "tests"), lose(&world, "README.md"));
    let listed = &world.json("snapshots --json")["snapshots"];
    assert_eq!([&listed[0]["id"], &listed[1]["id"], &listed[1]["label"]], [&second, &first, "rm -r tests"]);
    assert!(world.sh("cd app && gateguard snapshots").contains("tests/test_price.py"));
    assert!(!world.sh("cd && gateguard snapshots").contains(&first));
    assert!(world.sh("cd && gateguard snapshots --all").contains(&first));
}

#[test]
fn undo_takes_the_latest_an_id_or_paths() {
    let world = world();
    let id = lose(&world, "app");
    lose(&world, "README.md");
    lose(&world, "config.toml");
    let restored_by = |command: &str| {
        let report: serde_json::Value =
            serde_json::from_str(&world.sh(&format!("{command} --json"))).unwrap();
        report["restored"].to_string().replace(world.root.to_str().unwrap(), "")
    };
    assert_eq!(restored_by("cd tests && gateguard undo"), r#"["/config.toml"]"#);
    assert_eq!(restored_by("cd tests && gateguard undo ../README.md"), r#"["/README.md"]"#);
    assert_eq!(restored_by(&format!("gateguard undo {} app/cart.py", &id[..6])), r#"["/app/cart.py"]"#);
    assert!(world.sh(&format!("cd && gateguard undo {id}")).contains("1 file needed no change"));
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn a_second_undo_reverses_the_first() {
    let world = world();
    lose(&world, "README.md");
    world.put("README.md", "newer");
    assert!(world.sh("gateguard undo").contains("What was overwritten is saved"));
    assert!(world.read("README.md").starts_with("# Sample"));
    world.sh("gateguard undo");
    assert_eq!(world.read("README.md"), "newer");
}

#[test]
fn what_cannot_be_undone_is_an_error() {
    let world = world();
    let assert_fails = |arguments: &str, complaint: &str| {
        let ran = world.try_sh(&format!("gateguard undo {arguments}"));
        assert!(ran.code == 2 && ran.stderr.contains(complaint), "{arguments}: {ran:?}");
    };
    assert_fails("", "no snapshots");
    let id = lose(&world, "app");
    assert_fails("0123456789abcdef", "there is no snapshot");
    assert_fails("README.md", "holds nothing at");
    world.put(world.state.join("snapshots").join(&id), "gateguard snapshot 2\n of the future");
    assert_fails(&id, "newer GateGuard");
    assert_fails("", "newer GateGuard");
}
