//! Batches, repeated deliveries, concurrency, expiry and damage.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, SystemTime};

use gateguard_testkit::{Call, World};
use serde_json::json;

use crate::*;

fn session_files(world: &World) -> Vec<PathBuf> {
    fs::read_dir(world.state.join("sessions")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn let_pass(world: &World, minutes: u64) {
    for path in session_files(world) {
        File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(60 * minutes))
            .unwrap();
    }
}

#[test]
fn a_denied_files_other_edits_wait_for_the_next_batch() {
    let world = setup().build();
    let agent = world.agent();
    agent.does(relimit());
    let batch = || [reprice(), Call::edit("app/price.py", "tax included", "x").failing(), relimit()];
    let answers = agent.batch(batch());
    assert_eq!(words(&answers), "deny held pass-checked");
    assert!(answers[1].denied && !answers[1].text.contains('\n'));
    assert_eq!(words(&agent.batch(batch())), "pass-checked pass-checked pass-checked");
}

#[test]
fn a_batch_also_ends_when_a_denied_call_comes_again_but_not_with_a_subagents() {
    let world = setup().build();
    let agent = world.agent();
    agent.send("PostToolBatch", json!({}));
    let attempt = |new, id| agent.send("PreToolUse", edit_fields(&world, "app/limits.py", new, id));
    let first = attempt("2", "a");
    agent.subagent().send("PostToolBatch", json!({}));
    let answers = [first, attempt("3", "b"), attempt("2", "c"), attempt("3", "d")];
    assert_eq!(words(&answers), "deny held pass-checked pass-checked");
}

#[test]
fn without_batches_nothing_is_held_and_a_repeat_is_a_retry() {
    let world = setup().build();
    let agent = world.agent_without_events();
    let attempt = |new| agent.send("PreToolUse", edit_fields(&world, "app/limits.py", new, "same"));
    assert_eq!(words(&["2", "2", "3"].map(attempt)), "deny pass-checked pass-checked");
}

#[test]
fn a_second_delivery_does_not_pass_a_command_whose_snapshot_failed() {
    let world = setup().build();
    world.put("out/only.txt", "x");
    let agent = world.agent();
    assert!(agent.send("PreToolUse", shell_fields("rm -rf out", "a")).denied);
    world.put(world.state.join("snapshots"), "in the way");
    for _ in 0..2 {
        assert!(
            agent.send("PreToolUse", shell_fields("rm -rf out", "b")).text.contains("the snapshot failed")
        );
    }
}

#[test]
fn a_call_delivered_twice_gets_one_answer_twice_and_counts_once() {
    let world = setup().build();
    let agent = world.agent();
    agent.tries(Call::grep("price"));
    for (fields, expected) in [
        (edit_fields(&world, "app/limits.py", "2", "a"), "deny"),
        (edit_fields(&world, "app/price.py", "2", "b"), "credit"),
        (shell_fields("make", "c"), "routine-deny"),
        (shell_fields("rm -rf out", "d"), "destructive-deny"),
        (shell_fields("rm -rf out", "e"), "pass"),
    ] {
        let [first, second] = [0, 1].map(|_| agent.send("PreToolUse", fields.clone()));
        assert_eq!((first.decision(), &first.reply, second.decision()), (expected, &second.reply, ""));
    }
}

#[test]
fn two_registrations_without_batches_still_let_a_destructive_retry_through() {
    let world = setup().build();
    let agent = world.agent_without_events();
    let denied =
        |id| [0, 1].map(|_| agent.send("PreToolUse", shell_fields("rm -rf out", id)).denied).contains(&true);
    assert_eq!(["a", "b", "c", "d"].map(denied), [true, false, true, false]);
}

#[test]
fn concurrent_hooks_lose_no_update() {
    let world = setup().without_git().build();
    let write = |path: String| {
        let input = json!({"file_path": path, "content": "{}"});
        world.hook(json!({"session_id": "s", "tool_name": "Write", "tool_input": input}).to_string()).denied
    };
    thread::scope(|scope| {
        for worker in 0..6 {
            scope.spawn(move || assert!((0..10).all(|n| write(format!("f{worker}-{n}.json")))));
        }
    });
    assert!((0..60).all(|n| !write(format!("f{}-{}.json", n / 10, n % 10))));
    fs::remove_file(world.state.join("metrics.jsonl")).unwrap();
    assert_eq!(world.json("report --json")["totals"]["fact_force_denials"], 60);
}

#[test]
fn state_lapses_when_idle_and_sooner_without_a_session() {
    let world = setup().build();
    for (session, lapse) in [(Some("s"), 8 * 60), (None, 30)] {
        let mut payload = edit_fields(&world, "app/limits.py", "2", "a");
        payload["session_id"] = json!(session);
        assert!(world.hook(payload.to_string()).denied);
        for (idle, denied) in [(lapse - 1, false), (lapse + 1, true)] {
            let_pass(&world, idle);
            assert_eq!(world.hook(payload.to_string()).denied, denied, "{idle}");
        }
    }
}

#[test]
fn a_new_session_clears_away_old_ones() {
    let world = setup().build();
    world.agent().does(reprice());
    let old = session_files(&world);
    let_pass(&world, 3 * 24 * 60);
    world.agent();
    assert_eq!(old.iter().filter(|path| path.extension().is_some() && path.exists()).count(), 0);
}

#[test]
fn damaged_state_costs_at_most_one_more_denial() {
    let world = setup().build();
    let agent = world.agent();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..15 {
        agent.tries(Call::grep("other"));
        agent.does(reprice());
        let victim = random.choice(session_files(&world)).unwrap();
        let mut bytes = fs::read(&victim).unwrap();
        bytes.truncate(random.usize(..=bytes.len()));
        bytes.extend((0..random.usize(..6000)).map(|_| random.u8(..)));
        fs::write(victim, bytes).unwrap();
    }
    assert_eq!(decisions(&agent, [relimit(), relimit()]), "deny pass-checked");
}

#[test]
fn without_state_a_call_passes_with_a_warning_but_a_wipe_does_not() {
    let world = setup().env("GATEGUARD_STATE_DIR", "/dev/null/state").build();
    let agent = world.agent();
    let answer = agent.tries(reprice());
    assert!(!answer.denied && answer.notice.contains("/dev/null/state"), "{answer:?}");
    assert!(agent.tries(sh("rm -rf ~")).denied);
}

#[test]
fn the_state_holds_no_file_content_and_forgets_commands_with_the_turn() {
    let world = quiet().build();
    let agent = world.agent();
    let holds = |word| world.try_sh(&format!("grep -r {word} ~/.gateguard/sessions")).ok();
    agent.does(sh("tee out/marker <<END\nhunter2\nEND"));
    agent.does(Call::write("app/new.py", "# hunter2\n"));
    assert!(holds("marker") && !holds("hunter2"));
    agent.prompt("Next.");
    assert!(!holds("marker"));
}
