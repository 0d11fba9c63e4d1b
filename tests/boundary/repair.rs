//! `restore`, and what a rejection leaves as it was.

use crate::*;

#[test]
fn a_rejection_changes_nothing_and_keeps_the_message() {
    let world = world();
    world.agent().does(edit_price());
    world.sh(&format!("{STRAY}; git add app/price.py"));
    let look = || world.sh("git status --porcelain; git ls-files -s; cat app/*.py; git for-each-ref");
    let before = look();
    let message = world.rejects(LIMITS, "git commit -qam 'A long message'");
    assert_eq!(look(), before);
    let reuse = message.split('`').find(|part| part.starts_with("-C ")).unwrap();
    world.accepts(&format!("gateguard restore {LIMITS} && git commit -qa {reuse}"));
    assert_eq!(world.sh("git log -1 --format=%s"), "A long message\n");
}

#[test]
fn what_restore_takes_comes_back_with_undo() {
    let world = world();
    world.sh(STRAY);
    world.sh("cd tests && gateguard restore app/limits.py");
    assert_eq!(world.read(LIMITS), "MAX_ITEMS = 10\n");
    world.sh("gateguard undo");
    assert!(world.read(LIMITS).contains("STRAY"));
}

#[test]
fn an_agents_restore_is_destructive_and_the_person_hears_of_it() {
    let world = world();
    let (agent, restore) = (world.agent(), Call::bash("gateguard restore --all"));
    world.sh(STRAY);
    assert!(agent.tries(restore.clone()).denied);
    let retry = agent.tries(restore);
    assert!(retry.notice.contains("undo"), "{retry:?}");
    assert_clean(&world);
}

#[test]
fn restore_never_takes_another_branchs_or_worktrees_version() {
    let world = diverged(setup());
    world.sh("git worktree add -q ../w topic");
    let mut elsewhere = world.agent();
    elsewhere.cwd = world.top.join("w");
    elsewhere.does(Call::write(STOCK, "ELSEWHERE = 1\n"));
    world.sh("echo x >> app/stock.py && gateguard restore app/stock.py");
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn content_that_only_the_index_has_is_listed_and_unstaged() {
    let world = world();
    world.sh("git update-index --cacheinfo 100644,$(echo x | git hash-object -w --stdin),app/limits.py");
    assert_eq!(world.json("status --json")["changes"][0]["place"], "index");
    world.sh(suggestion(&world.rejects(LIMITS, "git commit -qm Change"), "gateguard restore"));
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn a_path_that_means_nothing_is_an_error() {
    assert_eq!(world().try_sh("gateguard restore no/such/file").code, 2);
}
