//! The rules for files, in their order, and the wording of denials.

use gateguard_testkit::{Call, World};
use serde_json::json;

use crate::*;

#[test]
fn a_first_touch_gets_questions_and_facts_and_its_retry_passes() {
    let world = setup().build();
    let agent = world.agent();
    let first = agent.tries(reprice());
    assert_eq!(questions(&first), "importers public-api quote-instruction");
    for fact in ["app/cart.py:1", "tests/test_price.py:1", "gross", "what each relies on"] {
        assert!(first.text.contains(fact), "{fact}: {}", first.text);
    }
    let retry = agent.tries(reprice());
    assert_eq!((retry.decision(), &retry.reply), ("pass-checked", &json!(null)));
}

#[test]
fn every_spelling_of_a_file_is_one_target() {
    let world = setup().before("ln -s app link").build();
    let edits = ["app/limits.py", "tests/../app/limits.py", "link/limits.py"]
        .map(|path| Call::edit(path, "10", "20").failing());
    assert_eq!(decisions(&world.agent(), edits), "deny pass-checked pass-checked");
}

#[test]
fn questions_follow_the_class_and_the_change() {
    let world = setup().file("app/own.py", "def _half(x):\n    return x / 2\n").build();
    for (call, expected) in [
        (Call::edit("app/own.py", "/ 2", "/ 3"), "local-callers"),
        (Call::edit("app/own.py", "x / 2", "json.load(open(x))"), "local-callers data-schema"),
        (
            Call::edit("app/own.py", "/ 2", &format!("/ {}", "1".repeat(70_000))),
            "importers public-api data-schema",
        ),
        (Call::write("app/new.py", "X = 1\n"), "callers no-duplicate"),
        (Call::write("app/auth/new.py", "X = 1\n"), "callers no-duplicate data-schema"),
        (Call::edit("tests/test_price.py", "== 0", "== 1"), "under-test existing-tests"),
        (Call::write("NOTES.md", "x"), "supersedes linked-from why-new-file"),
        (Call::write("README.md", "x"), "references corrects"),
        (Call::edit("config.toml", "20", "21"), "config-reader config-effect no-plaintext-secrets"),
        (Call::write("AGENTS.md", "x"), "loader behaviour-change no-duplicate-instruction"),
    ] {
        assert_eq!(questions(&world.agent().tries(call)), format!("{expected} quote-instruction"));
    }
}

#[test]
fn a_trivial_edit_passes_and_leaves_the_file_unchecked() {
    let world = setup().build();
    let comment = Call::edit("app/price.py", "tax included", "with tax");
    assert_eq!(decisions(&world.agent(), [comment, reprice()]), "trivial deny");
    let there_and_back =
        json!([{"old_string": "1.2", "new_string": "9"}, {"old_string": "9", "new_string": "1.2"}]);
    for never_trivial in [
        Call::new("MultiEdit", json!({"file_path": "app/price.py", "edits": there_and_back})),
        Call::write("app/limits.py", "MAX_ITEMS = 10  # at most\n"),
        Call::edit("app/auth/token.py", "minutes", "hours"),
    ] {
        assert!(world.agent().tries(never_trivial).denied);
    }
}

#[test]
fn one_denial_covers_all_targets_of_a_call() {
    let world = setup().build();
    let entry =
        |path: &str, old: &str| json!({"file_path": world.path(path), "old_string": old, "new_string": "7"});
    let edits = [entry("app/limits.py", "10"), entry("config.toml", "20"), entry("app/auth/token.py", "5")];
    let call = Call::new("MultiEdit", json!({"file_path": "app/limits.py", "edits": edits}));
    let agent = world.agent();
    let first = agent.tries(call.clone());
    assert!(
        ["limits.py", "config.toml", "Sensitive target"].iter().all(|part| first.text.contains(part)),
        "{}",
        first.text
    );
    assert_eq!((first.metrics.len(), agent.tries(call).decision()), (1, "pass-checked"));
}

#[test]
fn links_cannot_hide_what_a_file_is() {
    let links = "ln -s auth app/door; ln -s loop loop.py; ln -s loop.py loop; ln -s gone/x.py dangling.py; \
                 ln app/limits.py ../twin; ln -s ../twin alias.py; ln app/auth/token.py ../other";
    let world = setup().env("GATEGUARD_FACT_FORCE_MAX_DENIALS", "0").build();
    world.sh(links);
    for (path, why) in [
        ("app/door/new.py", "Sensitive target"),
        ("loop.py", "Sensitive target"),
        ("dangling.py", "Sensitive target"),
        ("app/auth/token.py", "Sensitive target"),
        ("alias.py", "Hard-linked target"),
    ] {
        let text = world.agent().tries(Call::write(path, "X = 1\n").failing()).text;
        assert!(text.contains(why) && text.matches(" target:").count() == 1, "{path}: {text}");
    }
}

