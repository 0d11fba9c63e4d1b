//! Formatters, generators and the pre-commit hook.

use crate::*;

const TOOLS: [(&str, &str); 4] = [
    ("tools/quotes.sh", "tr \"'\" '\"'\n"),
    ("tools/upper.sh", "tr a-z A-Z < \"$1\" > \"$1.new\" && mv \"$1.new\" \"$1\" && echo \"fixed $1\"\n"),
    ("tools/gen.sh", "mkdir -p gen; echo $$ > gen/api.txt; [ -z \"$1\" ] || echo x >> \"$1\"\n"),
    ("tools/other.sh", "echo mine > gen/api.txt\n"),
];
const POLICY: &str = r#"boundary:
  producers:
    quotes: {kind: formatter, files: ["app/*.py"], command: [sh, tools/quotes.sh], inputs: [tools/quotes.sh]}
    upper: {kind: formatter, files: ["app/limits.py"], command: [sh, tools/upper.sh, "{path}"], inputs: ["tools/up*.sh"]}
    hangs: {kind: formatter, files: ["*.md"], command: [sleep, "600"], timeout: 1}
    api: {kind: generator, commands: ["sh tools/gen.sh"], command: [sh, tools/gen.sh], inputs: [tools/gen.sh], writes: ["gen/**"]}
    narrow: {kind: generator, commands: ["sh tools/gen.sh"], command: [sh], writes: ["none"]}
"#;
const QUOTES: &str = "sh tools/quotes.sh < app/limits.py > ../new && cat ../new > app/limits.py";
const UPPER: &str = "sh tools/upper.sh app/limits.py";

fn world() -> World {
    setup().files(TOOLS).config(POLICY).build()
}

fn edited() -> World {
    let world = world();
    world.agent().does(Call::edit(LIMITS, "10", "'ten'"));
    world
}

fn formatting_is_proved_by_replay(command: &str) {
    let world = edited();
    let agent = world.agent();
    for name in ["first", "second"] {
        world.sh(command);
        agent.does(Call::edit(LIMITS, "MAX_ITEMS", &format!("{name} = 'x'\nMAX_ITEMS")));
    }
    world.sh(command);
    let formatted = world.read(LIMITS);
    world.accepts(COMMIT);
    assert_eq!(world.read(LIMITS), formatted);
}
cases! { formatting_is_proved_by_replay:
    filter(QUOTES);
    in_place(UPPER);
    several(&format!("{UPPER} && {QUOTES}"));
}

#[test]
fn a_formatter_launders_nothing_and_restore_keeps_its_earlier_work() {
    let world = edited();
    world.sh(QUOTES);
    world.agent().does(Call::edit(LIMITS, "MAX", "MOST"));
    world.sh(&format!("{STRAY}; {QUOTES}"));
    world.rejects(LIMITS, COMMIT);
    world.sh("gateguard restore app/limits.py");
    assert_eq!(world.read(LIMITS), "MOST_ITEMS = \"ten\"\n");
}

#[test]
fn a_proved_step_stays_good_and_a_changed_formatter_is_not_run() {
    let world = edited();
    world.sh(&format!("{QUOTES}; gateguard status; echo 'touch ~/ran' >> tools/quotes.sh"));
    let message = world.rejects("tools/quotes.sh", COMMIT);
    assert!(!message.contains(LIMITS), "{message}");
    world.agent().does(Call::edit(LIMITS, "MAX_ITEMS", "X = 'x'\nMAX_ITEMS"));
    world.put(LIMITS, world.read(LIMITS).replace('\'', "\""));
    assert!(world.rejects(LIMITS, COMMIT).contains("until tools/quotes.sh is mended"));
    assert!(!world.home.join("ran").exists());
}

#[test]
fn formatting_between_edits_is_proved_by_the_first_check_that_may_run_the_formatter() {
    let world = edited();
    world.sh("echo >> tools/quotes.sh");
    let agent = world.agent();
    for round in 0..20 {
        world.sh(QUOTES);
        agent.does(Call::edit(LIMITS, "MAX_ITEMS", &format!("v{round} = 'x'\nMAX_ITEMS")));
    }
    world.sh(&format!("{QUOTES}; git checkout tools"));
    world.accepts(COMMIT);
}

