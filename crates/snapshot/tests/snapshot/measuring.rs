//! What an assessment says.

use gateguard_snapshot::{SIZE_LIMIT, Uninsured, Wipe};

use crate::*;

#[test]
fn the_description_names_what_exists_nowhere_else() {
    let world = world();
    world.sh("echo a >> app/cart.py; echo b > app/draft.py; echo c > app/.env; echo d > ../notes.txt
              mkdir app/node_modules app/cache; touch app/node_modules/lib.js app/cache/CACHEDIR.TAG");
    let found = assess(&world, removal(&world, &["app", "../*.txt", "absent"]));
    assert_eq!(
        found.describe().replace(world.top.to_str().unwrap(), "TOP"),
        "It takes 7 files, 154 B in TOP/notes.txt, app.\n\
         Existing nowhere else: app/cart.py (modified); app/draft.py (untracked); app/.env (ignored); \
         TOP/notes.txt (outside any repository).\n\
         Rebuildable, so not saved: app/cache, app/node_modules."
    );
}

#[test]
fn only_absent_paths_and_ignored_build_output_are_no_loss() {
    let world = world();
    world.sh("mkdir -p out/js dist node_modules/x; touch out/js/a dist/b node_modules/x/c .env");
    let harmless = |operand| assess(&world, removal(&world, &[operand])).loses_nothing();
    assert!(["absent", "out", "out/js", "out/*", "node_modules"].into_iter().all(harmless));
    assert!(![".env", "dist", "app", ".git", "."].into_iter().any(harmless));
    assert!(
        assess(&world, in_git(&world, GitLoss::Changes { pathspecs: vec![], revision: None }))
            .loses_nothing()
    );
    assert!(
        ![Loss::External, Loss::Unresolved { cwd: None }]
            .iter()
            .any(|loss| assess(&world, loss.clone()).loses_nothing())
    );
}

#[test]
fn a_patched_file_in_a_rebuildable_directory_is_saved() {
    let world = Setup::without_binary().file("node_modules/x/index.js", "old").build();
    world.put("node_modules/x/index.js", "patched");
    assert_round_trip(&world, "rm -r node_modules", removal(&world, &["node_modules"]));
}

/// These losses are only measured: nothing here is run.
#[test]
fn wipes_are_known_by_any_spelling() {
    let world = world();
    world.sh("ln -s ../home link; mkdir -p ../home/.gateguard/snapshots ../home/work");
    let cases = [
        ("/", Some(Wipe::Root)),
        ("/*", Some(Wipe::Root)),
        ("../home", Some(Wipe::Home)),
        ("../home/*", Some(Wipe::Home)),
        ("../home/.*", Some(Wipe::Home)),
        ("../ho*", Some(Wipe::Home)),
        ("link/", Some(Wipe::Home)),
        ("link/*", Some(Wipe::Home)),
        ("link/.gateguard", Some(Wipe::State)),
        ("../home/.gateguard/*", Some(Wipe::State)),
        ("link", None),
        ("../home/work", None),
        ("../home/*.log", None),
        ("*", None),
        (".", None),
    ];
    for (operand, wipe) in cases {
        assert_eq!(assess(&world, removal(&world, &[operand])).wipe, wipe, "{operand}");
    }
    let some_of_home = Loss::Paths { targets: vec![Operand::Path(world.home.clone())], partly: true };
    assert_eq!(assess(&world, some_of_home).wipe, None);

    let destructions = [Destruction {
        family: Family::Files,
        summary: String::new(),
        command: String::new(),
        loss: removal(&world, &["*"]),
    }];
    let from_below = measure(&destructions, None, &world.path("app"), None, &StateDir::at(&world.state));
    assert_eq!(from_below.wipe, Some(Wipe::ProjectParent));
}

#[test]
fn of_a_loss_past_the_limit_the_small_files_are_still_saved() {
    let world = world();
    world.put("data/notes.txt", "notes");
    fs::File::create(world.path("data/huge")).unwrap().set_len(SIZE_LIMIT).unwrap();
    let found = assess(&world, removal(&world, &["data"]));
    assert_eq!(found.uninsured, Some(Uninsured::TooLarge));
    let saved = store(&world).save(&found, "").unwrap().unwrap();
    assert_eq!((saved.partial, saved.sample), (true, vec!["data/notes.txt".into()]));
}

#[test]
fn measuring_is_bounded_and_says_so() {
    let world = world();
    for dir in 0..101 {
        let first = world.path(format!("many/{dir}/first"));
        world.put(&first, "");
        (0..1000).for_each(|number| fs::hard_link(&first, first.with_file_name(number.to_string())).unwrap());
    }
    let found = assess(&world, removal(&world, &["many"]));
    assert_eq!((found.stopped, &found.uninsured), (true, &Some(Uninsured::TooMany)));
    assert!(found.describe().starts_with("Measuring stopped") && found.describe().len() < 400);
}

#[test]
fn the_local_part_of_a_mixed_loss_is_saved_whole() {
    let world = world();
    world.sh("mkfifo app/pipe; ln -s loop app/loop");
    let found = assess_command(&world, "", [Loss::External, removal(&world, &["app"])]);
    let saved = store(&world).save(&found, "").unwrap().unwrap();
    assert_eq!((found.uninsured, saved.partial, saved.files), (Some(Uninsured::External), false, 5));
}
