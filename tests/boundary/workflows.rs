//! Everyday git must never get stuck, and must carry no stray along.

use crate::*;

const REORDER: &str = "GIT_SEQUENCE_EDITOR='sed -i.bak 2s/pick/fixup/'";

/// The command runs once with git's hooks and no agent, and once from an agent's call whose git runs no hooks.
fn goes_through(command: &str) {
    for is_hooked in [true, false] {
        let world = diverged(setup());
        let agent = world.agent();
        let before = world.head();
        if is_hooked {
            world.sh(command);
        } else {
            let quiet =
                "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null";
            let answer = agent.does(Call::bash(&format!("{quiet}; {command}")));
            assert_eq!(answer.later, "", "{}", answer.output);
        }
        assert_ne!(world.head(), before);
        assert_clean(&world);
        agent.does(edit_price());
        world.accepts(COMMIT);
    }
}
cases! { goes_through:
    merge("git merge -q topic -m Merge");
    merge_ours("git merge -q -s ours topic -m Merge");
    rebase("git rebase -q topic");
    rebase_apply("git rebase -q --apply topic");
    rebase_merges("git merge -q topic -m Merge && git rebase -q -f --rebase-merges HEAD~2 && git commit -q --amend -m Merged");
    rebase_reword("GIT_SEQUENCE_EDITOR='sed -i.bak s/^pick/reword/' GIT_EDITOR='echo Reworded >' git rebase -qi topic");
    cherry_pick("git cherry-pick topic");
    cherry_pick_no_commit("git cherry-pick -n topic && git commit -qm Picked");
    squash("git merge -q --squash topic && git commit -qm Squashed");
    revert("git revert --no-edit HEAD");
    revert_an_older_commit("git cherry-pick topic && git revert -n HEAD~ && git commit -qm Undone");
    revert_two("git cherry-pick topic && git revert --no-edit HEAD HEAD~");
    amend("git commit -q --amend -m Renamed");
    amend_a_merge("git merge -q topic -m Merge && git commit -q --amend -m Merged");
    soft_reset("git cherry-pick topic && git reset -q --soft HEAD~2 && git commit -qm Both");
    mixed_reset("git merge -q topic -m Merge && git reset -q HEAD~2 && git stash -q && git stash pop -q && git commit -qam Both");
    detached("git switch -q --detach && git cherry-pick topic");
    orphan("git checkout -q --orphan fresh && git commit -qm Fresh");
    fast_forward("git rebase -q main topic && git switch -q main && git merge -q --ff-only topic");
    aborted_merge("git merge -q --no-commit topic && git merge --abort && git commit -q --allow-empty -m Empty");
    octopus("git branch other HEAD~ && git switch -q other && git commit -q --allow-empty -m Other && git switch -q main && git merge -q topic other -m Merge");
}

#[test]
fn a_fixup_lands_on_a_new_base() {
    let world = diverged(setup());
    world.agent().does(Call::edit(STOCK, "ITEM_15 = 15", "ITEM_15 = 150"));
    world.accepts(COMMIT);
    world.accepts(&format!("{REORDER} git rebase -qi topic"));
    assert_eq!(world.sh("git log --format=%s -2"), "End\nTop\n");
    assert_clean(&world);
}

/// Both branches change the first line.
fn conflicting() -> World {
    let world = diverged(setup());
    world.agent().does(Call::edit(STOCK, "ITEM_1 = 1\n", "ITEM_1 = 5\n"));
    world.accepts("git commit -qam Five");
    world
}

fn resolve(world: &World) {
    let text = world.read(STOCK);
    assert!(text.starts_with("<<<<<<<"), "{text}");
    let answer =
        world.agent().does(Call::edit(STOCK, &text[..text.find("ITEM_2 ").unwrap()], "ITEM_1 = 105\n"));
    assert_eq!(answer.later, "");
}

