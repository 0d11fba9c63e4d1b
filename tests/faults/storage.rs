//! With its storage or its program broken, the gate lets calls through and says so, and the boundary rejects.

use std::path::Path;
use std::{env, fs};

use gateguard_testkit::{Call, Setup, World};

use crate::{BINARY, assert_whole, launch_hook_with, standings, store};

/// Small enough that git's own files stay under the limit of [`FULL_DISK`].
fn world_with_a_governed_change(binary: impl AsRef<Path>) -> World {
    let world = Setup::new(binary.as_ref()).empty().file("one.py", "ONE = 0\n").build();
    world.agent().does(Call::edit("one.py", "0", "1"));
    world
}

/// A new session's first write, which the gate would deny if it could remember having done so.
#[track_caller]
fn assert_passes_with_notice(world: &World, notice: &str) {
    let answer = world.agent().tries(Call::write("two.py", "TWO = 2\n"));
    assert!(!answer.denied && answer.notice.contains(notice), "{answer:?}");
}

/// No file may grow past two blocks, which the ledger already has.
const FULL_DISK: &str = "trap '' XFSZ; ulimit -f 2;";

#[test]
fn a_full_disk_stops_commits_until_there_is_room() {
    let world = world_with_a_governed_change(BINARY);
    world.rejects("free some space", &format!("{FULL_DISK} {}", World::COMMIT));
    launch_hook_with(&world, "trap '' XFSZ; ulimit -f 0; exec");
    assert_passes_with_notice(&world, "GateGuard");

    launch_hook_with(&world, "exec");
    assert_whole(&world);
    world.rejects("two.py", World::COMMIT);
    world.agent().does(Call::write("two.py", "TWO = 2\n"));
    world.accepts(World::COMMIT);
}

#[test]
fn a_record_that_only_half_fits_harms_no_other() {
    let world = world_with_a_governed_change(BINARY);
    let ledger = store(&world).join("ledger.jsonl");
    let limit = fs::metadata(&ledger).unwrap().len() + 100;
    let limited = format!(
        "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); \
         os.execv(sys.argv[1], sys.argv[1:])"
    );
    let agent = world.agent();
    let fill = || launch_hook_with(&world, &format!("trap '' XFSZ; exec python3 -c '{limited}'"));
    agent.does(Call::write("two.py", "TWO = 2\n").then(fill));
    launch_hook_with(&world, "exec");
    assert_eq!(fs::metadata(&ledger).unwrap().len(), limit);

    assert_whole(&world);
    assert_eq!(standings(&world), [["one.py".into()].into(), ["two.py".into()].into()]);
    agent.does(Call::write("two.py", "TWO = 2\n"));
    world.accepts(World::COMMIT);
    assert_whole(&world);
}

#[test]
fn a_read_only_state_directory_still_tells_governed_from_ungoverned() {
    let world = world_with_a_governed_change(BINARY);
    // Root heeds permissions only once it has given up the right to override them.
    let bound = if world.sh("id -u") == "0\n" { "setpriv --bounding-set -dac_override" } else { "" };
    let commit = format!("git add -A && {bound} git commit -qm Change");
    launch_hook_with(&world, &format!("exec {bound}"));
    world.sh("chmod -R a-w ~/.gateguard");
    assert_passes_with_notice(&world, "Mend its permissions");
    world.rejects("two.py", &commit);
    world.sh("git rm -qf two.py");
    world.accepts(&commit);

    world.sh("chmod -R u+w ~/.gateguard");
    world.agent().does(Call::write("two.py", "TWO = 2\n"));
    world.accepts(&commit);
    assert_whole(&world);
}

#[test]
fn a_broken_ledger_rejects_until_a_person_starts_a_new_one() {
    let damages = [
        "sed '$s/one.py/two.py/' ledger.jsonl > new && mv new ledger.jsonl",
        "sed '3s/true/false/' ledger.jsonl > new && mv new ledger.jsonl",
        "sed 4d ledger.jsonl > new && mv new ledger.jsonl",
        "echo garbage >> ledger.jsonl",
        ": > ledger.jsonl",
        "rm ledger.jsonl",
        "rm -r approvals approved.json",
        "rm -r ../../repositories",
    ];
    for damage in damages {
        println!("after `{damage}`");
        let world = world_with_a_governed_change(BINARY);
        assert!(
            world.command("sh").args(["-c", damage]).current_dir(store(&world)).status().unwrap().success()
        );
        assert_eq!(world.json("log --verify --json")["whole"], false);
        world.rejects("gateguard init --rebaseline", World::COMMIT);
        let agent = world.agent();
        let told = [agent.does(Call::write("two.py", "TWO = 2\n")).notice, agent.stop().notice].concat();
        assert!(told.contains("--rebaseline"), "{told}");

        assert!(!world.try_sh("gateguard init --rebaseline --yes").ok(), "that is for a person");
        world.try_sh("gateguard init");
        world.rejects("gateguard init --rebaseline", World::COMMIT);
        let repair = world.person("gateguard init --rebaseline", "y");
        assert!(repair.ok(), "{repair:?}");
        // A new ledger trusts the commits, and no uncommitted file.
        world.rejects("one.py", World::COMMIT);
        assert!(world.person("gateguard adopt", "y").ok());
        world.accepts(World::COMMIT);
        assert_whole(&world);
        world.put("one.py", "stray\n");
        world.rejects("one.py", World::COMMIT);
    }
}

#[test]
fn a_missing_program_rejects_commits_and_denies_no_call() {
    let installed = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = installed.path().join("gateguard");
    fs::hard_link(BINARY, &program).unwrap();
    let mut world = world_with_a_governed_change(&program);
    fs::remove_file(&program).unwrap();
    let others = env::split_paths(&world.env["PATH"]).filter(|dir| !dir.join("gateguard").exists());
    world.env.insert("PATH".into(), env::join_paths(others).unwrap());

    let settings: serde_json::Value =
        serde_json::from_str(&world.read(".claude/settings.local.json")).unwrap();
    let handler = &settings["hooks"]["PreToolUse"][0]["hooks"][0];
    let hook = world.try_sh(handler["command"].as_str().unwrap());
    // A client takes only 2 for a denial, and shows any other failure to the person.
    assert!(![0, 2].contains(&hook.code) && hook.stderr.contains("gateguard"), "{hook:?}");
    world.rejects("Install it again", World::COMMIT);

    launch_hook_with(&world, "exec");
    world.sh("gateguard init");
    world.accepts(World::COMMIT);
}
