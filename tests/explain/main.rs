//! `gateguard explain`, as a process.
#![cfg(unix)]

use gateguard_testkit::{Ran, Setup, World};
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_gateguard");

fn world() -> World {
    Setup::new(BINARY).without_init().without_git().build()
}

#[test]
fn it_reports_a_destructive_command_and_runs_nothing() {
    let world = world();
    let found = world.json("explain --json -- 'rm -rf tests'");
    assert_eq!((&found["destructive"], &found["read_only"]), (&json!(true), &json!(false)));
    assert_eq!(found["writes"], json!(["tests/test_price.py"]));
    assert!(found["why"][0].as_str().unwrap().contains("rm -rf tests"));
    assert!(world.path("tests/test_price.py").exists());
}

#[test]
fn writes_are_relative_to_the_working_directory_when_inside_it() {
    let world = world();
    let printed = world.sh("cd app && gateguard explain --json -- 'sed -i s/a/b/ c*.py ../README.md *.rs'");
    let found: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(found["writes"], json!(["cart.py", world.path("README.md"), "*.rs"]));
}

#[test]
fn the_shell_decides_what_a_word_means() {
    let world = world();
    assert_eq!(world.json("explain --json --shell powershell -- 'ri app -r'")["destructive"], true);
    assert_eq!(world.json("explain --json -- 'ri app -r'")["destructive"], false);
}

#[test]
fn the_first_line_is_the_verdict() {
    let world = world();
    for (command, verdict) in [
        ("ls -la", "read-only"),
        ("make", "routine"),
        ("touch a", "writes files"),
        ("git reset --hard", "destructive"),
        ("'echo ('", "not understood"),
        ("echo 'a; rm -rf b'", "read-only"),
    ] {
        assert_eq!(world.sh(&format!("gateguard explain -- {command}")).lines().next(), Some(verdict));
    }
}

#[test]
fn a_command_too_long_for_an_argument_comes_on_stdin() {
    let command = format!("echo {}; rm -r 'a\x1b[2Jb'", "x".repeat(1 << 20));
    let ran = Ran::of(world().command(BINARY).args(["explain", "-"]), command);
    assert!(ran.stdout.starts_with("destructive") && !ran.stdout.contains('\x1b'), "{ran:?}");
}
