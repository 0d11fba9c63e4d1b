//! `format-1/` is a repository and its state as the first format stored them. Every version must open it, so it
//! is never regenerated: a new format gets a directory of its own.

use std::collections::BTreeSet;

use gateguard_testkit::{Call, Setup, World};
use serde_json::json;

use crate::{BINARY, assert_whole, standings, store};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults/format-1");

fn world() -> World {
    let setup = Setup::new(BINARY).empty().without_history().without_init().git_init("--template=");
    let world = setup.env("FIXTURE", FIXTURE).build();
    world.sh(r#"git pull -q "$FIXTURE/project.bundle" main && git config gateguard.id 0123456789abcdef"#);
    world.sh(&format!(r#"mkdir -p ~/.gateguard/repositories && cp -R "$FIXTURE" {:?}"#, store(&world)));
    world.put(".git/info/exclude", "# Added by GateGuard\n/.claude/settings.local.json\n");
    world.put("pending.txt", "pending\n");
    world.put("unexplained.txt", "unexplained\n");
    world
}

#[test]
fn its_records_verify_and_keep_their_meaning() {
    let world = world();
    assert_eq!(world.json("log --verify --json"), json!({"whole": true, "records": 67, "problem": null}));
    let log = world.sh("TZ=UTC gateguard log --limit 0");
    let lines = [
        "0  2027-01-02 19:20:40  the ledger starts, in format 1",
        "the policy and git's settings were approved",
        "1 commit trusted: the baseline",
        "1 commit trusted: arrived from a remote",
        "a.txt  b2f931a673 → 6e9b8a48a1 by agent-edit (predicted), gate pass-checked, session session-1, call call-2",
        "copy.txt  nothing → 6178079822 by agent-shell (declared), from b.txt",
        "after searching \"grep -rn a.txt .\"",
        "new.txt  nothing → 3367afdbbf by agent-shell (moved), carried over",
        "new.txt  seen as 3367afdbbf, with no step",
        "stamp.txt  nothing → 085de1558a by stamp (observed)",
        "loud.up  in commit 34d6f3b7d1: agent-edit (predicted), upper (replayed); records 17",
        "a.txt  in commit 1418df55c5: git (merged)",
        "commit 74576b4c12 rejected for stray.txt",
        "commit 424d165a4f left unaccepted for slipped.txt",
        "commit 424d165a4f adopted by a person",
        "commit 424d165a4f accepted as a person's",
        "commit 4ad971363d accepted after it landed",
        "commit 640c20813f failed, and let through by `mode: warn`",
    ];
    for line in lines {
        assert!(log.contains(line), "{line}\nis not in\n{log}");
    }
}

#[test]
fn its_history_steps_and_policy_still_hold() {
    let world = world();
    let status = world.json("status --json");
    assert_eq!([&status["unaccepted"], &status["unapproved"]], [&json!([]); 2]);
    assert_eq!(status["mode"], "enforce");
    assert_eq!(
        standings(&world),
        ["pending.txt", "unexplained.txt"].map(|path| BTreeSet::from([path.into()]))
    );

    world.sh("gateguard init");
    world.rejects("unexplained.txt", World::COMMIT);
    world.sh("git rm -qf unexplained.txt");
    world.agent().does(Call::write("loud.up", "formatted\n"));
    world.put("loud.up", "FORMATTED\n");
    world.accepts(World::COMMIT);
    assert_whole(&world);
}