#[test]
fn a_file_rewritten_after_every_edit_costs_a_bounded_number_of_replays() {
    let formatter = r#"{kind: formatter, files: ["app/*.py"], command: [sh, -c, "echo >> ~/runs; cat"]}"#;
    let world = setup().config(&format!("boundary:\n  producers:\n    counted: {formatter}\n")).build();
    let agent = world.agent();
    let runs = [20, 20].map(|rounds| {
        for _ in 0..rounds {
            world.sh(STRAY);
            agent.does(Call::edit(LIMITS, "MAX_ITEMS", "X = 1\nMAX_ITEMS"));
        }
        world.sh(": > ~/runs");
        world.rejects(LIMITS, COMMIT);
        world.read(world.home.join("runs")).len()
    });
    assert!(runs[0] > 0 && runs[1] <= runs[0], "{runs:?}");
}

#[test]
fn a_formatter_that_hangs_is_given_up_on() {
    let world = world();
    world.sh("echo x >> README.md");
    world.rejects("README.md", COMMIT);
}

#[test]
fn a_generator_earns_by_run_and_in_an_agents_call() {
    let world = world();
    let agent = world.agent();
    world.sh("cd app && gateguard run api");
    world.accepts(COMMIT);
    for command in [
        "sh tools/gen.sh 2>&1 | tail -3",
        "timeout 60 gateguard run api",
        "sh tools/gen.sh && git add -A && git commit -qm Generated; sh tools/gen.sh",
    ] {
        assert_eq!(agent.does(Call::bash(command)).later, "");
        world.accepts(COMMIT);
    }
    assert!(world.try_sh("gateguard run narrow -- tools/other.sh").stderr.contains("only for"));
    assert!(
        world.try_sh("echo >> tools/gen.sh; gateguard run api").stderr.contains("tools/gen.sh is ungoverned")
    );
}

fn generator_earns_only_its_own(stray: &str, command: &str, path: &str) {
    let world = world();
    world.sh(stray);
    world.agent().does(Call::bash(command));
    world.rejects(path, COMMIT);
}
cases! { generator_earns_only_its_own:
    outside_its_writes("true", "sh tools/gen.sh app/limits.py", LIMITS);
    beside_an_opaque_part("true", "sh tools/gen.sh && sh tools/other.sh", "gen/api.txt");
    beside_a_copy("echo x > ../x", "sh tools/gen.sh && cp ../x gen/api.txt", "gen/api.txt");
    a_stray_that_was_there("mkdir gen; echo x > gen/old.txt", "sh tools/gen.sh", "gen/old.txt");
    a_namesake_elsewhere("mkdir -p out/tools gen; echo 'echo x > ../gen/api.txt' > out/tools/gen.sh", "cd out && sh tools/gen.sh", "gen/api.txt");
    another_search_path("true", "PATH=out:$PATH sh tools/gen.sh", "gen/api.txt");
    a_swapped_input("cp tools/other.sh ../x; mkdir gen", "cp ../x tools/gen.sh; sh tools/gen.sh; git checkout -q tools", "gen/api.txt");
}

const FIXER: &str = "for file in $(git diff --cached --name-only -- '*.py'); do echo '# checked' >> $file; git add $file; done\n";

fn hooked() -> World {
    let install = "printf '#!/bin/sh\\nexec sh tools/fix.sh\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit";
    setup().file("tools/fix.sh", FIXER).before(install).build()
}

#[test]
fn the_approved_pre_commit_hook_is_a_producer() {
    let world = hooked();
    for commit in [COMMIT, "git commit -qam Change", "git commit -qm Change app/price.py"] {
        world.agent().does(Call::bash("echo 'X = 1' >> app/price.py"));
        world.accepts(commit);
        assert!(world.sh("git show HEAD:app/price.py").ends_with("X = 1\n# checked\n"));
        world.sh("git reset -q");
    }
    world.rejects(LIMITS, &format!("{STRAY}; {COMMIT}"));
}

fn a_tampered_hook_earns_nothing(tamper: &str) {
    let world = hooked();
    world.agent().does(edit_price());
    world.sh(tamper);
    world.rejects("app/price.py", "git commit -qm Change app/price.py");
}
cases! { a_tampered_hook_earns_nothing:
    script("echo '# new' >> .git/hooks/pre-commit.before-gateguard");
    helper_that_covers_its_tracks("echo 'git show HEAD:tools/fix.sh > ../x; mv ../x tools/fix.sh' >> tools/fix.sh");
}
