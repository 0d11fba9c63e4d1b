//! Many sessions writing at once, while commits go on.

use std::collections::BTreeSet;
use std::thread;

use gateguard_testkit::{Call, World};

use crate::{BINARY, assert_whole};

const WRITERS: usize = 32;
const WRITES: usize = 4;

fn name(writer: usize) -> String {
    format!("writer{writer}.py")
}

/// Each edit builds on the one before, so a single lost record leaves the file ungoverned.
fn write(world: &World, writer: usize) {
    let agent = world.agent();
    agent.does(Call::write(&name(writer), "COUNT = 1\n"));
    for count in 1..WRITES {
        let answer = agent.does(Call::edit(&name(writer), &count.to_string(), &(count + 1).to_string()));
        assert_eq!(answer.notice, "");
    }
}

#[test]
fn concurrent_writers_lose_no_record_while_commits_go_on() {
    let world = &World::new(BINARY);
    thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(move || write(world, writer))).collect();
        while !writers.iter().all(|writer| writer.is_finished()) {
            // A write that is on disk and not yet recorded may stop a commit. Nothing else may.
            let ran = world.try_sh("git add -A && git commit -q --allow-empty -m Change");
            let causes = ["No registered producer made", "short read while indexing"];
            assert!(ran.ok() || causes.iter().any(|cause| ran.stderr.contains(cause)), "{ran:?}");
        }
    });
    world.accepts("git add -A && git commit -q --allow-empty -m Last");
    assert_whole(world);
    world.sh("gateguard status");

    let log = world.json("log --json --limit 0");
    let steps = log["records"].as_array().unwrap().iter().map(|record| &record["fact"]["step"]);
    let calls: BTreeSet<_> = steps.filter_map(|step| step["call"]["id"].as_str()).collect();
    assert_eq!(calls.len(), WRITERS * WRITES);
    assert_eq!(
        world.sh("git grep -h COUNT HEAD -- 'writer*'"),
        format!("COUNT = {WRITES}\n").repeat(WRITERS)
    );
}
