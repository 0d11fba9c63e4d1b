//! The destructive gate, declared writes and the routine gate.

use gateguard_testkit::Call;

use crate::*;

#[test]
fn the_routine_gate_waits_for_a_command_that_no_other_gate_judges() {
    let world = setup().build();
    let calls =
        ["ls", "rm -rf out", "rm -rf out", "touch a.py", "touch a.py && make", "echo > x.log", "make"]
            .map(sh);
    let expected = "routine-readonly destructive-deny pass deny pass-checked routine-deny pass";
    assert_eq!(decisions(&world.agent(), calls), expected);
}

#[test]
fn one_denial_carries_every_question_and_uses_up_the_routine_gate() {
    let world = setup().build();
    let agent = world.agent();
    let command = || sh("rm -rf out && sed -i s/20/21/ config.toml && make");
    let first = agent.tries(command());
    let expected = "blast-radius rollback config-reader config-effect no-plaintext-secrets user-request command-purpose quote-instruction";
    assert_eq!(questions(&first), expected);
    assert_eq!(decisions(&agent, [command(), sh("make docs")]), "pass pass");
}

#[test]
fn a_destructive_pass_belongs_to_one_command_and_one_agent() {
    let world = quiet().build();
    let agent = world.agent();
    assert!(agent.tries(sh("git stash clear")).denied);
    assert!(agent.subagent().tries(sh("git stash clear")).denied);
    agent.prompt("Yes.");
    let calls = ["git stash  drop", "git stash clear", "git stash clear"].map(sh);
    assert_eq!(decisions(&agent, calls), "destructive-deny pass destructive-deny");
}

#[test]
fn the_loss_is_named_saved_and_brought_back() {
    let world = quiet().build();
    world.put("app/draft.txt", "only here");
    let agent = world.agent();
    let text = agent.tries(Call::bash("rm -rf app")).text;
    assert!(
        text.contains("draft.txt") && text.contains("gateguard undo") && text.chars().count() <= 1500,
        "{text}"
    );
    assert!(!agent.tries(Call::bash("rm -rf app")).denied && !world.path("app").exists());
    world.sh("gateguard undo");
    assert_eq!(world.read("app/draft.txt"), "only here");
}

#[test]
fn replaced_content_is_saved_without_a_denial_of_its_own() {
    let world = quiet().env("GATEGUARD_EXEMPT_GLOBS", "**").build();
    world.put("template/a.txt", "blank");
    for (path, call) in [
        ("notes.txt", Call::write("notes.txt", "new")),
        (".env", Call::bash("echo new > .env")),
        ("../outside.txt", Call::bash("rm ../outside.txt")),
        ("out/a.txt", Call::bash("cp -r template/. out")),
    ] {
        world.put(path, "precious");
        assert!(!world.agent().tries(call).denied, "{path}");
        world.sh("gateguard undo");
        assert_eq!(world.read(path), "precious");
    }
}

#[test]
fn a_promised_snapshot_that_fails_denies_once_more() {
    let world = quiet().build();
    world.put("out/only.txt", "x");
    let agent = world.agent();
    assert!(agent.tries(sh("rm -rf out")).denied);
    world.put(world.state.join("snapshots"), "in the way");
    assert!(agent.tries(sh("rm -rf out")).text.contains("the snapshot failed"));
    let last = agent.tries(sh("rm -rf out"));
    assert!(!last.denied && last.notice.contains("could not save"), "{last:?}");
}

#[test]
fn what_cannot_be_saved_needs_the_persons_word() {
    for (config, permission) in [("", None), ("uninsured: ask", Some("ask"))] {
        let world = quiet().config(config).build();
        let agent = world.agent();
        assert!(agent.tries(sh("dropdb shop")).text.contains("No snapshot is possible"));
        assert_eq!(
            agent.tries(sh("dropdb shop")).reply["hookSpecificOutput"]["permissionDecision"].as_str(),
            permission
        );
    }
}

#[test]
fn harmless_commands_pass_only_on_request() {
    let world = quiet().config("harmless: pass").build();
    world.put("node_modules/a/index.js", "");
    assert_eq!(world.agent().tries(sh("rm -rf node_modules")).decision(), "pass");
    assert_eq!(decisions(&world.agent(), ["rm -rf absent", "rm -rf app"].map(sh)), "pass destructive-deny");
}

#[test]
fn declared_writes_meet_the_rules_for_files() {
    let world = quiet().build();
    let agent = world.agent();
    let calls = [
        sh("sed -i s/1/2/ app/limits.py"),
        relimit(),
        sh("rg price"),
        sh("echo >> app/price.py"),
        sh("touch out/a.py ../b.py"),
    ];
    assert_eq!(decisions(&agent, calls), "deny pass-checked routine-readonly credit pass");
}

#[test]
fn a_sweep_checks_no_sensitive_file() {
    let world = quiet().build();
    let agent = world.agent();
    agent.does(sh("gateguard write 'app/**/*.py' -- python3 fix.py"));
    agent.does(sh("git checkout HEAD -- ."));
    assert_eq!(decisions(&agent, [relimit(), sensitive_edit()]), "pass-checked deny");
}

#[test]
fn a_projects_own_patterns_match_commands_and_not_text() {
    let config = "destructive_bash_extra: [Make Nuke, 'tool (wipe|reset)', 'a || b']";
    let world = quiet().config(config).env("GATEGUARD_BASH_EXTRA_DESTRUCTIVE", r"curl .*\| *sh").build();
    let denied = |command: &&str| world.agent().tries(sh(command)).denied;
    assert!(["make nuke", "sh -c 'tool reset'", "curl localhost | sh", "a || b"].iter().all(denied));
    assert!(
        !["echo make nuke", "git commit -m 'fix make nuke'", "rg 'tool wipe'", "make"].iter().any(denied)
    );
}
