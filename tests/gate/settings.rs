//! What each setting does to a session.

use gateguard_testkit::Call;

use crate::*;

#[test]
fn each_switch_takes_away_its_own_rule() {
    let comment = || Call::edit("app/price.py", "tax included", "x").failing();
    let new = |path| Call::write(path, "").failing();
    for (config, calls, expected) in [
        ("gates: {fact_force_edit: false}", vec![reprice(), new("a.py")], "pass deny"),
        ("gates: {fact_force_write: false}", vec![reprice(), new("a.py")], "deny pass"),
        (
            "gates: {fact_force_bash_destructive: false}",
            vec![sh("rm -rf out"), sh("make")],
            "pass routine-deny",
        ),
        ("gates: {readonly_bash_bypass: false}", vec![sh("ls"), sh("ls")], "routine-deny pass"),
        ("audit: {evidence_pass: false}", vec![sh("rg price"), reprice()], "routine-readonly deny"),
        ("audit: {trivial_pass: false}", vec![comment()], "deny"),
        ("audit: {scope_pass: false}", vec![new("a.py"), new("b.py")], "deny deny"),
        ("audit: {high_risk_guard: false}\nfact_force_max_denials: 0", vec![sensitive_edit()], "cap"),
        ("disabled_hooks: pre:bash:gateguard-fact-force", vec![sh("rm -rf app"), reprice()], "pass deny"),
        (
            "disabled_hooks: pre:edit-write:gateguard-fact-force",
            vec![sh("make"), reprice()],
            "routine-deny pass",
        ),
        (
            "ignore_paths: ['make t*', 'rm *']",
            vec![sh("make test"), sh("rm -rf out")],
            "pass destructive-deny",
        ),
    ] {
        let world = setup().without_git().config(config).build();
        assert_eq!(decisions(&world.agent(), calls), expected, "{config}");
    }
}

#[test]
fn the_two_kinds_of_glob_differ_in_how_far_a_star_reaches() {
    let world = setup().build();
    let outside = world.top.join("notes/**").display().to_string();
    for (key, glob, path, exempt) in [
        ("exempt_globs", "APP/*.py", "app/a.py", true),
        ("exempt_globs", "app/*", "app/auth/a.py", false),
        ("exempt_globs", "**", "../notes/a.py", false),
        ("exempt_globs", &outside, "../notes/a.py", true),
        ("exempt_globs", "!docs/**", "app/a.py", false),
        ("ignore_paths", "*.py", "app/auth/a.py", true),
        ("ignore_paths", "*/app/*", "app/a.py", true),
        ("ignore_paths", "auth/**", "app/auth/a.py", false),
    ] {
        world.put(".gateguard.yml", format!("{key}: ['{glob}']"));
        assert_eq!(
            world.agent().tries(Call::write(path, "").failing()).decision() == "pass-exempt",
            exempt,
            "{glob}"
        );
    }
}

#[test]
fn a_retry_can_be_made_to_follow_a_look() {
    let world = setup().config("retry: investigated").build();
    for agent in both_kinds(&world) {
        agent.tries(Call::read("README.md"));
        assert_eq!(
            decisions(&agent, [(); 5].map(|()| reprice())),
            "deny deny deny pass-checked pass-checked"
        );
        assert!(agent.tries(relimit()).denied);
        agent.tries(sh("cat app/cart.py"));
        assert_eq!(decisions(&agent, [relimit(), relimit()]), "pass-checked pass-checked");
    }
}

#[test]
fn an_edit_can_be_made_to_follow_a_read() {
    let world = setup().config("gates: {read_before_edit: true, fact_force_edit: false}").build();
    for agent in both_kinds(&world) {
        assert!(agent.tries(reprice()).text.contains("Read app/price.py"));
        assert_eq!(
            decisions(&agent, [reprice(), sh("cat app/price.py"), reprice()]),
            "deny routine-readonly pass"
        );
        agent.tries(Call::read("app/limits.py"));
        assert!(!agent.tries(relimit()).denied);
        assert_eq!(decisions(&agent, [(); 4].map(|()| sensitive_edit())), "deny deny deny pass");
    }
}

#[test]
fn three_untested_edits_bring_one_reminder() {
    let config =
        "gates: {bughunt_gate: true, fact_force_edit: false}\nbughunt_commands_extra: [flutter analyze]";
    let world = quiet().config(config).build();
    let agent = world.agent();
    let edits = |count| decisions(&agent, (0..count).map(|_| reprice()));
    agent.does(Call::edit("README.md", "Sample", "Shop"));
    assert_eq!(edits(6), "pass pass pass deny pass pass");
    for test in ["timeout 60 cargo test", "flutter analyze", "./run_tests.sh"] {
        assert!(!agent.tries(sh(test)).denied);
        assert_eq!(edits(3), "pass pass pass", "{test}");
    }
    assert!(agent.tries(sh("git commit -m 'run pytest'")).text.contains("no test run"));
}

#[test]
fn house_rules_replace_the_questions_and_keep_the_facts() {
    let world = setup().config("messages:\n  edit: Mind {file_path}.\n  bash_routine: Why?\n").build();
    let agent = world.agent();
    let text = agent.tries(reprice()).text;
    assert!(
        text.starts_with("Mind app/price.py.\n") && text.contains("app/cart.py") && !text.contains("Quote"),
        "{text}"
    );
    assert_eq!(agent.tries(sh("make")).text, "Why?");
}

#[test]
fn each_mistake_is_told_once_a_session() {
    let world = setup().config("\nmetrix: true\n").env("GATEGUARD_BASH_EXTRA_DESTRUCTIVE", "(").build();
    let agent = world.agent();
    let notices = [sh("ls"), sh("ls"), reprice()].map(|call| agent.tries(call).notice);
    assert!(
        ["line 2", "`metrics`", "EXTRA_DESTRUCTIVE"].iter().all(|part| notices[0].contains(part)),
        "{notices:?}"
    );
    assert_eq!(notices[1..], ["", ""]);
}
