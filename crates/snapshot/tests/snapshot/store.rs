//! Saving before plain overwrites, and the store's own promises.

use std::time::{Duration, SystemTime};

use crate::*;

fn saves(world: &World, path: &str) -> bool {
    store(world).save_overwritten(&[world.path(path)], "overwrite").unwrap().is_some()
}

fn stored(world: &World, snapshot: &Snapshot) -> PathBuf {
    world.state.join("snapshots").join(&snapshot.id)
}

#[test]
fn an_overwrite_saves_only_what_git_does_not_hold() {
    for (format, version) in [("sha1", 2), ("sha1", 4), ("sha256", 2)] {
        let many = (0..1500).map(|number| (format!("lib/module{number}.txt"), "same"));
        let setup = Setup::without_binary().files(many).git_init(&format!("--object-format={format}"));
        let world = setup.before("ln -s config.toml link").build();
        world.sh(&format!("cp config.toml .env; echo 'MAX_ITEMS = 11' > app/limits.py; git update-index --index-version {version}"));
        let held = ["README.md", "lib/module700.txt", "tests/test_price.py", "link", "absent", "app"];
        assert!(!held.iter().any(|path| saves(&world, path)), "{format} {version}");
        assert!([".env", "app/limits.py"].iter().all(|path| saves(&world, path)), "{format} {version}");
    }
}

#[test]
fn snapshots_are_private_and_repeats_take_no_room() {
    let world = world();
    world.sh("mkdir data; head -c 3000000 /dev/urandom > data/a; cp data/a data/b; echo key > .env");
    let save = |path| store(&world).save_paths(&[world.path(path)], "save").unwrap().unwrap();
    let (large, small) = (save("data"), save(".env"));
    assert!(stored(&world, &large).metadata().unwrap().len() < 3_010_000);
    let ids = || store(&world).list().unwrap().into_iter().map(|snapshot| snapshot.id).collect::<Vec<_>>();
    assert_eq!([save("data").id, small.id.clone()], *ids());
    assert_eq!([save(".env").id, large.id], *ids());
    let mode = |path: &Path| os::mode(&path.metadata().unwrap());
    assert_eq!(
        [&world.state, &world.state.join("snapshots"), &stored(&world, &small)].map(|path| mode(path)),
        [0o700, 0o700, 0o600]
    );
}

#[test]
fn each_project_lists_its_own() {
    let world = world();
    world.sh("echo key > .env; git init -q ../other");
    let of = |project| Store::new(&StateDir::at(&world.state), &world.path(project));
    for project in ["app", "../other", ".."] {
        of(project).save_paths(&[world.path(".env")], project).unwrap();
    }
    let labels =
        |project| of(project).list().unwrap().into_iter().map(|snapshot| snapshot.label).collect::<Vec<_>>();
    assert_eq!(labels("."), ["..", "../other", "app"]);
    assert_eq!(labels("../other"), ["../other"]);
    assert_eq!(labels("../home"), [".."]);
}

#[test]
fn concurrent_saves_all_survive() {
    let world = world();
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let world = &world;
            scope.spawn(move || {
                for round in 0..20 {
                    world.put(format!("{writer}.log"), round.to_string());
                    assert!(saves(world, &format!("{writer}.log")));
                }
            });
        }
    });
    assert_eq!(store(&world).list().unwrap().len(), 160);
}

#[test]
fn expired_snapshots_and_abandoned_halves_are_pruned() {
    let world = world();
    let old = destroy(&world, "rm -r app", removal(&world, &["app"]));
    let half = world.state.join("snapshots/.gateguard-half");
    world.put(&half, "half");
    for path in [&stored(&world, &old), &half] {
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(31 * 86_400))
            .unwrap();
    }
    let new = destroy(&world, "rm -r tests", removal(&world, &["tests"]));
    assert_eq!(world.sh("ls -A ~/.gateguard/snapshots").trim(), new.id);
}

#[test]
fn damage_anywhere_never_restores_wrong_bytes() {
    let world = world();
    let snapshot = destroy(&world, "rm config.toml", removal(&world, &["config.toml"]));
    let whole = fs::read(stored(&world, &snapshot)).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped[..], &whole[..at]] {
            world.put(stored(&world, &snapshot), damaged);
            let outcome = store(&world).undo(&snapshot.id, &Request::default());
            assert!(
                !outcome.is_ok_and(|undone| undone.problems.is_empty())
                    && !world.path("config.toml").exists()
            );
        }
    }
}

#[test]
fn the_first_format_still_opens() {
    let world = world();
    world.sh(&format!(
        "mkdir ~/.gateguard; cp -r '{}/tests/format-1' ~/.gateguard/snapshots",
        env!("CARGO_MANIFEST_DIR")
    ));
    let [snapshot] = &store(&world).list_all().unwrap()[..] else { panic!("one snapshot") };
    assert_eq!(snapshot.sample, ["refs/heads/topic", "notes/link", "notes/plan.txt"]);
    store(&world).undo(&snapshot.id, &Request { to: Some(world.path("old")), ..Request::default() }).unwrap();
    assert_eq!(
        world.sh("cd old/notes; cat link; ls -l plan.txt | cut -c1-10; ls -d empty"),
        "plan\n-rwxr-x---\nempty\n"
    );
}
