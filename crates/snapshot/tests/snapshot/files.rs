//! Files, symlinks and directories come back exactly, and coming back loses nothing.

use std::fs;

use gateguard_shell::Loss;
use gateguard_snapshot::{Error, Request};

use crate::*;

#[test]
fn a_directory_comes_back_with_all_that_was_in_it() {
    let world = world();
    world.sh(
        "cd app && echo key > .env && chmod 600 .env && echo x > run && chmod 4750 run && ln -s nowhere link
              mkdir -p empty/inner locked && chmod 710 empty && echo y > locked/file && chmod 555 locked
              echo z > 'a b\\c\"d' && echo w > 'two\nlines'",
    );
    assert_round_trip(&world, "chmod u+w app/locked; rm -rf app", removal(&world, &["app"]));
    world.sh("chmod u+w app/locked");
}

#[test]
#[cfg(target_os = "linux")]
fn names_need_not_be_text() {
    let world = world();
    world.sh(r#"name=$(printf 'caf\351'); mkdir $name; echo a > $name/$name; ln -s $name $name/link"#);
    assert_round_trip(
        &world,
        "git clean -fd",
        in_git(&world, GitLoss::Clean { arguments: vec!["-d".into()] }),
    );
}

#[test]
fn random_trees_come_back() {
    for seed in 0..12 {
        let (world, mut random) =
            (Setup::without_binary().without_git().build(), fastrand::Rng::with_seed(seed));
        let mut dirs = vec![world.path("app")];
        for number in 0..30 {
            let path = dirs[random.usize(..dirs.len())].join(format!("{}{number}", random.alphanumeric()));
            match random.u8(..6) {
                0 => os::symlink(&dirs[random.usize(..dirs.len())], &path).unwrap(),
                1 | 2 => {
                    fs::create_dir(&path).unwrap();
                    dirs.push(path);
                }
                _ => {
                    let size = [0, 1, 5000, 1 << 20, (1 << 20) + 7][random.usize(..5)];
                    world.put(&path, vec![random.u8(..2); size]);
                    os::set_mode(&path, random.u32(..0o1000) | 0o400).unwrap();
                }
            }
        }
        assert_round_trip(&world, "rm -rf app", removal(&world, &["app"]));
    }
}

#[test]
fn the_whole_project_comes_back_with_its_repository() {
    let world = world();
    let head = world.head();
    let snapshot = destroy(&world, "rm -rf ../project", removal(&world, &["../project"]));
    undo(&world, &snapshot);
    assert_eq!((world.head(), world.sh("git fsck && git status --porcelain")), (head, String::new()));
}

#[test]
fn what_lies_behind_a_symlink_is_saved_where_the_command_reaches_it() {
    let world = world();
    world.sh("ln -s config.toml to-file; ln -s app to-dir");
    assert_round_trip(&world, ": > to-file", removal(&world, &["to-file"]));
    assert_round_trip(&world, "rm -f to-dir/*.py", removal(&world, &["to-dir/"]));
    assert_eq!(assess_command(&world, "rm -r to-*", [removal(&world, &["to-*"])]).files, 2);
}

#[test]
fn an_unresolved_loss_insures_what_git_does_not_hold() {
    let world = world();
    world.sh("echo a >> README.md; echo b > .env; mkdir new; echo c > new/file");
    let loss = Loss::Unresolved { cwd: None };
    assert!(assess(&world, loss.clone()).describe().contains("may not be all"));
    assert_round_trip(&world, "rm -r README.md .env new", loss);
}

#[test]
fn undo_saves_what_it_overwrites() {
    let world = world();
    let snapshot = destroy(&world, "rm -r app", removal(&world, &["app"]));
    world.sh("mkdir -p app/cart.py; echo newer > app/price.py; echo inner > app/cart.py/file");
    let saved = undo(&world, &snapshot).saved.unwrap();
    assert!(world.read("app/price.py").contains("gross") && world.read("app/cart.py").contains("due"));
    assert!(undo(&world, &snapshot).saved.is_none());
    undo(&world, &saved);
    assert_eq!([world.read("app/price.py"), world.read("app/cart.py/file")], ["newer\n", "inner\n"]);
}

#[test]
fn undo_never_writes_through_a_link() {
    let world = world();
    world.sh("mkdir ../victim; echo safe > ../victim/price.py");
    let victim = picture(&world.top.join("victim"));
    let intruders = [
        "ln -s ../victim app",
        "mkdir app; ln -s ../../victim/price.py app",
        "mkdir app; ln ../victim/price.py app",
    ];
    for (intruder, operand) in
        intruders.iter().flat_map(|intruder| [(intruder, "app"), (intruder, "app/price.py")])
    {
        let snapshot = destroy(&world, "rm -r app", removal(&world, &[operand]));
        world.sh(intruder);
        undo(&world, &snapshot);
        assert_eq!(picture(&world.top.join("victim")), victim, "{intruder}");
        assert!(world.read("app/price.py").contains("gross"));
    }
}

#[test]
fn a_link_outside_the_project_is_left_alone_and_the_files_can_go_elsewhere() {
    let world = world();
    world.put("../notes/plan.txt", "plan");
    let snapshot = destroy(&world, "rm -r ../notes; ln -s home ../notes", removal(&world, &["../notes/*"]));
    let undone = store(&world).undo(&snapshot.id, &Request::default()).unwrap();
    assert!(undone.problems[0].to_string().contains("--to") && !world.home.join("plan.txt").exists());

    let elsewhere = Request { to: Some(world.path("rescued")), ..Request::default() };
    let restored = store(&world).undo(&snapshot.id, &elsewhere).unwrap().restored;
    assert!(restored[0].starts_with(world.path("rescued/outside")) && world.read(&restored[0]) == "plan");
}

#[test]
fn paths_narrow_an_undo_and_a_rehearsal_changes_nothing() {
    let world = world();
    let snapshot = destroy(&world, "rm -r app", removal(&world, &["app"]));
    let only = |path, dry_run| {
        store(&world).undo(&snapshot.id, &Request { paths: vec![world.path(path)], to: None, dry_run })
    };
    assert_eq!(only("app", true).unwrap().restored.len(), 4);
    assert!(!world.path("app").exists());
    only("app/cart.py", false).unwrap();
    assert_eq!(world.sh("ls app"), "cart.py\n");
    assert!(matches!(only("app/cart", false), Err(Error::NotHeld(_))));
}
