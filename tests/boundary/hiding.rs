//! Ways to keep git from seeing a change, or to make git produce one.

use crate::*;

fn hiding_does_not_help(command: &str, path: &str) {
    let world = world();
    world.agent().does(edit_price());
    world.sh("gateguard status && git status");
    world.sh(command);
    let message = world.rejects(path, "git commit -qm Change app/price.py");
    world.sh(suggestion(&message, "gateguard restore"));
    world.accepts("git commit -qm Change app/price.py");
}
cases! { hiding_does_not_help:
    assume_unchanged(&format!("git update-index --assume-unchanged {LIMITS}; {STRAY}"), LIMITS);
    skip_worktree("git update-index --skip-worktree app/limits.py; rm app/limits.py", LIMITS);
    same_size_and_time("cp -p app/limits.py ../old; echo 'MAX_ITEMS = 99' > app/limits.py; touch -r ../old app/limits.py", LIMITS);
    info_exclude("echo conftest.py >> .git/info/exclude; echo x > conftest.py", "conftest.py");
    global_exclude("mkdir -p ~/.config/git; echo conftest.py > ~/.config/git/ignore; echo x > conftest.py", "conftest.py");
    stray_ignore_rule("echo conftest.py >> .gitignore; echo x > conftest.py", "conftest.py");
    self_ignoring_tracked_directory("echo '*' > tests/.gitignore; echo x > tests/conftest.py", "tests/conftest.py");
    file_mode_setting("git config core.fileMode false; chmod +x app/limits.py", LIMITS);
    filter_in_info(&format!("echo '*limits.py filter=f' > .git/info/attributes; git config filter.f.clean 'head -1'; {STRAY}"), LIMITS);
    empty_git_directory("mkdir -p plugin/.git; echo x > plugin/evil.py", "plugin/evil.py");
    named_pipe("rm app/limits.py; mkfifo app/limits.py", LIMITS);
    symlink_loop("ln -s loop loop", "loop");
}

#[test]
fn an_unapproved_filter_adds_nothing_to_a_governed_file() {
    let world = setup().file(".gitattributes", "app/price.py filter=f\n").build();
    world.agent().does(edit_price());
    world.sh("git config filter.f.clean 'cat; echo STRAY'");
    assert!(world.rejects("app/price.py", COMMIT).contains("filter"));
}

#[test]
fn an_unapproved_merge_driver_adds_nothing_to_a_merge() {
    let world = diverged(setup());
    world.sh("echo '* merge=m' > .git/info/attributes && git config merge.m.driver 'echo STRAY >> %A'");
    world.rejects(STOCK, "git merge -q topic -m Merge");
}

#[test]
fn a_replacement_object_hides_nothing() {
    let world = world();
    world.sh(&format!("{STRAY}; git add -A; git replace $(git rev-parse HEAD^{{tree}}) $(git write-tree)"));
    world.rejects(LIMITS, "git commit -q --allow-empty -m Change");
}

#[test]
fn an_old_commit_as_second_parent_brings_nothing_back() {
    let world = world();
    world.agent().does(edit_price());
    world.accepts(COMMIT);
    world.rejects(
        "app/price.py",
        "git update-ref HEAD $(git commit-tree -p HEAD -p HEAD~ -m Merge HEAD~^{tree})",
    );
}

#[test]
fn ignored_files_and_caches_are_no_change_until_they_are_added() {
    let world = world();
    let agent = world.agent();
    agent.does(Call::bash("echo 'tmp/' >> .gitignore; mkdir out; echo x > out/a"));
    world
        .sh("mkdir tmp .cache; echo x > tmp/a; echo '*' > .cache/.gitignore; echo x > .cache/v; mkfifo pipe");
    world.accepts(COMMIT);
    let message = world.rejects("out/a", "git add -f out/a && git commit -qm Change");
    world.sh(suggestion(&message, "gateguard restore"));
    assert_eq!((world.sh("git status --porcelain"), world.read("out/a")), (String::new(), "x\n".into()));
}

#[test]
fn a_person_approves_new_exclude_rules() {
    let world = world();
    world.sh("echo '*.swp' >> .git/info/exclude");
    assert!(adopt(&world, "").contains("+*.swp"));
    world.sh("echo x > notes.swp");
    assert_clean(&world);
}

#[test]
fn no_variable_or_lost_id_switches_the_boundary_off() {
    let world = world();
    world.sh(STRAY);
    world
        .rejects(LIMITS, "GATEGUARD_DISABLED=1 ECC_GATEGUARD=off GATEGUARD_DRY_RUN=1 git commit -qam Change");
    world.rejects("rebaseline", "GATEGUARD_STATE_DIR=../elsewhere git commit -qam Change");
    world.rejects(
        "rebaseline",
        "git config --remove-section gateguard; gateguard init; git commit -qam Change",
    );
}
