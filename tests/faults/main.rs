//! What survives killed processes, crowds, broken storage, huge inputs and upgrades.
#![cfg(unix)]

mod compatibility;
mod crowds;
mod kills;
#[cfg(target_os = "linux")] // Elsewhere a limit on memory is not enforced.
mod limits;
mod storage;

use std::collections::BTreeSet;
use std::path::PathBuf;

use gateguard_host::text;
use gateguard_testkit::World;

const BINARY: &str = env!("CARGO_BIN_EXE_gateguard");

/// What the state directory holds for the project.
fn store(world: &World) -> PathBuf {
    world.state.join("repositories").join(world.sh("git config gateguard.id").trim())
}

/// The changed paths that `status` calls governed, and those that it doesn't.
fn standings(world: &World) -> [BTreeSet<String>; 2] {
    let status = world.json("status --json");
    ["governed", "ungoverned"].map(|standing| {
        let changes = status["changes"].as_array().unwrap().iter();
        changes
            .filter(|change| change["standing"] == standing)
            .map(|change| change["path"].as_str().unwrap().to_owned())
            .collect()
    })
}

#[track_caller]
fn assert_whole(world: &World) {
    world.sh("gateguard log --verify");
    assert_eq!(world.sh("find .git -name '*.lock'"), "");
}

/// From now on the agent's hook starts as the shell words `launcher` followed by the binary.
fn launch_hook_with(world: &World, launcher: &str) {
    let script = format!("#!/bin/sh\n{launcher} {} \"$@\"\n", text::shell_word(BINARY));
    // A child writes it: a file that this process had open could still be busy when it is run.
    world.put(world.top.join("launcher"), script);
    world.sh("rm ../bin/gateguard && cp ../launcher ../bin/gateguard && chmod +x ../bin/gateguard");
}
