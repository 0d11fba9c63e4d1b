//! Huge inputs, under a cap on memory and on processor time.

use gateguard_testkit::{Call, World};
use serde_json::json;

use crate::{BINARY, launch_hook_with};

const MIB: usize = 1 << 20;

/// The cap on time has room for a debug build on a slow machine, and none for quadratic work.
fn world_with_memory(mebibytes: usize) -> World {
    let world = World::new(BINARY);
    launch_hook_with(&world, &format!("ulimit -d {}; ulimit -t 60; exec", mebibytes << 10));
    world
}

#[test]
fn an_endless_payload_is_refused_at_the_limit() {
    let reply = world_with_memory(600).sh("gateguard hook < /dev/zero");
    assert!(reply.contains("unchecked: its input is larger than 256"), "{reply}");
}

#[test]
fn an_edit_of_twelve_megabytes_is_gated_and_recorded() {
    let world = world_with_memory(400);
    let rows = |word: &str| format!("{word} = \"{}\"\n", "x".repeat(120)).repeat(12 * MIB / 128);
    let agent = world.agent();
    assert!(agent.tries(Call::write("rows.py", &rows("old"))).denied);
    agent.does(Call::write("rows.py", &format!("{}LAST = 1\n", rows("old"))));
    agent.does(Call::edit("rows.py", "LAST = 1\n", &rows("new")));
    world.accepts(World::COMMIT);
}

#[test]
fn a_megabyte_of_command_hides_nothing_at_its_end() {
    let world = world_with_memory(400);
    world.put("drafts/plan", "unsaved\n");
    let fillers = [
        "echo a; ".repeat(MIB / 8),
        format!("echo {};", "word ".repeat(MIB / 5)),
        format!("cat <<'END'\n{}END\n", "text\n".repeat(MIB / 5)),
        format!("{}true{};", "( ".repeat(MIB / 4), " )".repeat(MIB / 4)),
    ];
    for filler in fillers {
        let answer = world.agent().tries(Call::pretend_bash(&format!("{filler} rm -rf drafts")));
        assert!(answer.denied && answer.text.contains("estructive"), "{}: {answer:?}", &filler[..20]);
        assert!(answer.text.len() < 10_000);
    }
}

#[test]
fn a_transcript_larger_than_memory_still_gives_credit() {
    let world = world_with_memory(50);
    let agent = world.agent_without_events();
    let chatter = json!({"type": "assistant", "message": {"content": "x".repeat(1000)}});
    world.put(&agent.transcript, format!("{chatter}\n").repeat(100 * MIB / 1000));
    agent.prompt("Raise the tax.");
    agent.tries(Call::grep("price"));
    assert_eq!(agent.tries(Call::edit("app/price.py", "1.2", "1.25")).decision(), "credit");
}