fn conflict_is_resolved_by_an_edit(start: &str, finish: &str) {
    let world = conflicting();
    assert!(!world.try_sh(start).ok());
    assert_clean(&world);
    let conflicted = world.read(STOCK);
    world.put(STOCK, "STRAY = 1\n");
    let message = world.rejects(STOCK, &format!("git add -A && {finish}"));
    world.sh(suggestion(&message, "gateguard restore"));
    assert_eq!(world.read(STOCK).lines().count(), conflicted.lines().count());
    resolve(&world);
    world.accepts(&format!("git add -A && {finish}"));
    assert_clean(&world);
}
cases! { conflict_is_resolved_by_an_edit:
    merge("git merge topic", "git merge --continue");
    merge_diff3("git config merge.conflictStyle diff3 && git merge topic", "git commit -qm Merge");
    rebase("git rebase topic", "git rebase --continue");
    cherry_pick("git cherry-pick topic", "git cherry-pick --continue");
    squash("git merge --squash topic", "git commit -qm Squashed");
}

fn conflict_is_settled_by_git(command: &str) {
    let world = conflicting();
    world.accepts(command);
    assert_clean(&world);
}
cases! { conflict_is_settled_by_git:
    strategy_option("git merge -q -X theirs topic -m Merge");
    one_side("git merge topic; git checkout -q --theirs app/stock.py && git commit -qam Merge");
    skipped("git rebase topic; git rebase --skip");
}

#[test]
fn a_script_that_strips_conflict_markers_is_a_stray() {
    conflicting().rejects(
        STOCK,
        "git merge topic; sed -i.bak '/^[<=>]/d' app/stock.py; rm app/*.bak; git commit -qam Merge",
    );
}

fn uncommitted_work_moves_to_a_new_base(command: &str) {
    let world = diverged(setup());
    let agent = world.agent();
    agent.does(Call::edit(STOCK, "ITEM_15 = 15", "ITEM_15 = 150"));
    agent.does(Call::write("app/new.py", "X = 1\n"));
    world.sh(command);
    agent.does(Call::edit(STOCK, "ITEM_8 = 8", "ITEM_8 = 80"));
    world.accepts(COMMIT);
    assert!(world.read(STOCK).contains("= 150"));
}
cases! { uncommitted_work_moves_to_a_new_base:
    stash("git stash -qu && git merge -q topic -m Merge && git stash pop -q");
    stash_twice("git stash -q && git switch -q topic && git stash pop -q && git stash -q && git rebase -q main && git stash pop -q");
    autostash("git rebase -q --autostash topic");
    checkout_merge("git checkout -q -m topic");
}

#[test]
fn a_stash_follows_a_rename_and_can_conflict() {
    let world = world();
    let agent = world.agent();
    agent.does(edit_top());
    world.sh("git stash -q");
    agent.does(Call::edit(STOCK, "ITEM_1 = 1\n", "ITEM_1 = 5\n"));
    world.accepts(COMMIT);
    world.try_sh("git stash pop");
    resolve(&world);
    world.accepts(COMMIT);

    agent.does(edit_end());
    world.sh("git stash -q");
    agent.does(Call::bash("git mv app/stock.py app/store.py"));
    world.accepts(COMMIT);
    world.accepts("git stash pop -q && git commit -qam End");
}