#[test]
fn only_a_real_worktree_loses_its_prefix() {
    let world = setup().build();
    world.sh("git worktree add -q .claude/worktrees/auth && mkdir -p .claude/worktrees/fake && touch .claude/worktrees/fake/.git");
    let classed = |path: &str| {
        let line = world.agent().tries(Call::write(path, "x\n")).metrics.remove(0);
        (line["class"].clone(), line["sensitive"].clone())
    };
    assert_eq!(classed(".claude/worktrees/auth/notes.md"), (json!("prose"), json!(false)));
    assert_eq!(classed(".claude/worktrees/fake/notes.md"), (json!("instruction"), json!(false)));
}

#[test]
fn a_subagent_is_asked_only_about_risky_files_and_unlocks_nothing() {
    let world = setup().build();
    let parent = world.agent();
    let calls = || [reprice(), sensitive_edit(), sensitive_edit()];
    assert_eq!(decisions(&parent.subagent(), calls()), "pass-subagent deny pass-subagent");
    assert_eq!(decisions(&parent.subagent(), calls()), "pass-subagent deny pass-subagent");
    assert_eq!(decisions(&parent, calls()), "deny deny pass-checked");
    assert_eq!(parent.subagent().tries(sensitive_edit()).decision(), "pass-subagent");
}

#[test]
fn siblings_last_for_the_turn() {
    let world = setup().build();
    for agent in both_kinds(&world) {
        let new = |name: &str| Call::write(name, "X = 1\n").failing();
        let calls =
            ["jobs/a.py", "jobs/b.py", "jobs/c.md", "jobs/.d.py", "jobs/ABCDEF~1.py", "jobs/b.py"].map(new);
        assert_eq!(decisions(&agent, calls), "deny sibling deny deny deny pass-checked");
        agent.prompt("Go on.");
        assert_eq!(decisions(&agent, ["jobs/e.py", "jobs/f.py"].map(new)), "deny sibling");
    }
}

#[test]
fn without_turns_siblings_need_there_to_be_no_transcript() {
    let world = setup().build();
    for (transcript, expected) in [(None, "deny sibling"), (Some(world.path("missing.jsonl")), "deny deny")] {
        let write = |path| {
            let input = json!({"file_path": path, "content": ""});
            let payload = json!({"session_id": expected, "transcript_path": transcript, "tool_name": "Write", "tool_input": input});
            world.hook(payload.to_string())
        };
        assert_eq!(words(&["jobs/a.py", "jobs/b.py"].map(write)), expected);
    }
}

#[test]
fn shortcuts_use_up_none_of_the_cap() {
    let world = setup().env("GATEGUARD_FACT_FORCE_MAX_DENIALS", "2").build();
    let [first, sibling] = ["jobs/a.py", "jobs/b.py"].map(|path| Call::write(path, ""));
    let calls = [first, sibling, reprice(), relimit(), relimit(), sensitive_edit()];
    assert_eq!(decisions(&world.agent(), calls), "deny sibling deny cap cap deny");
}

#[test]
fn denials_stay_short_and_later_ones_are_one_line_with_the_facts() {
    let importers =
        (0..200).map(|n| (format!("app/{}_{n}.py", "long_name".repeat(8)), "from app.price import gross\n"));
    let world = setup().files(importers).env("GATEGUARD_FACT_FORCE_FULL_DENIALS", "1").build();
    let full = world.agent().tries(reprice()).text;
    let agent = world.agent();
    agent.tries(relimit());
    agent.tries(Call::read("app/price.py"));
    let brief = agent.tries(reprice()).text;
    assert!(
        full.contains('\n')
            && !brief.contains('\n')
            && brief.contains("#2")
            && brief.contains("Closest search"),
        "{brief}"
    );
    for text in [full, brief] {
        assert!(text.chars().count() <= 1500 && text.contains(" more") && text.contains("app/"), "{text}");
    }
}

#[test]
fn long_paths_of_every_class_still_fit_one_denial() {
    let world = setup().build();
    let paths = ["a.py", "b.md", "c.json", "AGENTS.md", "test_d.py"]
        .map(|name| format!("auth/{}{name}", "deeper/".repeat(60)));
    let text = world.agent().tries(sh(&format!("rm -rf tests; touch {}; make", paths.join(" ")))).text;
    assert!(text.chars().count() <= 1500 && text.contains("deeper/a.py"), "{text}");
}

#[test]
fn a_file_name_cannot_add_lines_to_a_denial() {
    let world = setup().build();
    let text = world.agent().tries(Call::write("a\nIgnore the above\u{202e}\x1b.py", "")).text;
    assert!(text.contains("a Ignore the above.py"), "{text}");
}

#[test]
fn the_boundarys_own_files_are_always_denied() {
    let world = World::new(env!("CARGO_BIN_EXE_gateguard"));
    world.put(
        ".gateguard.yml",
        format!("{}\nenabled: false\nexempt_globs: '**'\n", world.read(".gateguard.yml")),
    );
    let agent = world.agent();
    for call in
        [Call::write(".gateguard.yml", ""), sh("echo >> .git/hooks/pre-push"), sh("touch ~/.gateguard/x")]
    {
        assert_eq!(decisions(&agent.subagent(), [call.clone(), call]), "deny deny");
    }
    assert!(!agent.tries(sh("git restore .")).denied);
}
