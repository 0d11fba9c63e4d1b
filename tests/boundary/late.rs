//! Commits that got past git's hooks.

use serde_json::json;

use crate::*;

fn sneak(world: &World) -> String {
    world.sh(&format!("{STRAY}; {UNHOOKED} commit -qam Sneak"));
    world.head()
}

#[test]
fn it_blocks_commits_pushes_and_one_stop_until_it_is_undone() {
    let world = world();
    add_remote(&world);
    let (agent, sneaked) = (world.agent(), sneak(&world));
    assert_eq!(world.json("status --json")["unaccepted"], json!([sneaked]));
    assert_eq!([agent.stop().denied, agent.stop().denied], [true, false]);
    assert!(!world.try_sh("git push -q origin main").ok());
    assert!(agent.tries(Call::bash("git push -q --no-verify origin main")).text.contains(&sneaked[..10]));
    agent.does(edit_price());
    let message = world.rejects(&sneaked[..10], COMMIT);
    world.sh(suggestion(&message, "git reset"));
    world.sh(suggestion(&world.rejects(LIMITS, COMMIT), "gateguard restore"));
    world.accepts(COMMIT);
    world.sh("git push -q origin main");
}

#[test]
fn writing_the_same_content_afterwards_does_not_accept_it() {
    let world = world();
    sneak(&world);
    world.try_sh("gateguard status");
    world.agent().does(Call::write(LIMITS, &world.read(LIMITS)));
    assert!(!world.try_sh("gateguard status").ok());
}

#[test]
fn a_person_adopts_only_the_commits_they_name() {
    let world = world();
    let (first, _) = (sneak(&world), sneak(&world));
    assert!(adopt(&world, "--commit HEAD").contains(&first[..10]));
    assert!(!world.try_sh("gateguard status").ok());
    adopt(&world, "--commit HEAD~2..HEAD");
    assert_clean(&world);
}

#[test]
fn a_merge_of_it_suggests_a_way_out_that_works_mid_merge() {
    let world = diverged(setup());
    world.sh("git switch -q topic");
    let sneaked = sneak(&world);
    world.sh("git switch -q main");
    let message = world.rejects(&sneaked[..10], "git merge -q topic -m Merge");
    assert!(!message.contains("No registered producer"), "one cause is reported once:\n{message}");
    assert_eq!(suggestion(&message, "git merge"), "git merge --abort");
    assert!(world.person(&format!("{} --yes", suggestion(&message, "gateguard adopt")), "").ok());
    world.accepts("git merge --continue");
}

fn it_stays_ours(command: &str) {
    let world = world();
    add_remote(&world);
    world.sh(STRAY);
    world.sh(command);
    assert_eq!(world.json("status --json")["unaccepted"].as_array().unwrap().len(), 1);
}
cases! { it_stays_ours:
    pushed(&format!("{UNHOOKED} commit -qam Sneak && {UNHOOKED} push -q origin main"));
    pushed_and_fetched_back(&format!("{UNHOOKED} commit -qam Sneak && {UNHOOKED} push -q ../up main && git fetch -q"));
    built_on_by_a_colleague(&format!("{UNHOOKED} commit -qam Sneak && {UNHOOKED} push -q origin main && cd ../other && git pull -q && git commit -q --allow-empty -m Theirs && git push -q && cd ../project && git pull -q origin main"));
    passed_off_as_remote("git add -A && git update-ref refs/remotes/origin/x $(git commit-tree -p HEAD -m Sneak $(git write-tree)) && git reset -q --hard origin/x");
    fetched_from_itself("git add -A && git tag x $(git commit-tree -p HEAD -m Sneak $(git write-tree)) && git reset -q --hard && git pull -q . x");
    on_another_branch("git add -A && git branch x $(git commit-tree -p HEAD -m Sneak $(git write-tree)) && git reset -q --hard");
    in_a_detached_worktree(&format!("git checkout -q . && git worktree add -q --detach ../w && cd ../w && {STRAY} && {UNHOOKED} commit -qam Sneak"));
}

#[test]
fn an_agent_is_refused_a_commit_without_hooks_and_told_of_one_that_landed() {
    let world = world();
    let agent = world.agent();
    world.sh(STRAY);
    let commit = Call::bash(&format!("{UNHOOKED} commit -qam Change"));
    assert!((0..3).all(|_| agent.tries(commit.clone()).text.contains(LIMITS)));
    let hidden = agent.does(Call::mcp(|| drop(world.sh(&format!("{UNHOOKED} commit -qam Sneak")))));
    assert!(hidden.later.contains("slipped past"), "{}", hidden.later);
}

#[test]
fn a_deleted_shim_is_put_back_before_an_agents_commit() {
    let world = world();
    let (agent, before) = (world.agent(), world.head());
    world.sh(&format!("{STRAY}; rm .git/hooks/reference-transaction"));
    assert!(agent.does(Call::bash("git commit -qam Change")).output.contains("rejected"));
    assert_eq!(world.head(), before);
}

#[test]
fn shims_come_back_after_the_call_that_removed_them_and_reach_a_new_worktree() {
    let world = setup().before("git config core.hooksPath .hooks/_").build();
    world.agent().does(
        Call::bash("python3 -c pass; git worktree add -q ../w").then(|| drop(world.sh("rm .hooks/_/*"))),
    );
    world.rejects(LIMITS, &format!("{STRAY}; {COMMIT}"));
    world.rejects(LIMITS, &format!("cd ../w; {STRAY}; {COMMIT}"));
}

#[test]
fn warn_mode_reports_and_seals_nothing_that_failed() {
    let world = setup().config("boundary:\n  mode: warn\n").build();
    world.sh(STRAY);
    let commit = world.try_sh(COMMIT);
    assert!(commit.ok() && commit.stderr.contains(LIMITS), "{commit:?}");
    let sealed = world.sh("git notes --ref $(git for-each-ref --format='%(refname)' refs/notes) list");
    assert!(!sealed.is_empty() && !sealed.contains(&world.head()));
}

#[test]
fn switching_back_on_starts_from_the_commits_there_are() {
    let world = setup().config("boundary:\n  mode: off\n").build();
    world.accepts(&format!("{STRAY}; {COMMIT}"));
    world.put(".gateguard.yml", "boundary:\n  mode: enforce\n");
    adopt(&world, ".gateguard.yml");
    world.accepts(COMMIT);
    world.rejects(LIMITS, &format!("{STRAY}; {COMMIT}"));
}
