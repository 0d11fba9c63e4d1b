//! `gateguard facts`, on real repositories.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use gateguard_testkit::{Setup, World};
use serde_json::json;

fn setup() -> Setup {
    Setup::new(env!("CARGO_BIN_EXE_gateguard")).without_init()
}

fn world() -> World {
    setup().build()
}

#[test]
fn json_lists_importers_with_their_lines() {
    let facts = world().json("facts app/price.py --json");
    let importers = json!([{"path": "app/cart.py", "line": 1}, {"path": "tests/test_price.py", "line": 1}]);
    assert_eq!(facts["importers"], importers);
    assert_eq!(facts["tests"], json!([importers[1]]));
    assert_eq!(facts["coverage"], "complete");
}

#[test]
fn paths_are_the_projects_from_any_directory() {
    let shown = world().sh("cd app && gateguard facts price.py");
    assert!(
        shown.contains("  tests/test_price.py:1\n") && shown.contains("gross: used in app/cart.py:5"),
        "{shown}"
    );
}

#[test]
fn it_works_outside_a_repository() {
    let facts = setup().without_git().build().json("facts app/price.py --json");
    assert_eq!(facts["importers"][0]["path"], "app/cart.py");
}

#[test]
fn a_worktree_inside_the_project_is_a_world_of_its_own() {
    let world = world();
    world.sh("git worktree add -q trees/one");
    let importers = |file: &str| world.json(&format!("facts {file} --json"))["importers"].clone();
    assert_eq!(importers("app/price.py").as_array().unwrap().len(), 2);
    assert_eq!(importers("trees/one/app/price.py")[0]["path"], "trees/one/app/cart.py");
}

#[test]
fn a_sensitive_file_has_no_shape_under_any_name() {
    let world = setup().file("secrets.json", r#"{"name": 1}"#).file("plain.json", r#"{"name": 1}"#).build();
    world.sh("ln -s secrets.json alias.json && ln -s plain.json credentials.json");
    for file in ["secrets.json", "alias.json", "credentials.json"] {
        assert_eq!(world.json(&format!("facts {file} --json"))["data"], json!([]), "{file}");
    }
    assert_eq!(world.json("facts plain.json --json")["data"][0]["shape"]["fields"][0]["name"], "name");
}

#[test]
fn a_file_name_cannot_steer_the_terminal() {
    let shown =
        setup().file("a\x1b[2J\nb.py", "import app.limits\n").build().sh("gateguard facts app/limits.py");
    assert!(shown.contains("  a[2J b.py:1\n"), "{shown:?}");
}

#[test]
fn a_directory_is_refused_and_a_missing_file_is_pointed_out() {
    let world = world();
    assert!(
        world.sh("gateguard facts app 2>&1; echo $?").ends_with("app is a directory; name one file\n2\n")
    );
    let shown = world.sh("gateguard facts prices.py 2>&1");
    assert!(shown.contains("doesn't exist") && shown.contains("  app/price.py\n"), "{shown}");
}

#[test]
fn the_cache_is_private() {
    let world = world();
    world.sh("GATEGUARD_STATE_DIR=$PWD/out/state gateguard facts app/price.py");
    let cache = world.path("out/state/facts");
    let index = cache.read_dir().unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        [cache, index].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );
}
