//! `doctor` finds each fault, and its advice mends it.

use gateguard_testkit::World;

use crate::setup;

const SETTINGS: &str = ".claude/settings.local.json";

/// The details and fixes of the findings with this status.
fn findings(world: &World, status: &str) -> String {
    let report = world.json("doctor --json");
    let chosen = report["findings"].as_array().unwrap().iter().filter(|finding| finding["status"] == status);
    chosen.map(|finding| format!("{} {}\n", finding["detail"], finding["fix"])).collect()
}

#[track_caller]
fn assert_fault(world: &World, expected: &str) {
    let faults = findings(world, "fault");
    assert!(faults.contains(expected), "no fault about {expected:?}:\n{faults}");
    assert_eq!(world.try_sh("gateguard doctor").code, 1);
}

#[test]
fn a_sound_installation_passes_and_is_left_as_it_was() {
    let world = setup().build();
    world.sh("gateguard init --agent codex --agent gemini");
    let every_byte = "find . ../home -type f | sort | xargs cksum";
    let before = world.sh(every_byte);
    let report = world.sh("cd app && gateguard doctor");
    assert_eq!(report.matches("answered a test event").count(), 3, "{report}");
    assert!(report.contains("git rejected a trial commit") && report.contains("/hooks"), "{report}");
    assert_eq!(world.sh(every_byte), before);
}

#[test]
fn it_works_before_the_first_commit_and_with_sha256() {
    for setup in [setup().without_history(), setup().git_init("--object-format=sha256")] {
        assert!(setup.build().sh("gateguard doctor").contains("git rejected a trial commit"));
    }
}

#[test]
fn the_gate_alone_is_healthy_and_nothing_at_all_is_not() {
    let world = setup().without_init().build();
    assert_fault(&world, "no agent has");
    world.sh("gateguard init --gate-only && gateguard doctor");
}

#[test]
fn it_says_whether_the_client_has_called() {
    let world = setup().build();
    assert!(findings(&world, "warning").contains("Claude Code has never called"));
    world.agent();
    assert!(findings(&world, "ok").contains("Claude Code last called"));
}

#[test]
fn hooks_that_would_not_gate_are_faults() {
    let world = setup().build();
    let settings = world.read(SETTINGS);
    let registered: serde_json::Value = serde_json::from_str(&settings).unwrap();
    let program = registered["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    world.sh("printf '#!/bin/sh\\n' | tee ../gateguard-mute > gateguard-planted && chmod +x ../gateguard-* gateguard-*");
    for (from, to, fault) in [
        (program, "/moved/gateguard", "there is no program"),
        (program, "../gateguard-mute", "did not deny"),
        (program, "./gateguard-planted", "was not run"),
        ("\"Stop\"", "\"Notification\"", "on Stop"),
        ("|Bash", "", "on PostToolUse, PostToolUseFailure, PreToolUse"),
    ] {
        world.put(SETTINGS, settings.replace(from, to));
        assert_fault(&world, fault);
        world.sh("gateguard init && gateguard doctor");
    }
    world.put("../home/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_fault(&world, "disableAllHooks");
}

#[test]
fn git_hooks_that_do_not_run_are_a_fault() {
    for damage in [
        "rm .git/hooks/reference-transaction",
        "chmod -x .git/hooks/*",
        "git config core.hooksPath .git/elsewhere",
    ] {
        let world = setup().build();
        world.sh(damage);
        assert_fault(&world, "reference-transaction");
        world.sh("gateguard init && gateguard doctor");
    }
}

#[test]
fn a_trial_commit_that_gets_through_is_a_fault_and_still_leaves_no_trace() {
    let world = setup().build();
    let head = world.head();
    world.sh(r#"cp "$(command -v gateguard)" .. && ../gateguard init && echo '#!/bin/sh' > ../gateguard"#);
    assert_fault(&world, "let a trial commit");
    assert_eq!((world.head(), world.sh("git fsck --unreachable --no-progress")), (head, String::new()));
}

#[test]
fn a_lost_ledger_is_a_fault() {
    let world = setup().build();
    std::fs::remove_dir_all(&world.state).unwrap();
    assert_fault(&world, "--rebaseline");
}

#[test]
fn an_unapproved_policy_and_a_rival_are_warnings() {
    let world = setup().file(".claude/settings.json", r#"{"enabledPlugins": {"ecc@ecc": true}}"#).build();
    world.put(".gateguard.yml", "boundary:\n  mode: warn\n");
    let warnings = findings(&world, "warning");
    assert!(
        warnings.contains("another GateGuard") && warnings.contains("gateguard adopt .gateguard.yml"),
        "{warnings}"
    );
}

#[test]
fn isolation_with_a_hole_is_a_fault() {
    let world = setup().build();
    world.sh("gateguard init --isolate");
    let in_open_shell = world.try_sh("CLAUDECODE=1 gateguard doctor").stdout;
    assert!(in_open_shell.contains("this agent's shell can write"), "{in_open_shell}");
    world.put("../home/.claude/settings.json", r#"{"sandbox": {"excludedCommands": ["git"]}}"#);
    assert_fault(&world, "`git` runs outside the sandbox");
    world.put(SETTINGS, world.read(SETTINGS).replace("\"enabled\": true", "\"enabled\": false"));
    assert_fault(&world, "lack sandbox.enabled");
}