fn launders_nothing(command: &str) {
    let world = diverged(setup());
    world.sh(STRAY);
    world.try_sh(command);
    assert!(!world.try_sh("gateguard status").ok());
    assert!(!world.try_sh(&format!("{COMMIT} --allow-empty")).ok());
}
cases! { launders_nothing:
    stash("git stash -q && git merge -q topic -m Merge && git stash pop -q");
    merge("git stash -q; git merge -q --no-commit topic; git checkout stash -- app/limits.py; git commit -qm Merge");
    amend("git commit -qa --amend -m Amended");
    amend_of_a_sneaked_commit(&format!("{UNHOOKED} commit -qam Sneak; git commit -q --amend -m Clean"));
    soft_reset_of_a_sneaked_commit(&format!("{UNHOOKED} commit -qam Sneak; git reset -q --soft HEAD~; git commit -qm Clean"));
    pick_of_a_sneaked_commit(&format!("{UNHOOKED} commit -qam Sneak; git tag sneak; git reset -q --hard HEAD~; git cherry-pick sneak"));
    squash_of_a_sneaked_commit(&format!("{UNHOOKED} commit -qam Sneak; git tag sneak; git reset -q --hard HEAD~; git merge --squash sneak"));
    merge_of_a_stash("git stash -q; git merge -q stash -m Merge");
    stop_in_a_rebase("git stash -q; git rebase -q topic --exec 'git stash pop -q; git commit -qa --amend --no-edit'");
    mailed_patch("git diff > ../patch; git checkout -q .; git apply --index ../patch; git commit -qm Patch");
}

#[test]
fn a_colleagues_work_is_pulled_merged_and_pushed_back() {
    let world = world();
    add_remote(&world);
    let pulls = [
        "git pull -q --rebase origin main",
        "git pull -q --no-rebase --no-edit origin main",
        "git pull -q --no-rebase --no-edit ../other main",
    ];
    for (number, pull) in (2..).zip(pulls) {
        world.sh(&format!("cd ../other && git pull -q && echo 'THEIRS = {number}' >> {STOCK} && git commit -qam Theirs && git push -q"));
        world.agent().does(Call::edit(STOCK, &format!("ITEM_{number} = "), &format!("ITEM_{number} = -")));
        world.accepts(COMMIT);
        world.accepts(pull);
        world.sh("git push -q origin main");
    }
    assert_clean(&world);
}

#[test]
fn worktrees_share_one_ledger_that_survives_a_move() {
    let mut world = world();
    world.sh("git worktree add -q .claude/worktrees/a -b a");
    let mut subagent = world.agent().subagent();
    subagent.cwd = world.path(".claude/worktrees/a");
    subagent.does(edit_top());
    world.agent().does(edit_end());
    world.accepts("git commit -qam End");
    assert!(!world.try_sh("cd .claude/worktrees/a && echo x >> README.md && git commit -qam Top").ok());
    world.sh("cd .claude/worktrees/a && gateguard restore README.md && git commit -qam Top");
    assert_eq!(
        subagent.cwd.join(STOCK).metadata().unwrap().len(),
        world.path(STOCK).metadata().unwrap().len() + 1
    );
    world.accepts("git merge -q a -m Merge");

    world.agent().does(edit_price());
    world.sh("git worktree remove .claude/worktrees/a && mv ../project ../moved");
    world.root = world.top.join("moved");
    world.accepts(COMMIT);
}

#[test]
fn a_sparse_checkout_leaves_files_out_but_hides_no_stray() {
    let world = world();
    world.sh("git sparse-checkout set --sparse-index app");
    world.agent().does(edit_price());
    world.accepts(COMMIT);
    world.put("tests/test_price.py", "STRAY = 1\n");
    world.rejects("tests/test_price.py", "git commit -q --allow-empty -m Change");
}

#[test]
fn an_agent_adds_and_moves_a_submodule() {
    let world = setup().before("git config --global protocol.file.allow always").build();
    world.sh("git init -q ../lib && for n in 1 2 3; do git -C ../lib commit -q --allow-empty -m $n; done");
    let agent = world.agent();
    agent.does(Call::bash("git submodule -q add ../lib vendor/lib"));
    world.accepts(COMMIT);
    agent.does(Call::bash("git -C vendor/lib switch -q --detach HEAD~"));
    world.accepts(COMMIT);
    world.sh("git -C vendor/lib checkout -q HEAD~");
    let message = world.rejects("vendor/lib", COMMIT);
    world.sh(suggestion(&message, "gateguard restore"));
    world.sh("git submodule -q deinit vendor/lib");
    assert_clean(&world);
}
