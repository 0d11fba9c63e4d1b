//! Search credit, from events and from the transcript.

use gateguard_testkit::Call;
use serde_json::json;

use crate::*;

fn glob(pattern: &str) -> Call<'static> {
    Call::new("Glob", json!({"pattern": pattern}))
}

#[test]
fn searches_that_cover_the_file_earn_credit() {
    let world = quiet().before("ln -s app link").build();
    let commands = [
        r"rg '\bPrice\b'",
        "rg gross",
        "rg -t py price app",
        "rg -g 'app/**' -g '!*.md' price",
        "grep -n price app/*.py",
        "grep -r --include='*.py' --exclude-dir=out price .",
        "cd app && rg price .",
        "git grep price -- ':!tests'",
        "find . -name 'price*' -not -path './out/*'",
        "fd price link",
        "ls app/price*",
    ];
    let tools = [
        Call::grep("price").with("type", "py"),
        Call::grep("x").with("glob", "price.*"),
        glob("app/**/price*"),
    ];
    for (n, search) in commands.map(sh).into_iter().chain(tools).enumerate() {
        for agent in both_kinds(&world) {
            agent.tries(search.clone());
            let answer = agent.tries(reprice());
            assert!(
                answer.decision() == "credit" && answer.text.contains("your search"),
                "{n}: {}",
                answer.text
            );
        }
    }
}

#[test]
fn the_closest_miss_gives_its_reason() {
    let world = quiet().build();
    for (search, reason) in [
        (sh("rg price tests"), "out of scope"),
        (sh("find . -maxdepth 1 -name 'price*'"), "out of scope"),
        (glob("tests/**/price*"), "out of scope"),
        (sh("cd $(dirname x) && rg price"), "not a search"),
        (sh("rg -g '!app/' price"), "excluded"),
        (sh("rg -g '!*.py' price"), "excluded"),
        (sh("rg -g '!price.py' TODO"), "excluded"),
        (sh("git grep price -- ':!app'"), "excluded"),
        (sh("find . -name 'price*' -not -path '*/app/*'"), "excluded"),
        (sh("grep -r --exclude-from=list price ."), "excluded"),
        (Call::grep("price").with("type", "js"), "excluded"),
        (glob("**/price*.md"), "excluded"),
        (sh("git log | grep price"), "stdin"),
        (sh("grep -n gross app/price.py"), "not a search"),
        (sh("cat app/price.py"), "not a search"),
        (Call::read("app/price.py"), "not a search"),
        (sh("rg price").failing(), "it failed"),
    ] {
        for agent in both_kinds(&world) {
            agent.tries(search.clone());
            let text = agent.tries(reprice()).text;
            let line = text.lines().find(|line| line.starts_with("Closest search this turn did not count"));
            assert!(line.is_some_and(|line| line.contains(reason)), "{reason}: {text}");
        }
    }
}

#[test]
fn common_names_unrelated_calls_and_sensitive_files_earn_nothing() {
    let world = quiet().file("app/utils.py", "N = 1\n").build();
    let agent = world.agent();
    agent.tries(sh("rg 'utils|prices|token'"));
    assert!(agent.tries(Call::edit("app/utils.py", "1", "2")).text.contains("name too generic"));
    for call in [reprice(), sensitive_edit()] {
        let answer = agent.tries(call);
        assert!(answer.denied && !answer.text.contains("Closest"), "{}", answer.text);
    }
}

#[test]
fn a_search_counts_in_a_later_batch_of_its_own_turn_and_agent() {
    let world = setup().build();
    for agent in both_kinds(&world) {
        assert!(agent.batch([Call::grep("limits"), relimit()])[1].text.contains("same batch"));
        agent.tries(Call::grep("price"));
        agent.prompt("Something else.");
        agent.subagent().tries(Call::grep("price"));
        assert!(agent.tries(reprice()).denied);
    }
    let agent = world.agent();
    agent.tries(Call::grep("price"));
    agent.prompt("<task-notification>done</task-notification>");
    assert_eq!(decisions(&agent, [reprice(), reprice()]), "credit pass-checked");
}

#[test]
fn a_call_id_must_be_unique_but_may_be_reported_twice() {
    let world = quiet().build();
    for (second, expected) in [("rg price", "credit"), ("rg other", "deny")] {
        let agent = world.agent();
        agent.send("PostToolUse", shell_fields("rg price", "one"));
        agent.send("PostToolUse", shell_fields(second, "one"));
        agent.send("PostToolBatch", json!({}));
        assert_eq!(agent.tries(reprice()).decision(), expected);
    }
}

#[test]
fn a_search_is_placed_where_its_command_started() {
    let world = quiet().build();
    let mut agent = world.agent();
    agent.send("PreToolUse", shell_fields("cd app && rg price .", "one"));
    agent.cwd = world.path("app");
    agent.send("PostToolUse", shell_fields("cd app && rg price .", "one"));
    agent.send("PostToolBatch", json!({}));
    agent.cwd = world.root.clone();
    assert_eq!(agent.tries(reprice()).decision(), "credit");
}

#[test]
fn a_new_file_is_covered_by_a_look_at_exactly_its_directory() {
    let world = quiet().build();
    for (searches, path, expected) in [
        (vec![sh("ls app/")], "app/new.py", "credit"),
        (vec![glob("app/*.py")], "app/new.py", "credit"),
        (vec![sh("cd tests"), Call::new("LS", json!({"path": "app"}))], "app/new.py", "credit"),
        (vec![sh("ls app"), sh("cd tests")], "app/new.py", "deny"),
        (vec![sh("ls .")], "app/new.py", "deny"),
        (vec![sh("rg anything"), Call::grep("anything")], "new.py", "deny"),
        (vec![sh("ls absent")], "absent/new.py", "deny"),
        (vec![sh("ls app")], "app/limits.py", "deny"),
    ] {
        for agent in both_kinds(&world) {
            decisions(&agent, searches.clone());
            assert_eq!(agent.tries(Call::write(path, "X = 1\n").failing()).decision(), expected, "{path}");
        }
    }
}

#[test]
fn a_search_that_has_left_the_end_of_the_transcript_is_forgotten() {
    let world = setup().build();
    let agent = world.agent_without_events();
    agent.tries(Call::grep("price"));
    agent.record(json!({"type": "attachment", "text": "x".repeat(300_000)}));
    agent.tries(Call::grep("limits"));
    assert_eq!(decisions(&agent, [reprice(), relimit()]), "deny credit");
}
