//! What only a person can do.

use crate::*;

#[test]
fn adopting_takes_a_terminal_and_no_agent() {
    let world = world();
    world.sh(STRAY);
    for command in ["gateguard adopt --yes", "gateguard uninstall", "gateguard init --rebaseline --yes"] {
        assert_eq!(world.try_sh(command).code, 2);
        assert_eq!(world.person(&format!("CLAUDECODE=1 {command}"), "y\n").code, 2);
        assert!((0..3).all(|_| world.agent().tries(Call::pretend_bash(&format!("env -i {command}"))).denied));
    }
    assert_eq!(world.person("gateguard adopt", "n\n").code, 1);
    world.rejects(LIMITS, COMMIT);
    assert!(world.person("cd tests && gateguard adopt ../app", "y\n").ok());
    world.rejects(LIMITS, &format!("{STRAY}; {COMMIT}"));
}

#[test]
fn the_diff_shows_control_characters_as_text() {
    let world = world();
    world.put(LIMITS, "evil()\x1b[2K\rMAX_ITEMS = 10\n");
    assert!(adopt(&world, LIMITS).contains(r"+evil()\u{1b}[2K\r"));
}

#[test]
fn a_persons_own_commit_asks_one_question() {
    let world = world();
    world.sh(&format!("{STRAY}; git add -A; echo x > notes.txt"));
    assert!(!world.person("git commit -qm Mine", "n\n").ok());
    let commit = world.person("git commit -qm Mine", "y\n");
    assert!(commit.ok() && commit.output().matches("[y/N]").count() == 1, "{commit:?}");
    world.accepts(COMMIT);
}

#[test]
fn the_policy_in_force_changes_only_when_a_person_approves() {
    let world = world();
    add_remote(&world);
    world.sh(
        "cd ../other && echo 'boundary: {mode: warn}' > .gateguard.yml && git commit -qam Lax && git push -q",
    );
    world.accepts("git pull -q origin main");
    assert!(world.sh("gateguard status").contains("differs from what is in force"));
    world.rejects(LIMITS, &format!("{STRAY}; {COMMIT}"));
    adopt(&world, ".gateguard.yml");
    world.accepts(COMMIT);
}

#[test]
fn a_broken_policy_is_not_approved() {
    let world = world();
    world.put(".gateguard.yml", "boundary:\n  mood: warn\n");
    let ran = world.person("gateguard adopt --yes", "");
    assert!(ran.code == 2 && ran.output().contains("mode"), "{ran:?}");
}

#[test]
fn protected_files_come_only_from_a_person() {
    let world = setup().config("boundary:\n  protected: [app/limits.py, tests]\n").build();
    let agent = world.agent();
    for path in [".gateguard.yml", ".git/hooks/pre-push", "../home/.gateguard/key"] {
        assert!((0..3).all(|_| agent.tries(Call::write(path, "x")).denied), "{path}");
    }
    for path in [LIMITS, "tests/new.py", ".claude/settings.json"] {
        assert!(agent.does(Call::write(path, "{}\n")).later.contains("only a person"));
        world.rejects(path, COMMIT);
        adopt(&world, path);
        world.accepts(COMMIT);
    }
}

#[test]
fn switching_to_between_turns_blesses_no_earlier_stray() {
    let world = world();
    world.sh(&format!("{STRAY}; echo 'boundary: {{people: between-turns}}' > .gateguard.yml"));
    adopt(&world, ".gateguard.yml");
    world.rejects(LIMITS, COMMIT);
}

#[test]
fn between_turns_credits_a_person_with_nothing_that_an_agent_left() {
    let world = setup().config("boundary:\n  people: between-turns\n").build();
    let (agent, other) = (world.agent(), world.agent());
    agent.stop();
    world.rejects(LIMITS, &format!("{STRAY}; {COMMIT}"));
    other.stop();
    world.rejects(LIMITS, &format!("echo 'MINE = 1' >> {LIMITS}; {COMMIT}"));
    world.sh("gateguard restore app/limits.py; echo 'MINE = 1' >> app/stock.py");
    world.accepts(COMMIT);
    world.sh("echo x >> README.md; echo '# mine' >> .gateguard.yml");
    agent.prompt("Go on.");
    assert!(!world.rejects(".gateguard.yml", COMMIT).contains("README.md"));
}
